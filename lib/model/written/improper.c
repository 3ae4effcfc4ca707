/* Whether a posterior with improper priors has finite mass. This follows each such parameter out to
 * either side, with the others at their best, and estimates the mass out there as Laplace would. */
#include "model/written/pilot.h"
#include "num/vector.h"

enum { N_STEPS = 6, MOST_WALKED = 2 }; /* elements of one parameter */

static const double NEGLIGIBLE = 30; /* a fall in log mass */

static bool is_bounded(const struct part *part)
{
    return part->stage.has & (1U << RESULT_FLOOR | 1U << RESULT_CEILING);
}

static double log_volume(const struct pilot *pilot)
{
    double sum = 0;
    for (size_t i = 0; i < pilot->n_leading; i++)
        sum += i == pilot->held ? 0 : log(pilot->map.unit[i]);
    return sum;
}

/* Steps double on a log scale, and otherwise grow tenfold and count as that much more mass. */
static bool falls_away(struct pilot *pilot, const struct part *part, size_t i, int side)
{
    struct arena *scratch = arena_new();
    size_t d = pilot->dimension;
    struct affine home = pilot->map;
    pilot->map =
        (struct affine){COPY(scratch, double, home.origin, d), COPY(scratch, double, home.unit, d)};
    pilot->held = i;
    bool logarithmic = is_bounded(part) && i < pilot->n_leading;
    double growth = logarithmic ? 2 : 10, distance = logarithmic ? 0.75 : 3 * home.unit[i];
    double most = pilot_density(pilot) + log_volume(pilot), mass = most, fall = 0;
    double *last = NEW(scratch, double, d);
    for (int step = 0; step < N_STEPS && mass > most - NEGLIGIBLE; step++, distance *= growth) {
        pilot->map.origin[i] = home.origin[i] + side * distance;
        double unmoved = pilot_density(pilot);
        vector_copy(d, pilot->map.origin, last);
        for (size_t k = 0; k < d; k++) /* a ridge may go straight on */
            pilot->map.origin[k] += k == i ? 0 : (growth - 1) * (last[k] - home.origin[k]);
        if (!(pilot_density(pilot) > unmoved))
            vector_copy(d, last, pilot->map.origin);
        double next = pilot_climb(pilot) + log_volume(pilot) + (logarithmic ? 0 : step * M_LN10);
        fall = mass - next;
        mass = next;
        most = fmax(most, mass);
    }
    pilot->map = home;
    pilot->held = NO_SLOT;
    arena_free(scratch);
    return fall > 0.7;
}

/* Move all elements far out at once, and give one that is not pulled back, or NO_SLOT. */
static size_t stray_element(struct pilot *pilot, const struct part *part, int side)
{
    const double far = is_bounded(part) ? 20 : 1e3;
    size_t n = part->stage.count, first = part->first_coordinate;
    const double *u = pilot->workspace->slots + part->stage.slots[RESULT_FREE];
    struct arena *scratch = arena_new();
    pilot_density(pilot);
    double *scales = COPY(scratch, double, u, n);
    vector_fill(n, 1, pilot->x + first);
    pilot_density(pilot);
    for (size_t j = 0; j < n; j++)
        pilot->x[first + j] = side * far / (is_bounded(part) ? u[j] - scales[j] : 1);
    size_t stray = NO_SLOT;
    bool finite = isfinite(pilot_density(pilot));
    for (size_t j = 0; finite && j < n; j++)
        if (!(pilot->gradient[first + j] * pilot->x[first + j] < -1.01))
            stray = j;
    vector_fill(n, 0, pilot->x + first);
    arena_free(scratch);
    return stray;
}

/* A search that has run off to where the density is level finds it level just beside, too. */
static bool has_run_off(const struct pilot *pilot, const struct part *part)
{
    size_t i = part->first_coordinate;
    return is_bounded(part) && i < pilot->n_leading && pilot->map.unit[i] > NEGLIGIBLE / 3;
}

bool pilot_check_proper(struct pilot *pilot, struct status *status)
{
    const struct written *written = pilot->written;
    for (const struct part *part = written->parts; part < written->parts + written->n_parts;
         part++) {
        bool proper = !part->improper || !has_run_off(pilot, part);
        for (int side = -1; part->improper && side <= 1; side += 2) {
            proper =
                proper && (part->stage.count == 1 || stray_element(pilot, part, side) == NO_SLOT);
            for (size_t j = 0; j < MIN(part->stage.count, MOST_WALKED); j++)
                proper = proper && falls_away(pilot, part, part->first_coordinate + j, side);
        }
        if (!proper)
            return FAIL_AT(part->clause->statement, status,
                           "the posterior is improper: neither this prior nor the data confine %s\n"
                           "give it a proper prior",
                           part->block->symbol->name);
    }
    return true;
}
