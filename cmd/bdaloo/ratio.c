/* A row can lie so far out that no draw of the fit without it gives it any density to speak of. Its
 * predictive density is still the evidence with the row over that without it, and bridge sampling
 * finds each of those from draws that suit it. Both fits have the same priors, so that even an
 * improper one cancels. */
#include "base/hash.h"
#include "bdaloo/heldout.h"
#include "infer/smc/bridge.h"

enum { MOST_RATIOS = 10 }; /* for one fit; each costs another */

static struct bridge evidence_of(const struct training *training)
{
    const struct refit *fit = &training->fit;
    return bridge_estimate(&training->model->target, fit->n_chains, fit->n_draws, fit->points,
                           hash_text(training->key, "bridge"), training->threads);
}

/* Of the rows of the fit together with some more, whose Jacobians it includes. */
static struct bridge evidence_with(const struct training *without, size_t count, const size_t *rows)
{
    const struct observations *seen = &without->fitted->model->observations;
    struct arena *scratch = arena_new();
    struct training with = {without->fitted, hash_integer(without->key, *rows), without->threads,
                            .like = &without->stored_fit};
    bool *held = COPY(scratch, bool, without->held, seen->n_rows);
    for (size_t i = 0; i < count; i++)
        held[rows[i]] = false;
    struct bridge found = {NAN, NAN};
    if (training_fit(scratch, &with, held, &(struct status){.quiet = true}) && with.fit.points)
        found = evidence_of(&with);
    for (size_t i = 0; i < count; i++)
        found.log_mass += fitted_draws_log_jacobian(seen, rows[i]);
    stored_fit_close(&with.stored_fit);
    arena_free(scratch);
    return found;
}

/* The first row of the roughest unit that has not been tried; or n_rows. */
static size_t find_roughest(const struct heldout *heldout, const bool *tried, double least)
{
    size_t worst = heldout->n_rows;
    for (size_t i = 0; i < heldout->n_rows; i++)
        if (!tried[i] && heldout->mcse[i] > least)
            least = heldout->mcse[worst = i];
    return worst;
}

void heldout_mend(const struct training *training, const struct heldout *heldout)
{
    struct arena *scratch = arena_new();
    size_t n = heldout->n_rows;
    bool *tried = NEW(scratch, bool, n);
    bool wanted = training->fit.points && find_roughest(heldout, tried, HELDOUT_ROUGH) < n;
    struct bridge rest = wanted ? evidence_of(training) : (struct bridge){NAN, NAN};
    for (size_t turn = 0; turn < MOST_RATIOS && isfinite(rest.log_mass); turn++) {
        size_t i = find_roughest(heldout, tried, fmax(HELDOUT_ROUGH, 2 * rest.error));
        if (i == n)
            break;
        tried[i] = true;
        struct bridge whole =
            evidence_with(training, heldout_unit_length(heldout, i), heldout->rows + i);
        double error = hypot(whole.error, rest.error);
        if (isfinite(whole.log_mass) && error < heldout->mcse[i]) {
            heldout->elpd[i] = whole.log_mass - rest.log_mass;
            heldout->mcse[i] = error;
        }
    }
    arena_free(scratch);
}
