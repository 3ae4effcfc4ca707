#include "bdadraws/join.h"

#include "base/hash.h"
#include "bdadraws/kinship.h"
#include "io/filter.h"
#include "io/history.h"

#include <math.h>
#include <string.h>

struct part {
    struct cursor *cursor;
    struct part *eldest;     /* the first that stems from the same fit; it may be this one */
    const double *divergent; /* or NULL */
    bool has_kin;
    size_t n_paired;
};

struct variable {
    const struct part *part;
    size_t column;
};

struct join {
    struct arena *arena;
    struct filter filter; /* reads the first part */
    size_t n_parts;
    struct part *parts;
    struct index *names;
    struct variable *variables; /* of each name */

    /* A variable that two streams of one fit both hold is written once, if they agree on it. */
    size_t n_twins;
    struct twins {
        struct variable first, second;
    } * twins;

    double log_weight, divergent;
    bool unordered; /* some part's draws did not come by chain and iteration */
};

#define EACH_PART(join)                                                                            \
    for (struct part *part = (join)->parts; part < (join)->parts + (join)->n_parts; part++)

static bool find_kin(const struct join *join, struct status *status)
{
    EACH_PART(join) {
        part->eldest = part;
        for (const struct part *earlier = join->parts; earlier < part; earlier++) {
            bool related;
            if (!kinship_find(earlier->cursor, part->cursor, &related, status))
                return false;
            if (!related)
                continue;
            part->eldest = earlier->eldest;
            part->has_kin = part->eldest->has_kin = true;
        }
    }
    return true;
}

static const char *joint_target(const char *a, const char *b)
{
    if (!a || !b || text_equal(a, b))
        return a ? a : b;
    if (text_equal(b, "posterior"))
        return text_equal(a, "approximation") ? a : "altered";
    return text_equal(a, "posterior") ? joint_target(b, a) : "altered";
}

/* What streams of one fit share is said once. */
static void append_news(struct header *header, const struct header *other)
{
    struct header news = {.arena = header->arena};
    for (const struct header_entry *entry = other->entries; entry < other->entries + other->count;
         entry++) {
        struct strings said = header_get_all(header, entry->key);
        if (strings_find(&said, entry->value) < 0)
            header_add(&news, entry->key, "%s", entry->value);
    }
    header_append(header, &news);
}

static void describe(struct join *join, const struct strings *tags)
{
    struct header *header = &join->filter.header;
    const char *target = header_get(header, "target");
    for (size_t i = 1; i < join->n_parts; i++) {
        const struct part *part = &join->parts[i];
        struct header other = {.arena = join->arena};
        header_append(&other, &part->cursor->header);
        target = joint_target(target, header_get(&other, "target"));
        history_drop_model(&other);
        (part->eldest == part ? header_append : append_news)(header, &other);
    }
    history_drop_model(header);
    static const char *const untrue[] = {"target",   "chain",    "chains",
                                         DRAWS_PLAN, "pareto_k", "weights-ess"};
    for (size_t i = 0; i < LENGTH(untrue); i++)
        header_remove(header, untrue[i]);
    if (target)
        header_add(header, "target", "%s", target);
    header_add(header, "step", "bdadraws --join%s%s", tags->count ? " --as " : "",
               strings_join(join->arena, tags, ",", SIZE_MAX));
}

static bool refuse_name(const struct part *part, const char *name, struct status *status)
{
    return FAIL(status,
                "%s: an earlier input also has a variable '%s'\n"
                "tag each input, as with --as a,b; or give one of them --rename first",
                part->cursor->name, name);
}

static bool add_variable(struct join *join, struct variable variable, const char *name,
                         bool may_be_twin, struct status *status)
{
    size_t count = index_count(join->names), number = index_add(join->names, name, strlen(name));
    if (number == count) {
        *PUSH(join->arena, join->variables, count) = variable;
        filter_copy(&join->filter, name, variable.part->cursor, variable.column);
        return true;
    }
    *PUSH(join->arena, join->twins, join->n_twins) =
        (struct twins){join->variables[number], variable};
    return (may_be_twin && join->variables[number].part->eldest == variable.part->eldest) ||
           refuse_name(variable.part, name, status);
}

/* The columns of the samplers and of latent values mean nothing without their models. Cells are
 * read as numbers only if they may have twins. */
static bool add_variables(struct join *join, struct part *part, const char *tag,
                          struct status *status)
{
    struct cursor *cursor = part->cursor;
    bool may_have_twins = part->has_kin && !tag;
    for (size_t j = 0; j < cursor->names.count; j++) {
        const char *name = cursor->names.items[j];
        if (text_equal(name, "divergent__")) {
            part->divergent = &cursor->values[j];
            continue;
        }
        if (!may_have_twins)
            cursor_ignore(cursor, j);
        if (draws_is_hidden(name) || text_equal(name, "lp__"))
            continue;
        size_t stem = draws_stem_length(name);
        if (tag)
            name = text_format(join->arena, "%.*s_%s%s", (int)stem, name, tag, name + stem);
        if (!add_variable(join, (struct variable){part, j}, name, may_have_twins, status))
            return false;
    }
    return true;
}

static bool lay_out(struct join *join, const struct strings *tags, struct status *status)
{
    bool weighted = false, sampled = false;
    EACH_PART(join) {
        weighted |= part->cursor->weighted;
        sampled |= strings_find(&part->cursor->names, "divergent__") >= 0;
    }
    if (weighted)
        filter_compute(&join->filter, role_names[ROLE_LOG_WEIGHT], &join->log_weight);
    if (sampled)
        filter_compute(&join->filter, "divergent__", &join->divergent);
    join->names = index_new(join->arena);
    for (size_t i = 0; i < join->n_parts; i++)
        if (!add_variables(join, &join->parts[i], tags->count ? tags->items[i] : NULL, status))
            return false;
    return true;
}

static bool precedes(const double *roles, const double *others)
{
    enum role role = roles[ROLE_CHAIN] == others[ROLE_CHAIN] ? ROLE_ITERATION : ROLE_CHAIN;
    return roles[role] < others[role];
}

static bool next_row(struct join *join, const struct part *part, struct status *status)
{
    struct cursor *cursor = part->cursor;
    double before[] = {
        [ROLE_CHAIN] = cursor->roles[ROLE_CHAIN], [ROLE_ITERATION] = cursor->roles[ROLE_ITERATION]};
    if (!(part == join->parts ? filter_next(&join->filter, status) : cursor_next(cursor, status)))
        return false;
    join->unordered |= cursor->n_rows > 1 && precedes(cursor->roles, before);
    return true;
}

/* Bring the parts of one fit to the next draw that they all have. False if one of them stops. */
static bool next_draw(struct join *join, struct part *eldest, struct status *status)
{
    EACH_PART(join)
        if (part->eldest == eldest && !next_row(join, part, status))
            return false;
    for (const struct part *part = eldest; part < join->parts + join->n_parts;) {
        const double *own = part->cursor->roles, *first = eldest->cursor->roles;
        const struct part *behind = precedes(own, first)   ? part
                                    : precedes(first, own) ? eldest
                                                           : NULL;
        if (!behind || part->eldest != eldest)
            part++;
        else if (next_row(join, behind, status))
            part = eldest;
        else
            return false;
    }
    eldest->n_paired++;
    return true;
}

/* After next_draw has failed: whether that was for want of draws, and all the parts are sound. */
static bool read_to_end(struct join *join, const struct part *eldest, struct status *status)
{
    bool ended = false;
    EACH_PART(join)
        ended |= part->eldest == eldest && part->cursor->finished;
    EACH_PART(join) {
        if (part->eldest != eldest)
            continue;
        while (ended && !part->cursor->finished)
            ended = next_row(join, part, status) || part->cursor->finished;
        join->filter.in.altered |= part->cursor->altered;
        if (ended && join->unordered && part->cursor->n_rows > eldest->n_paired)
            return FAIL(status,
                        "%s: to find the draws that streams share, they must be in order\n"
                        "name the files of the chains by increasing number",
                        part->cursor->name);
    }
    return ended && (eldest->n_paired ||
                     FAIL(status, "%s has no draw in common with the other streams of its fit",
                          eldest->cursor->name));
}

/* Bring every fit to a draw, or else all to their ends. */
static bool keep_step(struct join *join, bool *has_draw, struct status *status)
{
    const struct part *ended = NULL, *going = NULL;
    EACH_PART(join) {
        if (part->eldest != part)
            continue;
        if (next_draw(join, part, status))
            going = part;
        else if (!read_to_end(join, ended = part, status))
            return false;
    }
    *has_draw = going;
    return !ended || !going ||
           FAIL(status,
                "%s has %zu draws, but %s has more\n"
                "make them equal: fit again with -n, or use bdadraws --resample %zu",
                ended->cursor->name, ended->n_paired, going->cursor->name, ended->n_paired);
}

/* A fit's weight counts once, however many streams repeat it. */
static bool merge_draws(struct join *join, struct status *status)
{
    const double rounding = 1e-6;
    join->log_weight = join->divergent = 0;
    EACH_PART(join) {
        double log_weight = part->cursor->roles[ROLE_LOG_WEIGHT];
        if (part->eldest == part)
            join->log_weight += log_weight;
        else if (fabs(log_weight - part->eldest->cursor->roles[ROLE_LOG_WEIGHT]) > rounding)
            return FAIL(status,
                        "%s and %s stem from one fit, but weigh its draws differently\n"
                        "reweight first, or after joining",
                        part->eldest->cursor->name, part->cursor->name);
        if (part->divergent && *part->divergent > 0)
            join->divergent = 1;
    }
    for (const struct twins *twins = join->twins; twins < join->twins + join->n_twins; twins++) {
        const struct cursor *second = twins->second.part->cursor;
        double a = twins->first.part->cursor->values[twins->first.column];
        double b = second->values[twins->second.column];
        if (a != b && !(isnan(a) && isnan(b)))
            return refuse_name(twins->second.part, second->names.items[twins->second.column],
                               status);
    }
    return true;
}

static bool pair_rows(struct join *join, struct status *status)
{
    for (bool has_draw; keep_step(join, &has_draw, status); filter_put(&join->filter))
        if (!has_draw || !merge_draws(join, status))
            return !has_draw;
    return false;
}

bool join_fits(struct arena *arena, const struct strings *paths, const struct strings *tags,
               bool partial, FILE *out, struct status *status)
{
    struct join join = {.arena = arena, .parts = NEW(arena, struct part, paths->count)};
    if (!filter_open(&join.filter, arena, &(struct strings){1, paths->items}, partial, status))
        return false;
    join.parts[join.n_parts++].cursor = &join.filter.in;
    bool fine = true;
    for (size_t i = 1; fine && i < paths->count; i++, join.n_parts++) {
        join.parts[i].cursor = NEW(arena, struct cursor, 1);
        fine = cursor_open(join.parts[i].cursor, arena, &(struct strings){1, paths->items + i},
                           &(struct draws_options){.partial = partial}, status);
    }
    fine = fine && find_kin(&join, status) && lay_out(&join, tags, status);
    if (fine) {
        describe(&join, tags);
        filter_begin(&join.filter, out);
        fine = pair_rows(&join, status);
    }
    for (size_t i = 1; i < join.n_parts; i++)
        cursor_close(join.parts[i].cursor);
    return fine ? filter_close(&join.filter) : filter_abandon(&join.filter);
}
