#include "flow/filter/join.h"

#include "base/hash.h"
#include "io/filter.h"
#include "io/history.h"

#include <string.h>

struct part {
    struct cursor *cursor;
    const double *divergent; /* or NULL */
};

struct join {
    struct arena *arena;
    struct filter filter; /* reads the first part */
    size_t n_parts;
    struct part *parts;
    double log_weight, divergent;
};

/* Fits with one key drew the same random numbers. Without keys, only a name can show that. */
static bool check_independence(const struct join *join, struct status *status)
{
    struct index *seen = index_new(join->arena);
    for (size_t i = 0; i < join->n_parts; i++) {
        const struct cursor *cursor = join->parts[i].cursor;
        struct strings keys = header_get_all(&cursor->header, "key");
        strings_add(join->arena, &keys, cursor->name);
        size_t n_earlier = index_count(seen);
        for (size_t k = 0; k < keys.count; k++)
            if (index_add(seen, keys.items[k], strlen(keys.items[k])) < n_earlier)
                return FAIL(status,
                            "%s has the same random key as an earlier input, so their draws are "
                            "not independent\nfit it again with another --seed",
                            cursor->name);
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

static void describe(struct join *join, const struct strings *tags)
{
    struct header *header = &join->filter.header;
    const char *target = header_get(header, "target");
    for (size_t i = 1; i < join->n_parts; i++) {
        const struct header *other = &join->parts[i].cursor->header;
        target = joint_target(target, header_get(other, "target"));
        header_append(header, other);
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

/* The columns of the samplers and of latent values mean nothing without their models. */
static bool add_variables(struct join *join, struct part *part, const char *tag, struct index *seen,
                          struct status *status)
{
    struct cursor *cursor = part->cursor;
    for (size_t j = 0; j < cursor->names.count; j++) {
        const char *name = cursor->names.items[j];
        if (text_equal(name, "divergent__")) {
            part->divergent = &cursor->values[j];
            continue;
        }
        cursor_ignore(cursor, j);
        if (draws_is_hidden(name) || text_equal(name, "lp__"))
            continue;
        size_t stem = draws_stem_length(name), count = index_count(seen);
        if (tag)
            name = text_format(join->arena, "%.*s_%s%s", (int)stem, name, tag, name + stem);
        if (index_add(seen, name, strlen(name)) != count)
            return FAIL(status,
                        "%s: an earlier input also has a variable '%s'\n"
                        "tag each input, as with --as a,b; or give one of them --rename first",
                        cursor->name, name);
        filter_copy(&join->filter, name, cursor, j);
    }
    return true;
}

static bool lay_out(struct join *join, const struct strings *tags, struct status *status)
{
    bool weighted = false, sampled = false;
    for (size_t i = 0; i < join->n_parts; i++) {
        weighted |= join->parts[i].cursor->weighted;
        sampled |= strings_find(&join->parts[i].cursor->names, "divergent__") >= 0;
    }
    if (weighted)
        filter_compute(&join->filter, role_names[ROLE_LOG_WEIGHT], &join->log_weight);
    if (sampled)
        filter_compute(&join->filter, "divergent__", &join->divergent);
    struct index *seen = index_new(join->arena);
    for (size_t i = 0; i < join->n_parts; i++)
        if (!add_variables(join, &join->parts[i], tags->count ? tags->items[i] : NULL, seen,
                           status))
            return false;
    return true;
}

/* Bring the other parts to a row if the first has one, and to their ends if it has ended. */
static bool keep_step(struct join *join, bool has_row, struct status *status)
{
    struct cursor *first = &join->filter.in;
    for (size_t i = 1; i < join->n_parts; i++) {
        struct cursor *other = join->parts[i].cursor;
        bool also = cursor_next(other, status);
        if (!also && !other->finished)
            return false;
        first->altered |= other->altered;
        const struct cursor *shorter = has_row ? other : first, *longer = has_row ? first : other;
        if (also != has_row)
            return FAIL(status,
                        "%s has %zu draws, but %s has more\n"
                        "make them equal: fit again with -n, or use bdadraws --resample %zu",
                        shorter->name, shorter->n_rows, longer->name, shorter->n_rows);
    }
    return true;
}

static bool pair_rows(struct join *join, struct status *status)
{
    while (filter_next(&join->filter, status)) {
        if (!keep_step(join, true, status))
            return false;
        join->log_weight = join->divergent = 0;
        for (const struct part *part = join->parts; part < join->parts + join->n_parts; part++) {
            join->log_weight += part->cursor->roles[ROLE_LOG_WEIGHT];
            if (part->divergent && *part->divergent > 0)
                join->divergent = 1;
        }
        filter_put(&join->filter);
    }
    return join->filter.in.finished && keep_step(join, false, status);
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
    fine = fine && check_independence(&join, status) && lay_out(&join, tags, status);
    if (fine) {
        describe(&join, tags);
        filter_begin(&join.filter, out);
        fine = pair_rows(&join, status);
    }
    for (size_t i = 1; i < join.n_parts; i++)
        cursor_close(join.parts[i].cursor);
    return fine ? filter_close(&join.filter) : filter_abandon(&join.filter);
}
