#include "bdadraws/edit.h"

#include "base/hash.h"
#include "bdadraws/join.h"
#include "bdadraws/pool.h"
#include "bdadraws/reweight.h"
#include "io/filter.h"
#include "io/history.h"
#include "io/selection.h"
#include "io/spool.h"

#include <string.h>

/* What one pass of sift does. */
enum { SIFT_ROWS = 1, SIFT_COLUMNS = 2 };

struct sieve {
    struct arena *arena;
    const struct edit *edit;
    struct filter filter;
    struct strings step;
};

static void record_option(struct sieve *sieve, const char *option, const struct strings *values)
{
    if (values->count)
        strings_add(sieve->arena, &sieve->step,
                    text_format(sieve->arena, " --%s %s", option,
                                strings_join(sieve->arena, values, ",", SIZE_MAX)));
}

/* Give the new names in place of the old. A stem renames all its elements. */
static bool rename_variables(struct sieve *sieve, struct status *status)
{
    struct arena *arena = sieve->arena;
    struct strings *names = &sieve->filter.names, before = {0}, after = {0};
    const char **old = COPY(arena, const char *, names->items, names->count);
    for (size_t i = 0; i < sieve->edit->renames.count; i++) {
        const char *pair = sieve->edit->renames.items[i], *equals = strrchr(pair, '=');
        if (!equals || equals == pair || column_is_reserved(equals + 1))
            return MISUSE(status, "--rename takes OLD=NEW, with names of variables, not '%s'",
                          pair);
        size_t length = (size_t)(equals - pair), n_before = before.count;
        struct suggestion nearest = {.wanted = text_copy(arena, pair, length)};
        for (size_t j = 0; j < names->count; j++) {
            if (column_is_reserved(old[j]))
                continue;
            suggestion_offer(&nearest, old[j]);
            if (!text_starts(old[j], nearest.wanted) ||
                (old[j][length] && draws_stem_length(old[j]) != length))
                continue;
            if (names->items[j] != old[j])
                return MISUSE(status, "'%s' is renamed twice", old[j]);
            names->items[j] = text_format(arena, "%s%s", equals + 1, old[j] + length);
            strings_add(arena, &before, old[j]);
            strings_add(arena, &after, names->items[j]);
        }
        if (before.count == n_before)
            return FAIL(status, "there is no variable '%s' to rename%s", nearest.wanted,
                        suggestion_text(&nearest));
    }
    struct index *seen = index_new(arena);
    for (size_t j = 0; j < names->count; j++)
        if (index_add(seen, names->items[j], strlen(names->items[j])) != j)
            return FAIL(status, "two variables would be named '%s'", names->items[j]);
    history_change(&sieve->filter.header, &before, status);
    history_add(&sieve->filter.header, &after, &sieve->filter.in.names, status);
    return true;
}

/* Whether the columns of the sampler and of latent values stay without being asked for. */
static bool keeps_hidden(const struct edit *edit)
{
    return edit->form == EXPORT_CSV ? !edit->variables.count : edit->form != EXPORT_LONG;
}

static bool choose_columns(struct sieve *sieve, struct status *status)
{
    const struct edit *edit = sieve->edit;
    struct filter *filter = &sieve->filter;
    struct selection wanted = selection_new(sieve->arena, &edit->variables);
    struct selection unwanted = selection_new(sieve->arena, &edit->drop);
    struct strings omitted = {0};
    for (size_t j = 0; j < filter->in.names.count; j++) {
        const char *name = filter->in.names.items[j];
        bool hidden = draws_is_hidden(name) || text_equal(name, "lp__");
        bool chosen = selection_offer(&wanted, name) || (hidden && keeps_hidden(edit));
        if (!(edit->drop.count && selection_offer(&unwanted, name)) && chosen)
            filter_copy(filter, name, &filter->in, j);
        else
            strings_add(sieve->arena, &omitted, name);
    }
    if (!selection_check(&wanted, status) || !selection_check(&unwanted, status))
        return false;
    if (omitted.count == filter->in.names.count)
        return FAIL(status, "no variable is left");
    history_omit(&filter->header, &omitted);
    record_option(sieve, "variables", &edit->variables);
    record_option(sieve, "drop", &edit->drop);
    record_option(sieve, "rename", &edit->renames);
    if (edit->strip) {
        history_strip(&filter->header);
        strings_add(sieve->arena, &sieve->step, " --strip");
    }
    return rename_variables(sieve, status);
}

/* The step does not list the chains, so that streams of different ones still concatenate. */
static void describe_rows(struct sieve *sieve)
{
    const struct edit *edit = sieve->edit;
    if (edit->n_chains) {
        header_remove(&sieve->filter.header, "chains");
        header_remove(&sieve->filter.header, DRAWS_PLAN);
        strings_add(sieve->arena, &sieve->step, " --chain");
    }
    if (edit->thin) {
        header_remove(&sieve->filter.header, "thin");
        strings_add(sieve->arena, &sieve->step,
                    text_format(sieve->arena, " --thin %zu", edit->thin));
    }
    if (edit->n_chains || edit->thin)
        header_remove(&sieve->filter.header, "weights-ess");
}

static bool keeps_row(const struct edit *edit, const struct cursor *cursor)
{
    const struct cursor_chain *chain = &cursor->chains[cursor->chain];
    bool wanted = !edit->n_chains;
    for (size_t i = 0; i < edit->n_chains; i++)
        wanted |= edit->chains[i] == chain->id;
    return wanted && (chain->n_rows - 1) % MAX(edit->thin, 1) == 0;
}

static bool check_chains(const struct edit *edit, const struct cursor *cursor,
                         struct status *status)
{
    for (size_t i = 0; i < edit->n_chains; i++) {
        bool found = false;
        for (size_t k = 0; k < cursor->n_chains; k++)
            found |= cursor->chains[k].id == edit->chains[i];
        if (!found)
            return FAIL(status, "there is no chain %zu", edit->chains[i]);
    }
    return true;
}

static bool sift(struct arena *arena, const struct edit *edit, unsigned parts,
                 const struct strings *paths, FILE *out, struct status *status)
{
    struct sieve sieve = {.arena = arena, .edit = edit};
    struct filter *filter = &sieve.filter;
    if (!filter_open(filter, arena, paths, edit->partial, status))
        return false;
    filter_copy_weights(filter);
    for (size_t j = 0; j < filter->in.names.count; j++) {
        cursor_ignore(&filter->in, j);
        if (!(parts & SIFT_COLUMNS))
            filter_copy(filter, filter->in.names.items[j], &filter->in, j);
    }
    if (parts & SIFT_ROWS)
        describe_rows(&sieve);
    if ((parts & SIFT_COLUMNS) && !choose_columns(&sieve, status))
        return filter_abandon(filter);
    if (sieve.step.count || !(edit->join || edit->pool || edit->reweight || edit->resample))
        header_add(&filter->header, "step", "bdadraws%s",
                   strings_join(arena, &sieve.step, "", SIZE_MAX));
    filter_begin(filter, out);
    while (filter_next(filter, status))
        if (!(parts & SIFT_ROWS) || keeps_row(edit, &filter->in))
            filter_put(filter);
    if (filter->in.finished && (parts & SIFT_ROWS) && !check_chains(edit, &filter->in, status))
        return filter_abandon(filter);
    return filter_close(filter);
}

enum stage { STAGE_JOIN, STAGE_ROWS, STAGE_WEIGHTS, STAGE_COLUMNS, STAGE_SIFT, STAGE_EXPORT };

static bool run_stage(struct arena *arena, const struct edit *edit, enum stage stage,
                      const struct strings *paths, FILE *out, struct status *status)
{
    switch (stage) {
    case STAGE_JOIN:
        return edit->pool ? pool_fits(arena, paths, edit->partial, out, status)
                          : join_fits(arena, paths, &edit->tags, edit->partial, out, status);
    case STAGE_ROWS:
        return sift(arena, edit, SIFT_ROWS, paths, out, status);
    case STAGE_WEIGHTS:
        return reweight_draws(arena, edit, paths, out, status);
    case STAGE_COLUMNS:
        return sift(arena, edit, SIFT_COLUMNS, paths, out, status);
    case STAGE_SIFT:
        return sift(arena, edit, SIFT_ROWS | SIFT_COLUMNS, paths, out, status);
    default:
        return export_draws(arena, edit->form, edit->prefix, paths, out, status);
    }
}

/* Each stage but the last writes to a spool. Since the other forms have no end to withhold, that is
 * also what keeps a damaged input from giving any of them. */
bool edit_draws(struct arena *arena, const struct edit *edit, FILE *out, struct status *status)
{
    bool weighs = edit->reweight || edit->resample, exports = edit->form != EXPORT_STREAM;
    bool combines = edit->join || edit->pool;
    bool picks_columns =
        edit->variables.count || edit->drop.count || edit->renames.count || edit->strip || exports;
    const bool needed[] = {
        [STAGE_JOIN] = combines,
        [STAGE_ROWS] = weighs,
        [STAGE_WEIGHTS] = weighs,
        [STAGE_COLUMNS] = weighs && picks_columns,
        [STAGE_SIFT] = !weighs && (!combines || picks_columns || edit->n_chains || edit->thin),
        [STAGE_EXPORT] = exports};
    enum stage last = STAGE_EXPORT;
    while (!needed[last])
        last--;
    struct spool source = {.paths = edit->paths};
    bool fine = true;
    for (enum stage stage = STAGE_JOIN; fine && stage < last; stage++) {
        struct spool sink;
        if (!needed[stage] || !(fine = spool_open(&sink, arena, status)))
            continue;
        fine = run_stage(arena, edit, stage, &source.paths, sink.file, status);
        fine = spool_check(&sink, status) && fine;
        spool_close(&source);
        source = sink;
    }
    fine = fine && run_stage(arena, edit, last, &source.paths, out, status);
    spool_close(&source);
    return fine;
}
