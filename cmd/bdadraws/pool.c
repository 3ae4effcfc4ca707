/* Each chain takes one draw from every fit in turn, so that chains differ only if some fit's do,
 * and not because the imputations do. The turns are shuffled, so that thinning favours none. */
#include "bdadraws/pool.h"

#include "base/random.h"
#include "io/filter.h"
#include "io/history.h"
#include "num/vector.h"

enum { MOST_FITS = 500 };

struct pool {
    struct arena *arena;
    struct filter filter; /* reads the first fit */
    size_t count;
    struct cursor **fits;
    double *values;
};

static bool agree(const struct cursor *a, const struct cursor *b, const char *key)
{
    struct strings own = header_get_all(&a->header, key), other = header_get_all(&b->header, key);
    return strings_equal(&own, &other);
}

static bool check_fit(const struct cursor *first, const struct cursor *fit, struct status *status)
{
    static const char *const keys[] = {"model",   "family", "link",   "kind",
                                       "setting", "prior",  "target", "imputations"};
    if (fit->weighted)
        return FAIL(status, "%s: weighted draws cannot be pooled\nuse --resample first", fit->name);
    for (size_t i = 0; i < LENGTH(keys); i++)
        if (!agree(first, fit, keys[i]))
            return FAIL(status, "%s and %s are not of one model (their %s lines differ)",
                        first->name, fit->name, keys[i]);
    if (!strings_equal(&first->names, &fit->names))
        return FAIL(status, "%s and %s have different variables\ngive each fit the same --levels",
                    first->name, fit->name);
    return agree(first, fit, "design") || header_get(&fit->header, "prediction") ||
           FAIL(status,
                "%s and %s scale or code their predictors differently, so their variables differ "
                "in meaning\n"
                "give scale() its center and scale, and a spline its knots; or pool predictions",
                first->name, fit->name);
}

static void describe(struct pool *pool)
{
    struct header *header = &pool->filter.header;
    for (size_t k = 1; k < pool->count && !header_get(header, "trouble"); k++) {
        struct strings lines = header_get_all(&pool->fits[k]->header, "trouble");
        for (size_t i = 0; i < lines.count; i++)
            header_add(header, "trouble", "%s", lines.items[i]);
    }
    history_pool(header, pool->count);
    header_add(header, "step", "bdadraws --pool");
}

/* False at the end of them all, or on failure. */
static bool next_round(struct pool *pool, struct status *status)
{
    const struct cursor *first = *pool->fits;
    bool goes_on = filter_next(&pool->filter, status);
    for (size_t k = 1; k < pool->count && (goes_on || first->finished); k++) {
        struct cursor *fit = pool->fits[k];
        bool has_row = cursor_next(fit, status);
        if (!has_row && !fit->finished)
            return false;
        if (has_row != goes_on || (has_row && fit->roles[ROLE_CHAIN] != first->roles[ROLE_CHAIN]))
            return FAIL(status,
                        "%s and %s differ in their chains or draws, so they would not weigh "
                        "alike\nfit them with the same -c and -n",
                        first->name, fit->name);
    }
    return goes_on;
}

static void write_rounds(struct pool *pool, struct status *status)
{
    struct cursor *first = *pool->fits;
    struct random random = random_stream(history_key(&pool->filter.header), 0);
    size_t *order = NEW(pool->arena, size_t, pool->count);
    while (next_round(pool, status)) {
        double before = (first->roles[ROLE_ITERATION] - 1) * (double)pool->count;
        random_order(&random, pool->count, order);
        for (size_t k = 0; k < pool->count; k++) {
            vector_copy(first->names.count, pool->fits[order[k]]->values, pool->values);
            first->roles[ROLE_ITERATION] = before + (double)k + 1;
            filter_put(&pool->filter);
        }
    }
}

bool pool_fits(struct arena *arena, const struct strings *paths, bool partial, FILE *out,
               struct status *status)
{
    struct pool pool = {arena, .fits = NEW(arena, struct cursor *, paths->count)};
    if (paths->count > MOST_FITS)
        return FAIL(status, "--pool is limited to %d fits", MOST_FITS);
    if (!filter_open(&pool.filter, arena, &(struct strings){1, paths->items}, partial, status))
        return false;
    const struct cursor *first = pool.fits[pool.count++] = &pool.filter.in;
    bool fine = check_fit(first, first, status);
    for (; fine && pool.count < paths->count; pool.count++) {
        struct cursor *fit = pool.fits[pool.count] = NEW(arena, struct cursor, 1);
        fine = cursor_open(fit, arena, &(struct strings){1, paths->items + pool.count},
                           &(struct draws_options){.partial = partial}, status) &&
               check_fit(first, fit, status);
    }
    if (fine) {
        describe(&pool);
        pool.values = NEW(arena, double, first->names.count);
        for (size_t j = 0; j < first->names.count; j++)
            filter_compute(&pool.filter, first->names.items[j], &pool.values[j]);
        filter_begin(&pool.filter, out);
        write_rounds(&pool, status);
    }
    for (size_t k = 1; k < pool.count; k++)
        fine &= cursor_close(pool.fits[k]);
    return fine && status->code == STATUS_DONE ? filter_close(&pool.filter)
                                               : filter_abandon(&pool.filter);
}
