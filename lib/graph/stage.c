#include "graph/stage.h"

#include "base/simd.h"
#include "dist/domain.h"
#include "dist/entry.h"
#include "dist/logit.h"
#include "num/vector.h"

bool stage_compile(const struct builder *builder, const struct recipe *recipe, struct stage *stage,
                   struct status *status)
{
    static const double absent[N_RESULTS] = {[RESULT_LOWER] = -INFINITY,
                                             [RESULT_UPPER] = INFINITY,
                                             [RESULT_FLOOR] = -INFINITY,
                                             [RESULT_CEILING] = INFINITY};
    const struct node *results[N_RESULTS];
    *stage = (struct stage){.dist = recipe->dist, .count = recipe->count};
    for (size_t r = 0; r < N_RESULTS; r++)
        results[r] = recipe->results[r] ? recipe->results[r] : build_number(builder, absent[r]);
    if (!(stage->program = program_compile(builder->arena, N_RESULTS, results, NULL, status)))
        return false;
    for (size_t r = 0; r < N_RESULTS; r++) {
        stage->has |= (unsigned)(recipe->results[r] != NULL) << r;
        stage->by_row |= (unsigned)program_by_row(stage->program, r) << r;
        stage->varies |= (unsigned)program_uses_inputs(stage->program, r) << r;
        stage->slots[r] = NO_SLOT;
    }
    stage->truncated = stage->dist && stage->has & BOUND_BITS;
    return true;
}

void stage_store_in(struct stage *stage, enum result result, size_t slot)
{
    stage->slots[result] = slot;
    stage->stores = true;
}

double stage_fixed(const struct stage *stage, size_t result, size_t item)
{
    return program_fixed_values(stage->program, result)[stage->by_row >> result & 1 ? item : 0];
}

double *stage_fixed_column(struct arena *arena, const struct stage *stage, size_t result)
{
    double *column = stage->has >> result & 1 ? arena_vector(arena, stage->count) : NULL;
    for (size_t i = 0; column && i < stage->count; i++)
        column[i] = stage_fixed(stage, result, i);
    return column;
}

bool stage_has_fixed_law(const struct stage *stage)
{
    return !(stage->varies & LAW_BITS);
}

struct law stage_fixed_law(const struct stage *stage, size_t item)
{
    double values[RESULT_ADDEND];
    for (size_t r = 1; r < RESULT_ADDEND; r++)
        values[r] = stage_is_fixed(stage, r) ? stage_fixed(stage, r, item) : NAN;
    return (struct law){{values[1], values[2], values[3]},
                        {values[RESULT_LOWER], values[RESULT_UPPER]}};
}

bool stage_has_base(const struct stage *stage)
{
    return stage->dist->base && stage_is_fixed(stage, 0) && !stage->truncated;
}

void stage_drop_base(struct arena *arena, struct stage *stage)
{
    struct dist *rest = COPY(arena, struct dist, stage->dist, 1);
    rest->base = NULL;
    stage->dist = rest;
}

void stage_hoist(struct arena *arena, struct stage *stage)
{
    const struct dist *dist = stage->dist;

    if (!dist)
        return;
    if (stage_has_fixed_law(stage) && stage->count == 1 && !stage->weights &&
        dist != &dist_logit_beta) {
        struct law law = stage_fixed_law(stage, 0);
        struct dist_fixed fixed = dist_fix(dist, law.arguments, law.range);
        stage->fixed = COPY(arena, struct dist_fixed, &fixed, 1);
    } else if (stage_has_base(stage)) {
        for (size_t i = 0; i < stage->count; i++)
            stage->constant +=
                (stage->weights ? stage->weights[i] : 1) *
                dist_log_base(dist, stage_fixed(stage, 0, i), stage_fixed_law(stage, i).arguments);
        stage_drop_base(arena, stage);
    }
}

void runner_forward_some(struct runner *runner, const double *slots, size_t first, size_t n)
{
    machine_start(runner->machine, slots);
    runner->results = machine_forward(runner->machine, first, n);
}

size_t runner_forward(struct runner *runner, const double *slots, size_t first)
{
    size_t n = MIN(BLOCK, runner->stage->count - first);
    runner_forward_some(runner, slots, first, n);
    return n;
}

struct law runner_law(const struct runner *runner, size_t i)
{
    struct law law = {
        .range = {runner_result(runner, RESULT_LOWER, i), runner_result(runner, RESULT_UPPER, i)}};
    for (size_t k = 0; k < DIST_ARGUMENTS; k++)
        law.arguments[k] = runner_result(runner, k + 1, i);
    return law;
}

double law_draw(const struct dist *dist, struct law law, struct random *random)
{
    return isinf(law.range.lower) && isinf(law.range.upper)
               ? dist_draw(dist, law.arguments, random)
               : dist_truncated_draw(dist, law.range, law.arguments, random);
}

double runner_draw(const struct runner *runner, size_t i, struct random *random)
{
    return law_draw(runner->stage->dist, runner_law(runner, i), random);
}

void runner_store(struct runner *runner, double *slots, size_t from, size_t to)
{
    const struct stage *stage = runner->stage;
    for (size_t first = from / BLOCK * BLOCK; first < to; first += BLOCK) {
        size_t n = runner_forward(runner, slots, first), skip = MAX(from, first) - first;
        for (size_t r = RESULT_VALUE; r <= RESULT_REST && skip < n; r++) {
            if (stage->slots[r] == NO_SLOT)
                continue;
            double *out = slots + stage->slots[r] + first + skip;
            if (stage->by_row >> r & 1)
                vector_copy(n - skip, runner->results[r] + skip, out);
            else
                for (size_t i = 0; i < n - skip; i++)
                    out[i] = runner->results[r][0];
        }
    }
}

/* The partials of a block's total in each result that has some. */
struct slopes {
    const double *of[N_RESULTS];
    _Alignas(64) double room[RESULT_REST + 1][BLOCK];
};

/* These three give a block's weighted total. `slopes`, `weights` and `pointwise` may be NULL. */
static double score_density(const struct runner *runner, size_t n, const double *weights,
                            struct slopes *slopes, double *pointwise)
{
    const struct stage *stage = runner->stage;
    struct operand operands[DIST_OPERANDS];
    for (size_t r = 0; r < DIST_OPERANDS; r++) {
        operands[r] = (struct operand){runner->results[r], stage->by_row >> r & 1, NULL};
        if (slopes && !stage_is_fixed(stage, r))
            slopes->of[r] = operands[r].partials = slopes->room[r];
    }
    if (slopes && stage->dist == &dist_bernoulli_logit && !operands[0].partials &&
        operands[0].per_row && operands[1].partials && operands[1].per_row)
        return logit_total(n, operands[0].values, NULL, weights, operands[1].values,
                           operands[1].partials);
    if (n > 1 || !slopes)
        return dist_log_density_block(stage->dist, n, operands, weights, pointwise);
    double x = *runner->results[0], weight = weights ? *weights : 1, partials[DIST_OPERANDS];
    if (stage->fixed)
        return dist_fixed_log_density(stage->fixed, x, slopes->room[0]);
    double density = dist_log_density(stage->dist, x, runner_law(runner, 0).arguments, partials);
    for (size_t r = 0; r < DIST_OPERANDS; r++)
        slopes->room[r][0] = weight ? weight * partials[r] : 0;
    return weight * density;
}

static void add_mass_slopes(const struct stage *stage, const struct mass_partials *mass, size_t i,
                            double weight, struct slopes *slopes)
{
    const double partials[] = {
        0, mass->arguments[0], mass->arguments[1], mass->arguments[2], mass->lower, mass->upper};
    for (size_t r = 1; r < LENGTH(partials); r++)
        if (slopes->of[r])
            slopes->room[r][stage->by_row >> r & 1 ? i : 0] -= weight * partials[r];
}

static double score_truncation(const struct runner *runner, size_t n, const double *weights,
                               struct slopes *slopes, double *pointwise)
{
    const struct stage *stage = runner->stage;
    for (size_t r = RESULT_LOWER; slopes && r <= RESULT_UPPER; r++) {
        vector_fill(n, 0, slopes->room[r]);
        slopes->of[r] = stage_is_fixed(stage, r) ? NULL : slopes->room[r];
    }
    struct mass_partials partials = {.wanted = (stage->varies & ARGUMENT_BITS) >> 1};
    double total = 0, log_mass = 0;
    for (size_t i = 0; i < n; i++) {
        struct law law = runner_law(runner, i);
        if (i == 0 || stage->by_row & LAW_BITS)
            log_mass =
                dist_log_mass(stage->dist, law.range, law.arguments, slopes ? &partials : NULL);
        bool inside = interval_holds(law.range, runner_result(runner, 0, i)) && isfinite(log_mass);
        double weight = weights ? weights[i] : 1, term = inside ? -log_mass : -INFINITY;
        total += weight * term;
        if (pointwise)
            pointwise[i] += term;
        if (slopes && weight)
            add_mass_slopes(stage, &partials, i, weight, slopes);
    }
    return total;
}

static double score_addend(const struct runner *runner, size_t n, const double *weights,
                           struct slopes *slopes)
{
    const double *values = runner->results[RESULT_ADDEND];
    double *room = slopes->room[RESULT_ADDEND];
    slopes->of[RESULT_ADDEND] = room;
    if (!(runner->stage->by_row >> RESULT_ADDEND & 1))
        return *values * (*room = weights ? vector_sum(n, weights) : (double)n);
    if (weights)
        slopes->of[RESULT_ADDEND] = weights;
    else
        vector_fill(n, 1, room);
    return vector_dot(n, values, slopes->of[RESULT_ADDEND]);
}

void runner_add_pointwise(const struct runner *runner, size_t n, double *sums)
{
    double pointwise[BLOCK] = {0};
    if (runner->stage->dist)
        score_density(runner, n, NULL, NULL, pointwise);
    if (runner->stage->truncated)
        score_truncation(runner, n, NULL, NULL, pointwise);
    for (size_t i = 0; runner->stage->has >> RESULT_ADDEND & 1 && i < n; i++)
        pointwise[i] += runner_result(runner, RESULT_ADDEND, i);
    const double *x = runner->results[RESULT_OPERAND];
    if (!(runner->stage->by_row & 1U << RESULT_OPERAND)) {
        vector_axpy(isnan(*x) ? 0 : n, 1, pointwise, sums);
        return;
    }
    SIMD
    for (size_t i = 0; i < n; i++) {
        double term = pointwise[i];
        sums[i] += isnan(x[i]) ? 0 : term;
    }
}

static void pass_stored(const struct stage *stage, size_t first, size_t n, const double *partials,
                        struct slopes *slopes)
{
    for (size_t r = RESULT_VALUE; r <= RESULT_REST; r++) {
        if (stage->slots[r] == NO_SLOT)
            continue;
        slopes->of[r] = partials + stage->slots[r] + first;
        if (n > 1 && !(stage->by_row >> r & 1)) {
            slopes->room[r][0] = vector_sum(n, slopes->of[r]);
            slopes->of[r] = slopes->room[r];
        }
    }
}

double runner_score(struct runner *runner, const double *slots, bool counted, double *partials)
{
    const struct stage *stage = runner->stage;
    bool computed = stage->stores && stage->count <= BLOCK; /* by runner_store */
    double total = counted && !runner->batch.first ? stage->constant : 0;
    if (!computed)
        machine_start(runner->machine, slots);
    for (size_t first = runner->batch.first * BLOCK; first < stage->count;
         first += (1 + runner->batch.skip) * BLOCK) {
        size_t n = MIN(BLOCK, stage->count - first);
        const double *weights = stage->weights ? stage->weights + first : NULL;
        struct slopes slopes;
        for (size_t r = 0; r < N_RESULTS; r++)
            slopes.of[r] = NULL;
        if (!computed)
            runner->results = machine_forward(runner->machine, first, n);
        if (counted && stage->dist)
            total += score_density(runner, n, weights, &slopes, NULL);
        if (counted && stage->truncated && !stage->fixed)
            total += score_truncation(runner, n, weights, &slopes, NULL);
        if (counted && stage->has >> RESULT_ADDEND & 1)
            total += score_addend(runner, n, weights, &slopes);
        pass_stored(stage, first, n, partials, &slopes);
        machine_backward(runner->machine, slopes.of, partials);
    }
    machine_finish(runner->machine, partials);
    return total;
}
