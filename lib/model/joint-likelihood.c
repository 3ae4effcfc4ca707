/* From a model's responses to one likelihood. */
#include "model/responses.h"

#include "base/hash.h"
#include "num/vector.h"

struct joining {
    struct arena *arena;
    size_t count;
    struct modelled *responses;
    struct observations *seen; /* of each */
    struct joint *joint;
    size_t *places; /* of each among the joint's parts */
    struct status *status;
};

enum { UNPLACED = -1, PLACING = -2 };

static bool check_part(const struct modelled *response, size_t n_shown, struct status *status)
{
    const struct likelihood *own = &response->part.likelihood;
    const struct node *left = response->formulas->items->left;
    enum response kind = own->family->response;
    if (text_equal(own->family->name, "asym_laplace"))
        return FAIL_AT(left, status,
                       "asym_laplace cannot stand beside mi(), me() or other responses");
    if (n_shown > 1 &&
        (kind == RESPONSE_CATEGORY || kind == RESPONSE_COUNTS || kind == RESPONSE_SHARES))
        return FAIL_AT(left, status, "the %s family must have the only response",
                       own->family->name);
    if (!response->design.responses->is_imputed)
        return true;
    if (kind > RESPONSE_UNIT || own->n_knots || family_has_extra_zeros(own->family) ||
        own->censoring || own->lower || own->upper)
        return FAIL_AT(left, status,
                       "mi() needs a continuous family, without cens() or trunc()\n"
                       "give each response its own, as in -f bernoulli,gaussian");
    return !response->design.responses->is_noisy || text_equal(own->family->name, "gaussian") ||
           FAIL_AT(left, status, "mi() takes known errors only under the gaussian family");
}

static void number_operands(struct joining *j, size_t n_shown)
{
    struct joint *joint = j->joint;
    for (struct modelled *r = j->responses; r < j->responses + j->count; r++) {
        struct joint_part *part = &r->part;
        part->first_mean = joint->n_operands;
        joint->n_operands += likelihood_parameter_size(&part->likelihood, 0);
        if (part->is_hidden)
            continue;
        part->first_column = joint->n_columns;
        part->first_mean_column = joint->n_means;
        joint->n_links = joint->n_operands;
        joint->n_columns += likelihood_n_columns(&part->likelihood);
        joint->n_means +=
            (n_shown > 1 ? likelihood_n_columns : likelihood_n_means)(&part->likelihood);
    }
    for (struct modelled *r = j->responses; r < j->responses + j->count; r++) {
        const struct observed *observed = r->design.responses;
        struct joint_part *part = &r->part;
        part->first_other = joint->n_operands;
        joint->n_operands += likelihood_n_operands(&part->likelihood) -
                             likelihood_parameter_size(&part->likelihood, 0);
        if (!observed->is_imputed)
            continue;
        double *unknown = NEW(j->arena, double, r->design.n_rows);
        part->stand_ins = NEW(j->arena, double, r->design.n_rows);
        vector_fill(r->design.n_rows, NAN, unknown);
        part->values = observed->outcomes->values ? observed->outcomes->values : unknown;
        part->is_noisy = observed->is_noisy;
        part->scores = joint->n_operands++;
    }
}

static bool place(struct joining *j, size_t number);

static bool add_product(struct joining *j, size_t operand, const struct predictor *predictor,
                        size_t c)
{
    const struct regressor *column = &predictor->columns[c];
    const struct latent_variable *latent = column->latent;
    bool noisy = text_equal(latent->call->text, "me");
    struct modelled *source = j->responses;
    while (source < j->responses + j->count &&
           !(source->part.values && source->part.is_hidden == noisy &&
             text_equal(source->design.responses->outcomes->name, latent->of)))
        source++;
    size_t number = (size_t)(source - j->responses);
    if (number == j->count)
        return FAIL_AT(latent->call, j->status,
                       "this needs a model for %s\nadd one, such as '%s | mi() ~ 1'", latent->of,
                       latent->of);
    if (j->places[number] == (size_t)PLACING)
        return FAIL_AT(latent->call, j->status, "%s is among its own predictors, through this",
                       latent->of);
    if (!place(j, number))
        return false;
    j->joint->parts[j->places[number]].stand_ins = latent->stand_ins;
    *PUSH(j->arena, j->joint->products, j->joint->n_products) =
        (struct joint_product){operand, j->joint->n_operands++, j->places[number], c, column->rest};
    return true;
}

/* Each goes after those that are among its predictors. */
static bool place(struct joining *j, size_t number)
{
    const struct modelled *response = &j->responses[number];
    if (j->places[number] != (size_t)UNPLACED)
        return true;
    j->places[number] = (size_t)PLACING;
    for (size_t k = 0; k < likelihood_n_operands(&response->part.likelihood); k++) {
        const struct formula *formula =
            formula_of_operand(response->formulas, &response->part.likelihood, k);
        const struct predictor *predictor =
            formula ? &response->design.predictors[formula - response->formulas->items] : NULL;
        for (size_t c = 0; predictor && c < predictor->n_columns; c++)
            if (is_imputed_column(&predictor->columns[c]) &&
                !add_product(j, joint_operand(&response->part, k), predictor, c))
                return false;
    }
    j->places[number] = j->joint->n_parts;
    *PUSH(j->arena, j->joint->parts, j->joint->n_parts) = response->part;
    return true;
}

/* A cell that is censored is not known. Each part's weights go into its log likelihood. */
static void observe_together(const struct joining *j, size_t n_shown, struct observations *all)
{
    size_t n = j->seen->n_rows;
    double *y = NEW(j->arena, double, n * j->joint->n_columns), *log_jacobian = NULL;
    *all = (struct observations){n,
                                 j->seen->numbers,
                                 j->seen->positions,
                                 .y = y,
                                 .groupings = j->seen->groupings,
                                 .discrete = true,
                                 .fingerprint = j->responses->design.response_fingerprint};
    for (const struct observations *own = j->seen; own < j->seen + n_shown; own++) {
        for (size_t i = 0; i < n * own->names.count; i++)
            *y++ = own->above && !isnan(own->above[i]) ? NAN : own->y[i];
        for (size_t k = 0; k < own->names.count; k++) {
            strings_add(j->arena, &all->names, own->names.items[k]);
            strings_add(j->arena, &all->sources, own->sources.items[k]);
        }
        log_jacobian = own->log_jacobian && !log_jacobian ? NEW(j->arena, double, n) : log_jacobian;
        for (size_t i = 0; own->log_jacobian && i < n; i++)
            log_jacobian[i] += (own->weights ? own->weights[i] : 1) * own->log_jacobian[i];
        all->discrete &= own->discrete;
        all->is_partly_seen |= own->above || own->weights;
        if (own->above)
            all->fingerprint = hash_integer(all->fingerprint, own->fingerprint);
    }
    all->log_jacobian = log_jacobian;
    all->mean_labels = all->link_labels = all->names;
}

static bool needs_joining(const struct responses *responses, const struct design *design)
{
    bool needs = responses->count > 1;
    for (size_t f = 0; f < design->n_formulas; f++) {
        needs |= design->responses[f].is_imputed;
        for (size_t c = 0; c < design->predictors[f].n_columns; c++)
            needs |= is_imputed_column(&design->predictors[f].columns[c]);
    }
    return needs;
}

struct modelled *responses_likelihood(struct arena *arena, const struct responses *responses,
                                      const struct design *design, bool predicting,
                                      struct likelihood *likelihood, struct observations *seen,
                                      struct status *status)
{
    size_t count = responses->count, n_shown = 0;
    struct joining j = {arena,
                        count,
                        NEW(arena, struct modelled, count),
                        NEW(arena, struct observations, count),
                        NEW(arena, struct joint, 1),
                        NEW(arena, size_t, count),
                        status};
    for (size_t r = 0; r < count; r++) {
        const struct formulas *formulas = &responses->items[r];
        struct modelled *response = &j.responses[r];
        *response =
            (struct modelled){formulas, *design, .part.is_hidden = formulas->items->reading};
        response->design.n_formulas = formulas->count;
        response->design.responses += formulas->items - responses->all.items;
        response->design.predictors += formulas->items - responses->all.items;
        struct likelihood own;
        if (!formulas_likelihood(arena, formulas, &response->design, predicting, &own, &j.seen[r],
                                 status))
            return NULL;
        response->part.likelihood = own;
        n_shown += !response->part.is_hidden;
        j.places[r] = (size_t)UNPLACED;
    }
    number_operands(&j, n_shown);
    *likelihood = j.responses->part.likelihood;
    *seen = *j.seen;
    if (!needs_joining(responses, design))
        return j.responses;
    for (size_t r = 0; r < count; r++)
        if (!check_part(&j.responses[r], n_shown, status) || !place(&j, r))
            return NULL;
    joint_integrate(j.joint);
    if (n_shown > 1)
        observe_together(&j, n_shown, seen);
    *likelihood = joint_likelihood(arena, j.joint, predicting ? NULL : seen->y);
    return j.responses;
}
