#include "num/runge-kutta.h"

#include "base/simd.h"
#include "num/linalg.h"
#include "num/vector.h"

enum { MOST_STAGES = 7, MOST_NEWTON = 8, MOST_TRIES = 20000 };

/* An implicit step costs several explicit ones, so it pays only where many are still to come. */
enum { STIFF_STEPS = 10, STEPS_WORTH_SAVING = 200 };

/* Errors are relative, down to this share of a state's peak, and to its square of the greatest. */
static const double TOLERANCE = 1e-6, FLOOR = 1e-6;

/* The first stage is the start of a step and the last is its end. The others have one diagonal. */
struct tableau {
    size_t n_stages;
    double order, diagonal; /* the first is that of the error of a step */
    double c[MOST_STAGES], a[MOST_STAGES][MOST_STAGES], embedded[MOST_STAGES];
};

/* Dormand and Prince (1980), RK5(4)7M; Kennedy and Carpenter (2003), ESDIRK4(3)6L[2]SA. */
static const struct tableau EXPLICIT = {
    7,
    5,
    0,
    {0, 0.2, 0.3, 0.8, 8.0 / 9, 1, 1},
    {{0},
     {0.2},
     {3.0 / 40, 9.0 / 40},
     {44.0 / 45, -56.0 / 15, 32.0 / 9},
     {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
     {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
     {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84}},
    {5179.0 / 57600, 0, 7571.0 / 16695, 393.0 / 640, -92097.0 / 339200, 187.0 / 2100, 1.0 / 40}};

static const struct tableau IMPLICIT = {
    6,
    4,
    0.25,
    {0, 0.5, 0.332, 0.62, 0.85, 1},
    {{0},
     {0.25},
     {8611.0 / 62500, -1743.0 / 31250},
     {5012029.0 / 34652500, -654441.0 / 2922500, 174375.0 / 388108},
     {15267082809.0 / 155376265600, -71443401.0 / 120774400, 730878875.0 / 902184768,
      2285395.0 / 8070912},
     {82889.0 / 524892, 0, 15625.0 / 83664, 69875.0 / 102672, -2260.0 / 8211}},
    {4586570599.0 / 29645900160, 0, 178811875.0 / 945068544, 814220225.0 / 1159782912,
     -3700637.0 / 11593932, 61727.0 / 225920}};

struct ode_solver_room {
    size_t size, point_size; /* of the states in all lanes; and with the time */
    double *stages;          /* the slopes of each, or going back their partials */
    double *lengths;         /* of the step, for each state and lane */
    double *allowed, *known, *weights, *change;
    double *inverse, *matrix; /* of I - h diagonal J: for all lanes, and room for one */
    size_t *swaps;

    /* For each step its stages' points, its length in each lane, and whether it was implicit. */
    size_t record_size, capacity;
    double *records;
};

struct ode_solver *ode_solver_new(struct arena *arena, struct ode_system system)
{
    size_t n = system.n_states, size = n * system.n_lanes, point_size = size + system.n_lanes;
    struct ode_solver_room room = {size,
                                   point_size,
                                   arena_vector(arena, MOST_STAGES * size),
                                   arena_vector(arena, size),
                                   arena_vector(arena, size),
                                   arena_vector(arena, size),
                                   arena_vector(arena, size),
                                   arena_vector(arena, size),
                                   arena_vector(arena, n * size),
                                   arena_vector(arena, n * n),
                                   NEW(arena, size_t, n),
                                   .record_size = MOST_STAGES * point_size + system.n_lanes + 1};
    struct ode_solver solver = {arena,
                                system,
                                .states = arena_vector(arena, size),
                                .slopes = room.stages,
                                .peaks = arena_vector(arena, size),
                                .room = COPY(arena, struct ode_solver_room, &room, 1)};
    return COPY(arena, struct ode_solver, &solver, 1);
}

/* For one series the arrays are too short to repay a call. */
INLINE void copy(size_t n, const double *from, double *to)
{
    SIMD
    for (size_t i = 0; i < n; i++)
        to[i] = from[i];
}

static void set_start(const struct ode_solver *solver)
{
    const struct ode_system *system = &solver->system;
    copy(solver->room->size, solver->states, system->point);
    for (size_t l = 0; l < system->n_lanes; l++)
        system->point[solver->room->size + l] = solver->lanes[l].time;
}

void ode_solver_refresh(struct ode_solver *solver)
{
    set_start(solver);
    solver->system.slope(solver->system.context, solver->slopes);
}

void ode_solver_start(struct ode_solver *solver)
{
    for (struct ode_lane *lane = solver->lanes; lane < solver->lanes + solver->system.n_lanes;
         lane++)
        *lane = (struct ode_lane){.horizon = lane->horizon,
                                  .step = lane->longest_step,
                                  .longest_step = lane->longest_step};
    vector_fill(solver->room->size, 0, solver->peaks);
    solver->is_stiff = false;
    ode_solver_refresh(solver);
}

static void spread_lengths(const struct ode_solver *solver, const double *lengths)
{
    size_t n_lanes = solver->system.n_lanes;
    for (size_t k = 0; k < solver->system.n_states; k++)
        copy(n_lanes, lengths, solver->room->lengths + k * n_lanes);
}

/* The lengths times a weighted sum of some stages. A lane that does not move gets zero, whatever
 * its stages hold. */
INLINE void combine(const struct ode_solver_room *room, size_t first, size_t end,
                    const double *weights, size_t stride, double *sums)
{
    const double *stages = room->stages, *lengths = room->lengths;
    size_t size = room->size;
    SIMD
    for (size_t e = 0; e < size; e++) {
        double sum = 0;
        PRAGMA(GCC unroll 7)
        for (size_t j = first; j < end; j++)
            sum += weights[j * stride] * stages[j * size + e];
        sums[e] = lengths[e] != 0 ? lengths[e] * sum : 0;
    }
}

/* With the Jacobian at the point where the slopes were last found. */
static void invert_newton(const struct ode_solver *solver)
{
    const struct ode_system *system = &solver->system;
    const struct ode_solver_room *room = solver->room;
    size_t n = system->n_states, n_lanes = system->n_lanes;
    for (size_t k = 0; k < n; k++) {
        vector_fill(room->size, 0, room->change);
        vector_fill(n_lanes, 1, room->change + k * n_lanes);
        system->pull_back(system->context, room->change, false, room->inverse + k * room->size);
    }
    for (size_t l = 0; l < n_lanes; l++) {
        double factor = room->lengths[l] * IMPLICIT.diagonal;
        for (size_t e = 0; e < n * n; e++) {
            double slope = room->inverse[e * n_lanes + l]; /* which a root makes infinite at 0 */
            room->matrix[e] = (e % (n + 1) == 0) - (isfinite(slope) ? factor * slope : 0);
        }
        matrix_invert(n, room->matrix, room->swaps);
        for (size_t e = 0; e < n * n; e++)
            room->inverse[e * n_lanes + l] = room->matrix[e];
    }
}

static void solve_newton(const struct ode_solver *solver, bool transposed, const double *x,
                         double *y)
{
    size_t n = solver->system.n_states, n_lanes = solver->system.n_lanes;
    vector_fill(solver->room->size, 0, y);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++) {
            const double *entry =
                solver->room->inverse + (transposed ? j * n + i : i * n + j) * n_lanes;
            SIMD
            for (size_t l = 0; l < n_lanes; l++)
                y[i * n_lanes + l] += entry[l] * x[j * n_lanes + l];
        }
    }
}

/* Raise each lane's error to that of these changes in the point, as a share of what is allowed. */
static void measure(const struct ode_solver *solver, const double *changes, double *errors)
{
    size_t n_lanes = solver->system.n_lanes;
    const double *point = solver->system.point, *allowed = solver->room->allowed;
    for (size_t e = 0; e < solver->room->size; e += n_lanes) {
        SIMD
        for (size_t l = 0; l < n_lanes; l++) {
            double error = fabs(changes[e + l]) / (allowed[e + l] + TOLERANCE * fabs(point[e + l]));
            error = ((error >= 0) & (fabs(point[e + l]) < INFINITY)) ? error : INFINITY;
            errors[l] = error > errors[l] ? error : errors[l];
        }
    }
}

static void set_allowed(const struct ode_solver *solver)
{
    size_t n_lanes = solver->system.n_lanes, size = solver->room->size;
    double *peaks = solver->peaks, *allowed = solver->room->allowed, greatest[MOST_LANES];
    const double *states = solver->states;
    for (size_t e = 0; e < size; e += n_lanes) {
        SIMD
        for (size_t l = 0; l < n_lanes; l++) {
            double peak = peaks[e + l] = MAX(peaks[e + l], fabs(states[e + l]));
            greatest[l] = e && greatest[l] > peak ? greatest[l] : peak;
        }
    }
    for (size_t e = 0; e < size; e += n_lanes) {
        SIMD
        for (size_t l = 0; l < n_lanes; l++)
            allowed[e + l] = TOLERANCE * FLOOR * (peaks[e + l] + FLOOR * greatest[l]) + DBL_MIN;
    }
}

/* Newton's method for point = known + h diagonal f(point), where the point starts as the known
 * part. A lane in which it does not settle gets a large error. */
static void solve_stage(const struct ode_solver *solver, double *slopes, double *errors)
{
    const double settled = 0.01;
    const struct ode_system *system = &solver->system;
    const struct ode_solver_room *room = solver->room;
    double *point = system->point, last[MOST_LANES];
    copy(room->size, point, room->known);
    copy(room->size, slopes - room->size, slopes);
    for (size_t e = 0; e < room->size; e++)
        point[e] += room->lengths[e] * IMPLICIT.diagonal * slopes[e];
    bool done = false;
    for (int i = 0; i < MOST_NEWTON && !done; i++) {
        system->slope(system->context, slopes);
        for (size_t e = 0; e < room->size; e++)
            room->weights[e] =
                room->known[e] + room->lengths[e] * IMPLICIT.diagonal * slopes[e] - point[e];
        solve_newton(solver, false, room->weights, room->change);
        vector_axpy(room->size, 1, room->change, point);
        vector_fill(system->n_lanes, 0, last);
        measure(solver, room->change, last);
        done = true;
        for (size_t l = 0; l < system->n_lanes; l++)
            done &= last[l] < settled || isinf(last[l]) || isinf(errors[l]);
    }
    for (size_t l = 0; l < system->n_lanes; l++)
        errors[l] = last[l] < settled ? errors[l] : INFINITY;
    for (size_t e = 0; e < room->size; e++) /* f itself would magnify what error is left */
        if (room->lengths[e] != 0)
            slopes[e] = (point[e] - room->known[e]) / (room->lengths[e] * IMPLICIT.diagonal);
}

INLINE void try_stages(const struct ode_solver *solver, const struct tableau *tableau,
                       const double *lengths, double *record, double *errors)
{
    const struct ode_system *system = &solver->system;
    const struct ode_solver_room *room = solver->room;
    size_t size = room->size, last = tableau->n_stages - 1;
    double *point = system->point, weights[MOST_STAGES];
    set_start(solver);
    copy(room->point_size, point, record);
    if (tableau->diagonal) {
        system->slope(system->context, room->change);
        invert_newton(solver);
    }
    PRAGMA(GCC unroll 6)
    for (size_t i = 1; i <= last; i++) {
        combine(room, 0, i, tableau->a[i], 1, point);
        SIMD
        for (size_t e = 0; e < size; e++)
            point[e] += record[e];
        SIMD
        for (size_t l = 0; l < system->n_lanes; l++)
            point[size + l] = record[size + l] + tableau->c[i] * lengths[l];
        if (tableau->diagonal)
            solve_stage(solver, room->stages + i * size, errors);
        else
            system->slope(system->context, room->stages + i * size);
        copy(room->point_size, point, record + i * room->point_size);
    }
    for (size_t j = 0; j <= last; j++)
        weights[j] = (j < last ? tableau->a[last][j] : tableau->diagonal) - tableau->embedded[j];
    combine(room, 0, last + 1, weights, 1, room->weights);
    if (tableau->diagonal) /* the estimate is not itself stable */
        solve_newton(solver, false, room->weights, room->change);
    measure(solver, tableau->diagonal ? room->change : room->weights, errors);
}

/* The last two explicit stages are at one time, so they show the fastest rate in the system (Hairer
 * and Wanner 1996, IV.2). A step is stable up to 3.3 over that, and accurate up to about 0.5. */
static void watch_stiffness(struct ode_solver *solver, size_t l, const double *record)
{
    const double near_limit = 2;
    const struct ode_solver_room *room = solver->room;
    const double *point = record + 5 * room->point_size, *slope = room->stages + 5 * room->size;
    struct ode_lane *lane = &solver->lanes[l];
    double apart = 0, slopes_apart = 0, length = room->lengths[l];
    for (size_t e = l; e < room->size; e += solver->system.n_lanes) {
        apart += fabs(point[room->point_size + e] - point[e]);
        slopes_apart += fabs(slope[room->size + e] - slope[e]);
    }
    lane->n_stiff += length * slopes_apart > near_limit * apart;
    solver->is_stiff |=
        lane->n_stiff > STIFF_STEPS && lane->horizon - lane->time > STEPS_WORTH_SAVING * lane->step;
}

/* Take a lane's step or refuse it, and choose the next. `factor` would just meet the tolerance. */
static void settle(struct ode_solver *solver, const struct tableau *tableau, size_t l,
                   double factor, double *length)
{
    const double safety = 0.9, least_factor = 0.2, most_factor = 5;
    const struct ode_solver_room *room = solver->room;
    struct ode_lane *lane = &solver->lanes[l];
    double next = *length * MIN(MAX(safety * factor, least_factor), most_factor);
    bool taken = factor >= 1, lost = ++lane->n_tries > MOST_TRIES ||
                                     lane->time + next == lane->time ||
                                     !isfinite(solver->states[l] + solver->slopes[l]);
    bool arrived = taken && *length == lane->goal - lane->time;
    lost &= !arrived;
    lane->step = MIN(factor > most_factor ? MAX(next, lane->step) : next, lane->longest_step);
    lane->time = lost || arrived ? lane->goal : lane->time + (taken ? *length : 0);
    lane->n_tries = lane->time == lane->goal ? 0 : lane->n_tries;
    *length = taken ? *length : 0;
    for (size_t e = l; (taken || lost) && e < room->size; e += solver->system.n_lanes) {
        solver->states[e] = lost ? NAN : solver->system.point[e];
        solver->slopes[e] = room->stages[(tableau->n_stages - 1) * room->size + e];
    }
}

static double *new_record(struct ode_solver *solver)
{
    struct ode_solver_room *room = solver->room;
    if (solver->n_steps == room->capacity) {
        room->capacity = 2 * room->capacity + 16;
        room->records = arena_resize(solver->arena, room->records,
                                     room->capacity * room->record_size, sizeof(double));
    }
    return room->records + solver->n_steps * room->record_size;
}

/* Returns whether a lane arrived. What is left to a goal is split evenly. */
static bool step(struct ode_solver *solver)
{
    const struct tableau *tableau = solver->is_stiff ? &IMPLICIT : &EXPLICIT;
    size_t n_lanes = solver->system.n_lanes;
    double *record = new_record(solver), *lengths = record + MOST_STAGES * solver->room->point_size,
           errors[MOST_LANES];
    lengths[n_lanes] = solver->is_stiff;
    for (size_t l = 0; l < n_lanes; l++) {
        double left = solver->lanes[l].goal - solver->lanes[l].time, step = solver->lanes[l].step;
        lengths[l] = left <= step ? left : MIN(step, left / ceil(left / step));
        errors[l] = 0;
    }
    spread_lengths(solver, lengths);
    set_allowed(solver);
    if (solver->is_stiff)
        try_stages(solver, &IMPLICIT, lengths, record, errors);
    else
        try_stages(solver, &EXPLICIT, lengths, record, errors);
    double factors[MOST_LANES];
    SIMD
    for (size_t l = 0; l < n_lanes; l++)
        factors[l] = exp(-log(MIN(errors[l], DBL_MAX) + DBL_MIN) / tableau->order);
    bool moved = false, arrived = false;
    for (size_t l = 0; l < n_lanes; l++) {
        if (solver->lanes[l].time == solver->lanes[l].goal)
            continue;
        if (tableau == &EXPLICIT && errors[l] <= 1)
            watch_stiffness(solver, l, record);
        settle(solver, tableau, l, factors[l], &lengths[l]);
        moved |= lengths[l] != 0;
        arrived |= solver->lanes[l].time == solver->lanes[l].goal;
    }
    solver->n_steps += moved;
    return arrived;
}

void ode_solver_advance(struct ode_solver *solver)
{
    while (!step(solver))
        ;
}

/* Sandu (2006): the stages in reverse, each with the transpose of its own Jacobian. */
INLINE void pull_back_stages(const struct ode_solver *solver, const struct tableau *tableau,
                             const double *record, double *partials)
{
    const struct ode_system *system = &solver->system;
    const struct ode_solver_room *room = solver->room;
    size_t size = room->size, last = tableau->n_stages - 1;
    copy(size, partials, room->stages + last * size);
    PRAGMA(GCC unroll 7)
    for (size_t back = !tableau->diagonal; back <= last; back++) {
        size_t i = last - back;
        bool is_implicit = tableau->diagonal && i;
        double *own = room->stages + i * size, *weights = room->weights;
        copy(room->point_size, record + i * room->point_size, system->point);
        system->slope(system->context, room->change);
        combine(room, i + 1, last + 1, &tableau->a[0][i], MOST_STAGES, weights);
        if (is_implicit) {
            for (size_t e = 0; i == last && e < size; e++)
                weights[e] = room->lengths[e] * tableau->diagonal * partials[e];
            invert_newton(solver);
            solve_newton(solver, true, weights, room->known);
        }
        system->pull_back(system->context, is_implicit ? room->known : weights, true, own);
        SIMD
        for (size_t e = 0; e < size; e++)
            partials[e] += own[e];
        if (i == last)
            copy(size, partials, own);
    }
}

void ode_solver_pull_back(struct ode_solver *solver, size_t step, double *partials)
{
    const struct ode_solver_room *room = solver->room;
    const double *record = room->records + step * room->record_size,
                 *lengths = record + MOST_STAGES * room->point_size;
    spread_lengths(solver, lengths);
    if (lengths[solver->system.n_lanes] != 0)
        pull_back_stages(solver, &IMPLICIT, record, partials);
    else
        pull_back_stages(solver, &EXPLICIT, record, partials);
}
