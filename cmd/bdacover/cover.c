#include "bdacover/parts.h"

#include "calc/written.h"
#include "dist/entry.h"

#include <string.h>

enum { MOST_PAIRED_TRIALS = 300 };

static const struct family {
    const char *names[METHOD_CENTRAL]; /* by kind */
    const char *usual, *others;
} families[] = {
    [COVER_BINOMIAL] = {{"wald", "wilson", "agresti-coull", "clopper-pearson", "mid-p"},
                        "wald,wilson,agresti-coull,clopper-pearson,mid-p,jeffreys,uniform",
                        ",beta(A,B),hpd-PRIOR,pinned-PRIOR"},
    [COVER_POISSON] = {{"wald", "score", NULL, "garwood", "mid-p"},
                       "wald,score,garwood,mid-p,jeffreys,uniform",
                       ",gamma(SHAPE,RATE),hpd-PRIOR,pinned-PRIOR"},
    [COVER_DIFFERENCE] = {{"wald", "newcombe", "agresti-caffo"},
                          "wald,newcombe,agresti-caffo,jeffreys",
                          ""},
};

struct interval study_space(const struct coverage_study *study)
{
    const double rounding = 1e-16; /* 1 - 0.9 is below 0.1 */
    if (study->model != COVER_DIFFERENCE)
        return (struct interval){0, study->model == COVER_POISSON ? INFINITY : 1};
    return isnan(study->baseline)
               ? (struct interval){-1, 1}
               : (struct interval){-study->baseline, 1 - study->baseline + rounding};
}

bool study_check(const struct coverage_study *study, const struct interval *range,
                 struct status *status)
{
    const double highest = 1 - 1e-12;
    double lowest = study->side == SIDE_BOTH ? 0.001 : 0.5;
    struct interval none = {0, 0};
    if (!(study->level > lowest && study->level <= highest))
        return MISUSE(status,
                      "the level must be above %g and at most %.12g, not %.15g\n"
                      "for 95%%, write --level 0.95",
                      lowest, highest, study->level);
    if (study->model != COVER_DIFFERENCE)
        return counter_check(study_counter(study), range ? *range : none, MOST_COUNTS, status);
    if (study->baseline < 0 || study->baseline > 1)
        return MISUSE(status, "the baseline must be from 0 to 1, not %g", study->baseline);
    if (range && fmax(study->n, study->n2) > MOST_PAIRED_TRIALS)
        return MISUSE(status, "the coverage of a difference is limited to %d trials in each group",
                      MOST_PAIRED_TRIALS);
    return counter_check(study_counter(study), none, MOST_COUNTS, status) &&
           counter_check((struct counter){true, study->n2}, none, MOST_COUNTS, status);
}

double study_cost(const struct coverage_study *study, struct interval range)
{
    const double for_each_pair = 300;
    return study->model == COVER_DIFFERENCE ? for_each_pair * study->n * study->n2
                                            : counter_window(study_counter(study), range).count;
}

double study_tail(const struct coverage_study *study)
{
    return (1 - study->level) / (study->side == SIDE_BOTH ? 2 : 1);
}

double study_z(const struct coverage_study *study)
{
    return dist_quantile(&dist_normal, log(study_tail(study)), (double[]){0, 1}, TAIL_UPPER);
}

const char *cover_usual_methods(enum cover_model model)
{
    return families[model].usual;
}

static bool refuse_method(struct arena *arena, const struct family *family, const char *name,
                          struct status *status)
{
    struct suggestion suggestion = {.wanted = name};
    struct strings usual = text_split(arena, family->usual, ',');
    for (size_t i = 0; i < usual.count; i++)
        suggestion_offer(&suggestion, usual.items[i]);
    return MISUSE(status, "the method '%s' is not one of %s%s%s", name, family->usual,
                  family->others, suggestion_text(&suggestion));
}

bool cover_method(struct arena *arena, const struct coverage_study *study, const char *name,
                  struct method *method, struct status *status)
{
    const struct family *family = &families[study->model];
    *method = (struct method){.name = name};
    for (; method->kind < METHOD_CENTRAL; method->kind++)
        if (family->names[method->kind] && text_equal(name, family->names[method->kind]))
            return true;

    method->kind = text_starts(name, "hpd-")      ? METHOD_HPD
                   : text_starts(name, "pinned-") ? METHOD_PINNED
                                                  : METHOD_CENTRAL;
    const char *prior = method->kind == METHOD_CENTRAL ? name : strchr(name, '-') + 1;
    const struct dist *law = study->model == COVER_POISSON ? &dist_gamma : &dist_beta;
    if (study->model == COVER_DIFFERENCE ? !text_equal(name, "jeffreys")
                                         : !written_is_prior(prior, law))
        return refuse_method(arena, family, name, status);
    if (method->kind == METHOD_HPD && study->side != SIDE_BOTH)
        return MISUSE(status, "%s has two sides\nfor one, use %s", name, prior);
    return written_prior(arena, prior, law, method->prior, status);
}

bool method_is_symmetric(const struct coverage_study *study, const struct method *method)
{
    return study->model != COVER_POISSON && study->side == SIDE_BOTH &&
           method->prior[0] == method->prior[1];
}

struct interval cover_interval(const struct coverage_study *study, const struct method *method,
                               const double *counts)
{
    if (study->model == COVER_DIFFERENCE)
        return difference_interval(study, method, counts);
    struct interval limits;
    single_limits(study, method, (struct window){(size_t)counts[0], 1}, &limits);
    return limits;
}

struct coverage *cover_at(struct arena *arena, const struct coverage_study *study,
                          const struct method *method, struct points points)
{
    struct coverage *out = NEW(arena, struct coverage, points.count);
    struct arena *scratch = arena_new();
    (study->model == COVER_DIFFERENCE ? difference_at : single_at)(scratch, study, method, points,
                                                                   out);
    arena_free(scratch);
    return out;
}

static struct cover_summary summarise_points(size_t count, const struct coverage *at)
{
    struct cover_summary summary = {.min_coverage = INFINITY};
    for (size_t i = 0; i < count; i++) {
        summary.mean_coverage += at[i].coverage / count;
        summary.mean_width += at[i].width / count;
        if (at[i].coverage < summary.min_coverage - SAME_COVERAGE) {
            summary.min_coverage = at[i].coverage;
            summary.min_at = at[i].theta;
            summary.min_baseline = at[i].baseline;
        }
    }
    return summary;
}

struct cover_summary cover_summarise(const struct coverage_study *study,
                                     const struct method *method, const struct region *region)
{
    struct arena *arena = arena_new();
    struct cover_summary summary;
    if (region->points.count)
        summary =
            summarise_points(region->points.count, cover_at(arena, study, method, region->points));
    else if (study->model == COVER_DIFFERENCE)
        summary = difference_over(arena, study, method, region->range);
    else
        summary = single_over(arena, study, method, region->range);
    arena_free(arena);
    return summary;
}
