/* Which rows belong together. Given a draw's weights and parameters the rows are independent, so
 * these use each row's probabilities, and need no stored partitions. */
#include "kinds/mixture/mixture.h"

#include "kinds/mixture/components.h"
#include "num/blas.h"
#include "num/vector.h"

enum {
    MOST_PAIRED_ROWS = 2000,
    LEAST_DRAWS = 200,
    MOST_VISITS = 10000000, /* draws times rows, beyond the least draws */
    N_PARTITIONS = 100,     /* against which the first few of them are judged */
    N_CANDIDATES = 20,
    MOST_ROUNDS = 8
};

struct sharing {
    const struct mixture_fit *fit;
    struct arena *arena;
    struct components *components;
    size_t n_rows, n_draws, n_blocks;
    double *shares; /* of the loaded draw: block after block, each as clusters_share gives it */
};

static struct sharing sharing_new(struct arena *arena, const struct mixture_fit *fit)
{
    const struct mixture *mixture = mixture_of(fit->model);
    size_t n = mixture->data.count;
    return (struct sharing){fit,
                            arena,
                            components_new(arena, mixture),
                            n,
                            MIN(fit->n_draws, MAX(LEAST_DRAWS, MOST_VISITS / n)),
                            (n + BLOCK - 1) / BLOCK,
                            NULL};
}

/* One of `count` draws that are spread evenly. */
static struct components *load_draw(const struct sharing *sharing, size_t which, size_t count)
{
    const struct mixture_fit *fit = sharing->fit;
    size_t draw = which * fit->n_draws / count;
    components_load(sharing->components, fit->rows + draw * fit->model->variables.count,
                    MOST_PIECES, fit->key + draw);
    return sharing->components;
}

/* Find the shares of a draw, and return its number of components. */
static size_t share_draw(struct sharing *sharing, size_t which)
{
    const struct components *components = load_draw(sharing, which, sharing->n_draws);
    const struct mixture *mixture = components->mixture;
    sharing->shares = arena_resize(sharing->arena, sharing->shares,
                                   sharing->n_blocks * components->count * BLOCK, sizeof(double));
    for (size_t b = 0; b < sharing->n_blocks; b++)
        clusters_share(mixture, components->count, components->clusters,
                       points_part(mixture->data, b * BLOCK, BLOCK),
                       sharing->shares + b * components->count * BLOCK, NULL);
    return components->count;
}

static double share_of(const struct sharing *sharing, size_t row, size_t component)
{
    return sharing
        ->shares[(row / BLOCK * sharing->components->count + component) * BLOCK + row % BLOCK];
}

bool mixture_report_pairs(const struct mixture_fit *fit, struct report *report,
                          struct status *status)
{
    struct sharing sharing = sharing_new(report->arena, fit);
    const size_t *numbers = fit->model->observations.numbers;
    size_t n = sharing.n_rows;
    if (n > MOST_PAIRED_ROWS)
        return FAIL(status,
                    "%zu rows are more than the limit of %d for their pairs\nuse --report clusters",
                    n, MOST_PAIRED_ROWS);
    double *together = arena_vector(report->arena, n * n), *by_row = NULL;
    for (size_t draw = 0; draw < sharing.n_draws; draw++) {
        size_t count = share_draw(&sharing, draw);
        by_row = arena_resize(report->arena, by_row, n * count, sizeof *by_row);
        for (size_t i = 0; i < n; i++)
            for (size_t k = 0; k < count; k++)
                by_row[i * count + k] = share_of(&sharing, i, k);
        blas_square(AS_IS, n, count, 1 / (double)sharing.n_draws, by_row, count, 1, together, n);
    }
    report->names = text_split(report->arena, "row1,row2,probability", ',');
    for (size_t i = 0; i < n; i++) {
        for (size_t j = i + 1; j < n; j++) {
            report_number(report, (double)numbers[i]);
            report_number(report, (double)numbers[j]);
            report_fixed(report, fmin(together[j * n + i], 1), 3);
        }
    }
    return true;
}

/* A label below `count` for each row. */
struct labelling {
    size_t count;
    uint32_t *labels;
};

static struct labelling draw_partition(struct sharing *sharing, size_t which, struct random *random)
{
    const struct components *components = load_draw(sharing, which, N_PARTITIONS);
    struct labelling drawn = {components->count, NEW(sharing->arena, uint32_t, sharing->n_rows)};
    for (size_t first = 0; first < sharing->n_rows; first += BLOCK)
        clusters_draw(components->mixture, components->count, components->clusters,
                      points_part(components->mixture->data, first, BLOCK), components->shares,
                      random, drawn.labels + first);
    return drawn;
}

/* The sum of m log m over the sizes of the clusters that two partitions have in common. */
static double overlap(size_t n, struct labelling a, struct labelling b)
{
    struct arena *scratch = arena_new();
    uint32_t *sizes = NEW(scratch, uint32_t, a.count * b.count);
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sizes[a.labels[i] * b.count + b.labels[i]]++;
    for (size_t c = 0; c < a.count * b.count; c++)
        sum += sizes[c] ? sizes[c] * log(sizes[c]) : 0;
    arena_free(scratch);
    return sum;
}

/* The sampled partition with the least expected variation of information (Wade and Ghahramani
 * 2018). */
static struct labelling central_partition(struct sharing *sharing)
{
    struct random random = random_stream(sharing->fit->key, 1);
    struct labelling drawn[N_PARTITIONS];
    size_t best = 0;
    double least = INFINITY;
    for (size_t s = 0; s < N_PARTITIONS; s++)
        drawn[s] = draw_partition(sharing, s, &random);
    for (size_t c = 0; c < N_PARTITIONS; c += N_PARTITIONS / N_CANDIDATES) {
        double loss = N_PARTITIONS * overlap(sharing->n_rows, drawn[c], drawn[c]);
        for (size_t s = 0; s < N_PARTITIONS; s++)
            loss -= 2 * overlap(sharing->n_rows, drawn[c], drawn[s]);
        best = loss < least ? c : best;
        least = fmin(loss, least);
    }
    return drawn[best];
}

static size_t place_of_greatest(size_t n, const double *values)
{
    size_t best = 0;
    for (size_t i = 1; i < n; i++)
        best = values[i] > values[best] ? i : best;
    return best;
}

/* The cluster of the point estimate that most of a component's rows are in. */
static size_t match_component(const struct sharing *sharing, struct labelling point,
                              size_t component)
{
    double sizes[MIXTURE_MOST_CLUSTERS + MOST_PIECES];
    vector_fill(point.count, 0, sizes);
    for (size_t i = 0; i < sharing->n_rows; i++)
        sizes[point.labels[i]] += share_of(sharing, i, component);
    return place_of_greatest(point.count, sizes);
}

/* Each row's probability of each cluster, with components matched to them unless they are
 * `labelled`. Then move the rows to their most probable clusters. */
static double *find_memberships(struct sharing *sharing, struct labelling point, bool labelled)
{
    size_t n = sharing->n_rows;
    double *memberships = NEW(sharing->arena, double, n *point.count);
    for (size_t draw = 0; draw < sharing->n_draws; draw++) {
        for (size_t k = 0, count = share_draw(sharing, draw); k < count; k++) {
            size_t cluster = labelled ? k : match_component(sharing, point, k);
            for (size_t i = 0; i < n; i++)
                memberships[i * point.count + cluster] += share_of(sharing, i, k);
        }
    }
    vector_scale(n * point.count, 1 / (double)sharing->n_draws, memberships);
    for (size_t i = 0; i < n; i++)
        point.labels[i] = (uint32_t)place_of_greatest(point.count, memberships + i * point.count);
    return memberships;
}

/* Drop empty clusters, and number the others from the largest. False if that changes nothing. */
static bool renumber(size_t n, struct labelling *point)
{
    double sizes[MIXTURE_MOST_CLUSTERS + MOST_PIECES] = {0};
    uint32_t numbers[LENGTH(sizes)] = {0}, count = 0;
    bool changed = false;
    for (size_t i = 0; i < n; i++)
        sizes[point->labels[i]]++;
    for (size_t c; sizes[c = place_of_greatest(point->count, sizes)] > 0; sizes[c] = 0) {
        changed |= c != count;
        numbers[c] = count++;
    }
    for (size_t i = 0; i < n; i++)
        point->labels[i] = numbers[point->labels[i]];
    changed |= count != point->count;
    point->count = count;
    return changed;
}

/* The first round is against a sampled partition, which is noisy, so there is always a second. */
static const double *settle_clusters(struct sharing *sharing, struct labelling *point)
{
    *point = central_partition(sharing);
    renumber(sharing->n_rows, point);
    for (int round = 1;; round++) {
        double *memberships = find_memberships(sharing, *point, false);
        if (round == MOST_ROUNDS || (!renumber(sharing->n_rows, point) && round > 1))
            return memberships;
        arena_release(memberships);
    }
}

bool mixture_report_clusters(const struct mixture_fit *fit, struct report *report,
                             struct status *status)
{
    (void)status;
    const struct mixture *mixture = mixture_of(fit->model);
    struct arena *arena = report->arena;
    struct sharing sharing = sharing_new(arena, fit);
    struct labelling point = {mixture->urn.k, NEW(arena, uint32_t, sharing.n_rows)};
    const double *memberships = point.count && mixture->settings.labels != LABELS_NONE
                                    ? find_memberships(&sharing, point, true)
                                    : settle_clusters(&sharing, &point);
    report->names = text_split(arena, "row,cluster,probability", ',');
    for (size_t c = 1; c <= point.count; c++)
        strings_add(arena, &report->names, text_format(arena, "p[%zu]", c));
    for (size_t i = 0; i < sharing.n_rows; i++, memberships += point.count) {
        report_number(report, (double)fit->model->observations.numbers[i]);
        report_number(report, point.labels[i] + 1);
        report_fixed(report, fmin(memberships[point.labels[i]], 1), 3);
        for (size_t c = 0; c < point.count; c++)
            report_fixed(report, fmin(memberships[c], 1), 3);
    }
    return true;
}
