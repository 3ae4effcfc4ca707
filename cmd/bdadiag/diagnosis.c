#include "bdadiag/diagnosis.h"

#include "io/number.h"
#include "stats/mixing.h"
#include "stats/verdict.h"

enum { NAMES_SHOWN = 5, USUAL_MAX_DEPTH = 10 };

enum { DIVERGENT, TREEDEPTH, ENERGY, STEPSIZE, ACCEPT_STAT, N_SAMPLER_COLUMNS };

static const char *const sampler_columns[N_SAMPLER_COLUMNS] = {
    "divergent__", "treedepth__", "energy__", "stepsize__", "accept_stat__"};

bool diagnosis_wants(void *selection, const char *name)
{
    bool wanted = selection_offer(selection, name);
    for (size_t i = 0; i < N_SAMPLER_COLUMNS; i++)
        wanted |= text_equal(name, sampler_columns[i]);
    return wanted;
}

#define REMARK(...) strings_add(arena, &diagnosis->remarks, text_format(arena, __VA_ARGS__))

static bool are_members(const struct draws *draws)
{
    return header_get(&draws->header, "members");
}

static void remark_on_draws(struct arena *arena, const struct draws *draws,
                            struct diagnosis *diagnosis)
{
    const char *target = header_get(&draws->header, "target");
    if (target && !text_equal(target, "posterior"))
        REMARK("the target of these draws is '%s', not the posterior", target);

    size_t shortest = SIZE_MAX, longest = 0, absent = 0;
    for (size_t c = 0; c < draws->n_chains; c++) {
        shortest = MIN(shortest, draws->chains[c].length);
        longest = MAX(longest, draws->chains[c].length);
        if (c && !absent && draws->chains[c].id != draws->chains[c - 1].id + 1)
            absent = draws->chains[c - 1].id + 1;
    }
    if (absent)
        REMARK("there is no chain %zu", absent);
    if (are_members(draws))
        REMARK("R-hat, ESS and MCSE are withheld: each chain is a separate fit");
    else if (draws->ragged)
        REMARK("R-hat, ESS and MCSE are withheld: the chains differ in length (%zu to %zu draws)",
               shortest, longest);
    else if (shortest < SHORTEST_CHAIN)
        REMARK("R-hat, ESS and MCSE are withheld: a chain needs at least %d draws", SHORTEST_CHAIN);
}

static void diagnose_variables(struct arena *arena, const struct draws *draws,
                               struct selection *selection, const struct statistics *statistics,
                               struct diagnosis *diagnosis, struct verdict *verdict)
{
    static const char *const states[] = {
        [SERIES_CONSTANT] = "constant",
        [SERIES_MISSING] = "missing in every draw",
        [SERIES_NOT_FINITE] = "infinite or missing in some draws (missing ones are left out)"};
    struct strings in_state[LENGTH(states)] = {0};
    struct report *report = &diagnosis->variables;
    strings_add(arena, &report->names, "variable");
    for (size_t i = 0; i < statistics->names.count; i++)
        strings_add(arena, &report->names, statistics->names.items[i]);

    struct series *series =
        series_new(arena, draws->n_draws, draws->ragged || are_members(draws) ? 0 : draws->n_chains,
                   draws->log_weights);
    for (size_t j = 0; j < draws->names.count; j++) {
        const char *name = draws->names.items[j];
        if (!selection_offer(selection, name))
            continue;
        strings_add(arena, &in_state[series_load(series, draws->values + j * draws->n_draws)],
                    name);
        report_text(report, name);
        withheld_add(&diagnosis->withheld, statistics_report(statistics, series, report), name);
        verdict_add_variable(verdict, name, series);
    }
    for (size_t state = SERIES_CONSTANT; state < LENGTH(states); state++)
        if (in_state[state].count)
            REMARK("%s: %s", states[state],
                   strings_join(arena, &in_state[state], ", ", NAMES_SHOWN));
}

static void diagnose_chains(struct arena *arena, const struct draws *draws,
                            struct diagnosis *diagnosis, struct verdict *verdict)
{
    const char *recorded = header_get(&draws->header, "max-depth");
    double max_depth;
    if (!recorded || !number_parse(recorded, &max_depth))
        max_depth = USUAL_MAX_DEPTH;
    const double *columns[N_SAMPLER_COLUMNS];
    for (size_t i = 0; i < N_SAMPLER_COLUMNS; i++) {
        columns[i] = draws_find(draws, sampler_columns[i]);
        diagnosis->has_sampler |= columns[i] != NULL;
    }
    struct report *report = &diagnosis->chains;
    report->names = text_split(
        arena, "chain,draws,divergences,max_treedepth_hits,ebfmi,stepsize,mean_accept_stat", ',');
    for (const struct draws_chain *chain = draws->chains; chain < draws->chains + draws->n_chains;
         chain++) {
        struct chain_health health = chain_health(&(struct sampler_trace){
            chain->length, columns[DIVERGENT], columns[TREEDEPTH], columns[ENERGY],
            columns[STEPSIZE], columns[ACCEPT_STAT], max_depth});
        verdict_add_chain(verdict, &health);
        report_number(report, (double)chain->id);
        report_number(report, (double)chain->length);
        report_number(report, health.divergences);
        report_number(report, health.max_depth_hits);
        report_fixed(report, health.ebfmi, 2);
        report_number(report, health.stepsize);
        report_fixed(report, health.mean_accept_stat, 2);
        for (size_t i = 0; i < N_SAMPLER_COLUMNS; i++)
            columns[i] = columns[i] ? columns[i] + chain->length : NULL;
    }
}

struct diagnosis diagnose(struct arena *arena, const struct draws *draws,
                          struct selection *selection, const struct statistics *statistics)
{
    struct diagnosis diagnosis = {
        .variables = {.arena = arena}, .chains = {.arena = arena}, .withheld = {.arena = arena}};
    struct verdict verdict = {.n_chains = draws->n_chains};
    remark_on_draws(arena, draws, &diagnosis);
    diagnose_variables(arena, draws, selection, statistics, &diagnosis, &verdict);
    diagnose_chains(arena, draws, &diagnosis, &verdict);
    diagnosis.trouble = are_members(draws) ? NULL : verdict_trouble(arena, &verdict);
    return diagnosis;
}
