#include "bdascore/score.h"

#include "num/sort.h"
#include "num/special.h"
#include "num/vector.h"

/* Keeps a product such as 0.3 * 10, which is whole but for rounding, from being rounded up. */
static double ceiling(double x)
{
    return ceil(x * (1 - 1e-13));
}

/* A running mean and sum of squared deviations (Welford 1962). */
struct tally {
    double count, mean, squares, infinite;
};

static void tally_add(struct tally *tally, double x)
{
    if (isinf(x)) {
        tally->infinite += x;
    } else if (!isnan(x)) {
        double gap = x - tally->mean;
        tally->mean += gap / ++tally->count;
        tally->squares += gap * (x - tally->mean);
    }
}

static void tally_merge(struct tally *tally, const struct tally *other)
{
    double gap = other->mean - tally->mean, share = other->count / (tally->count + other->count);
    tally->squares += other->squares + gap * gap * share * tally->count;
    tally->mean += gap * share;
    tally->count += other->count;
}

static struct score tally_score(const struct tally *tally)
{
    if (tally->infinite != 0 || tally->count == 0)
        return (struct score){tally->infinite != 0 ? tally->infinite : NAN, NAN};
    return (struct score){tally->mean, sqrt(tally->squares / (tally->count - 1) / tally->count)};
}

struct score score_mean(size_t n, const double *terms)
{
    if (n > 1 && vector_finite(n, terms))
        return (struct score){vector_mean(n, terms), sqrt(vector_variance(n, terms) / (double)n)};
    struct tally tally = {0};
    for (size_t i = 0; i < n; i++)
        tally_add(&tally, terms[i]);
    return tally_score(&tally);
}

struct score score_root_mean(size_t n, const double *squares)
{
    struct score mean = score_mean(n, squares);
    double root = sqrt(mean.value);
    return (struct score){root, root > 0 ? mean.error / (2 * root) : mean.error};
}

double crps_normal(double mean, double sd, double y)
{
    double z = (y - mean) / sd;
    return sd * (z * erf(z * M_SQRT1_2) + 2 * exp(-z * z / 2 - LOG_SQRT_2PI) - M_2_SQRTPI / 2);
}

/* Twice the quantile loss, integrated over the levels at which each draw is the quantile. */
double crps_sorted(size_t n, const double *sorted, const uint32_t *order, const double *weights,
                   double y)
{
    double sum = 0, below = 0;
    for (size_t i = 0; i < n; i++) {
        double weight = weights[order[i]];
        sum += weight * (sorted[i] - y) * ((y < sorted[i] ? 1 : 0) - below - weight / 2);
        below += weight;
    }
    return 2 * sum;
}

static double *row_of(const struct classes *classes, size_t row)
{
    return classes->log_p + row * classes->n_classes;
}

static double highest(const struct classes *classes, size_t row)
{
    double top = -INFINITY;
    for (size_t k = 0; k < classes->n_classes; k++)
        top = MAX(top, row_of(classes, row)[k]);
    return top;
}

double classes_brier(const struct classes *classes, size_t row)
{
    double sum = 0;
    for (size_t k = classes->n_classes == 2; k < classes->n_classes; k++) {
        double miss = exp(row_of(classes, row)[k]) - ((int)k == classes->outcomes[row]);
        sum += miss * miss;
    }
    return sum;
}

double classes_hit(const struct classes *classes, size_t row)
{
    const double *log_p = row_of(classes, row);
    double top = highest(classes, row);
    int n_tied = 0; /* counted in integers, which takes no branch to mispredict */
    for (size_t k = 0; k < classes->n_classes; k++)
        n_tied += log_p[k] == top;
    return (double)(log_p[classes->outcomes[row]] == top) / n_tied;
}

/* What a row adds to its bin, whose position is returned. */
static size_t bin_of(const struct classes *classes, size_t row, size_t n_bins,
                     struct reliability_bin *part)
{
    bool binary = classes->n_classes == 2;
    part->predicted = exp(binary ? row_of(classes, row)[1] : highest(classes, row));
    part->observed = binary ? classes->outcomes[row] : classes_hit(classes, row);
    double place = ceiling(part->predicted * (double)n_bins);
    return place > 1 ? MIN((size_t)place, n_bins) - 1 : 0;
}

/* Given the sign of each bin's gap, the error is a mean over rows, which gives its own error. */
struct score classes_calibration(const struct classes *classes, size_t n_bins,
                                 struct reliability_bin *bins)
{
    struct arena *scratch = arena_new();
    struct tally *gaps = NEW(scratch, struct tally, n_bins), all = {0};
    for (size_t b = 0; b < n_bins; b++)
        bins[b] = (struct reliability_bin){0};
    for (size_t row = 0; row < classes->n_rows; row++) {
        if (classes->outcomes[row] < 0)
            continue;
        struct reliability_bin part;
        size_t b = bin_of(classes, row, n_bins, &part);
        bins[b].count++;
        bins[b].predicted += part.predicted;
        bins[b].observed += part.observed;
        tally_add(&gaps[b], part.observed - part.predicted);
    }
    for (size_t b = 0; b < n_bins; b++) {
        bins[b].predicted /= (double)bins[b].count;
        bins[b].observed /= (double)bins[b].count;
        gaps[b].mean = fabs(gaps[b].mean);
        if (bins[b].count)
            tally_merge(&all, &gaps[b]);
    }
    arena_free(scratch);
    return tally_score(&all);
}

/* Derivatives of the summed log score in the inverse temperature, in which it is concave. */
struct slopes {
    double sum, squares, information;
};

static struct slopes slopes_at(const struct classes *classes, double inverse)
{
    struct slopes slopes = {0};
    for (size_t row = 0; row < classes->n_rows; row++) {
        if (classes->outcomes[row] < 0)
            continue;
        const double *log_p = row_of(classes, row);
        double top = highest(classes, row), mass = 0, first = 0, second = 0;
        for (size_t k = 0; k < classes->n_classes; k++) {
            double gap = log_p[k] - top, weight = exp(inverse * gap);
            mass += weight;
            first += weight > 0 ? weight * gap : 0;
            second += weight > 0 ? weight * gap * gap : 0;
        }
        double mean = first / mass, slope = log_p[classes->outcomes[row]] - top - mean;
        slopes.sum += slope;
        slopes.squares += slope * slope;
        slopes.information += second / mass - mean * mean;
    }
    return slopes;
}

/* Newton's method within a bracket. The error is the sandwich estimate. */
struct score classes_temperature(const struct classes *classes)
{
    double low = 1.0 / MOST_TEMPERATURE, high = MOST_TEMPERATURE, inverse = 1;
    if (!(slopes_at(classes, low).sum > 0 && slopes_at(classes, high).sum < 0))
        return (struct score){NAN, NAN};
    for (;;) {
        struct slopes slopes = slopes_at(classes, inverse);
        double step = slopes.sum / slopes.information;
        *(slopes.sum > 0 ? &low : &high) = inverse;
        if (fmin(fabs(step), high - low) < 1e-12 * inverse)
            return (struct score){1 / inverse,
                                  sqrt(slopes.squares) / slopes.information / inverse / inverse};
        inverse = low < inverse + step && inverse + step < high ? inverse + step : sqrt(low * high);
    }
}

void classes_temper(struct classes *classes, double temperature)
{
    for (size_t row = 0; row < classes->n_rows; row++) {
        double *log_p = row_of(classes, row), top = highest(classes, row);
        for (size_t k = 0; k < classes->n_classes; k++)
            log_p[k] = (log_p[k] - top) / temperature;
        double total = log_sum_exp(classes->n_classes, log_p);
        for (size_t k = 0; k < classes->n_classes; k++)
            log_p[k] -= total;
    }
}

double conformal_threshold(size_t n, double *scores, double level)
{
    size_t rank = (size_t)ceiling(level * ((double)n + 1));
    if (rank > n)
        return NAN;
    sort_doubles(n, scores);
    return scores[rank - 1];
}
