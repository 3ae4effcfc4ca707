#include "model/regression/gp-size.h"

enum { MOST_RESIZES = 4, FINEST = 150 /* length scales in the range of x */ };

/* A basis must serve length scales this far from the most probable one, and is made for half as far
 * again. Long ones are the less well known. */
static const double BELOW = 1.7, ABOVE = 2.5, SPARE = 1.5;

/* Give each basis the shortest length scale that its rows could show, and say whether any changed.
 */
static bool refine(const struct regression *regression)
{
    bool refined = false;
    for (size_t i = 0; i < regression->n_gps; i++) {
        struct gp_term *basis = regression->gps[i].basis;
        double shortest = basis->range / (double)MIN(regression->design->n_rows / 2, FINEST);
        if (basis->sized_by_user || shortest > basis->shortest / 1.5)
            continue;
        design_resize_gp(regression->design, basis, shortest, shortest);
        refined = true;
    }
    return refined;
}

/* Stretch the bases that `regression` had to cover the length scales of `fitted`, and say whether
 * any changed. With `always`, those that need no stretching are put back as they were. */
static bool cover(const struct regression *regression, const struct regression *fitted, bool always)
{
    bool resized = false;
    for (size_t i = 0; i < regression->n_gps; i++) {
        const struct gp_use *gp = &regression->gps[i];
        double mode = fitted->start[fitted->gps[i].lengthscale];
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

struct regression *size_gps(struct regression *regression, assembler *assemble,
                            const struct assembly *assembly, struct status *status)
{
    bool quiet = status->quiet;
    status->quiet = true; /* the notes would be the same again */

    /* A basis that is far too coarse takes the wiggles for noise, and its fit does not show that.
     */
    bool probed = refine(regression);
    struct regression *fine = probed ? assemble(assembly, &(struct status){.quiet = true}) : NULL;
    const struct regression *best =
        fine && fine->log_mass > regression->log_mass + 1 ? fine : regression;
    for (int i = 0; i < MOST_RESIZES && best && cover(regression, best, probed && !i); i++)
        best = regression = assemble(assembly, status);
    status->quiet = quiet;
    return regression;
}
