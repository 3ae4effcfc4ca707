#include "model/regression/resolution.h"

#include "model/regression/pattern.h"
#include "num/vector.h"

enum { MOST_RESIZES = 4, FINEST = 150 /* length scales in the range of x */ };

/* A basis must serve length scales this far from the most probable one, and is made for half as far
 * again. Long ones are the less well known. */
static const double BELOW = 1.7, ABOVE = 2.5, SPARE = 1.5;

/* A finer basis must raise the log of the posterior's mass by this much. But a spline that uses all
 * its freedom is biased though it has as much mass, so it gives way unless the finer one has far
 * less. */
static const double LEAST_GAIN = 1, MOST_LOSS = 5;

/* A process gets the shortest length scale that its rows could show. */
static bool refine_gp(const struct regression *regression, const struct gp_use *gp)
{
    struct gp_term *basis = gp->basis;
    double shortest = basis->range / (double)MIN(regression->design->n_rows / 2, FINEST);
    if (basis->sized_by_user || shortest > basis->shortest / SPARE ||
        !leaves_pattern(regression, gp->operand, basis->x, basis->by))
        return false;
    design_resize_gp(regression->design, basis, shortest, shortest);
    return true;
}

/* Whether the fit uses most of a spline's degrees of freedom, and so hides a pattern that is left.
 * At the mode of its sd, they are the sum of its coefficients' squared z (MacKay 1992). */
static bool fills_its_basis(const struct regression *regression, const struct smooth_use *smooth)
{
    const double most_used = 0.85;
    const struct graph *graph = &regression->graph;
    const struct term *term = &graph->terms[smooth->term];
    double used = 0;
    for (const struct entry *entry = graph->precision.items;
         entry < graph->precision.items + graph->precision.count; entry++)
        if (entry->slot - term->first_slot < term->n_slots)
            used += entry->weight *
                    pow(graph->start[entry->row] /
                            graph->start[term->first_hyper + entry->slot - term->first_slot],
                        2);
    return used > most_used * (double)term->width;
}

static bool refine_smooth(const struct regression *regression, const struct smooth_use *smooth)
{
    struct smooth *basis = smooth->basis;
    if (basis->sized_by_user || !(fills_its_basis(regression, smooth) ||
                                  leaves_pattern(regression, smooth->operand, basis->x, basis->by)))
        return false;
    design_refine_smooth(regression->design, basis);
    return basis->size > smooth->size;
}

/* A basis that is too coarse takes wiggles for noise, which only the residuals show. Returns
 * whether any basis changed. */
static bool refine(const struct regression *regression)
{
    bool refined = false;
    for (size_t i = 0; i < regression->n_gps; i++)
        refined |= refine_gp(regression, &regression->gps[i]);
    for (size_t i = 0; i < regression->n_smooths; i++)
        refined |= refine_smooth(regression, &regression->smooths[i]);
    return refined;
}

static bool improves(const struct regression *finer, const struct regression *best)
{
    double gain = finer->plan.log_mass - best->plan.log_mass;
    for (size_t i = 0; i < best->n_smooths; i++)
        if (gain > -MOST_LOSS && fills_its_basis(best, &best->smooths[i]))
            return true;
    return gain > LEAST_GAIN;
}

/* Give the splines the sizes that they had in a fit. */
static void restore_smooths(const struct regression *fitted)
{
    for (size_t i = 0; i < fitted->n_smooths; i++) {
        const struct smooth_use *smooth = &fitted->smooths[i];
        design_resize_smooth(fitted->design, smooth->basis, smooth->size);
    }
}

/* Stretch the bases that `regression` had to cover the length scales of `fitted`, and say whether
 * any changed. With `always`, those that need no stretching are put back as they were. */
static bool cover(const struct regression *regression, const struct regression *fitted, bool always)
{
    bool resized = false;
    for (size_t i = 0; i < regression->n_gps; i++) {
        const struct gp_use *gp = &regression->gps[i];
        double mode = fitted->graph.start[fitted->gps[i].lengthscale];
        bool too_coarse = BELOW * gp->served.lower > mode;
        bool too_narrow = ABOVE * mode > gp->served.upper;
        if (gp->basis->sized_by_user || !(always || too_coarse || too_narrow))
            continue;
        /* The size grows with the ratio of the ends, so the other end follows some way. */
        struct interval wanted = gp->served;
        if (too_coarse || too_narrow)
            wanted = (struct interval){mode / (too_coarse ? SPARE * BELOW : 2 * ABOVE),
                                       mode * SPARE * ABOVE};
        design_resize_gp(regression->design, gp->basis, wanted.lower, wanted.upper);
        resized |= always || gp->basis->shortest != gp->served.lower ||
                   gp->basis->longest != gp->served.upper;
    }
    return resized;
}

/* A spline that still gained at its largest may need more than it can have. */
static void note_limits(const struct regression *first, const struct regression *last,
                        const struct status *status)
{
    for (size_t i = 0; i < last->n_smooths; i++) {
        const struct smooth_use *smooth = &last->smooths[i];
        if (smooth->size > first->smooths[i].size &&
            leaves_pattern(last, smooth->operand, smooth->basis->x, smooth->basis->by))
            note(status,
                 "%s leaves a pattern in the residuals, even with %zu knots\n"
                 "add terms for what repeats or jumps, or use rw()",
                 smooth->basis->name, smooth->size);
    }
}

struct regression *size_bases(struct regression *regression, assembler *assemble,
                              const struct assembly *assembly, struct status *status)
{
    struct regression *best = regression, *last = regression;
    for (int i = 0; i < MOST_RESIZES && refine(last); i++) {
        last = assemble(assembly, &(struct status){.quiet = true});
        if (!last)
            break;
        best = improves(last, best) ? last : best;
    }
    if (best == last)
        note_limits(regression, best, status);

    bool quiet = status->quiet, probed = last != regression;
    status->quiet = true; /* the notes would be the same again */
    restore_smooths(best);
    bool stale = cover(regression, best, probed) || best != last;
    for (int i = 0; best && stale; i++) {
        best = assemble(assembly, status);
        stale = best && i + 1 < MOST_RESIZES && cover(best, best, false);
    }
    status->quiet = quiet;
    return best;
}

void review_bases(const struct model *model, size_t variable, double q5, double q95,
                  const struct status *status)
{
    const struct regression *regression = (const struct regression *)model;
    for (size_t i = 0; i < regression->n_gps; i++) {
        const struct gp_term *basis = regression->gps[i].basis;
        if (regression->gps[i].lengthscale != regression->graph.shown[variable])
            continue;
        if (q5 < basis->shortest)
            note(status,
                 "%s falls to %.3g, but its basis serves only down to %.3g\ngive gp() a larger k",
                 model->variables.items[variable], q5, basis->shortest);
        if (q95 > basis->longest)
            note(status,
                 "%s rises to %.3g, but its basis serves only up to %.3g\ngive gp() a larger c and "
                 "k",
                 model->variables.items[variable], q95, basis->longest);
    }
}
