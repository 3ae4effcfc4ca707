#include "plot/kinds.h"

#define ANY SIZE_MAX

const struct kind kinds[] = {
    {"hist", plot_hist, READS_VARIABLES, ANY, "bins", NULL},
    {"dens", plot_dens, READS_VARIABLES, ANY, "", NULL},
    {"intervals", plot_intervals, READS_VARIABLES, ANY, "level", NULL},
    {"trace", plot_trace, READS_VARIABLES, ANY, "", NULL},
    {"rank", plot_rank, READS_VARIABLES, ANY, "bins", NULL},
    {"acf", plot_acf, READS_VARIABLES, ANY, "", NULL},
    {"scatter", plot_scatter, READS_VARIABLES, 2, "seed", NULL},
    {"pairs", plot_pairs, READS_VARIABLES, ANY, "seed", NULL},
    {"energy", plot_energy, READS_DRAWS, 0, "", NULL},
    {"ppc-dens", plot_ppc_dens, READS_DRAWS, 0, "by,data,seed", NULL},
    {"ppc-ecdf", plot_ppc_ecdf, READS_DRAWS, 0, "by,data,seed", NULL},
    {"ppc-hist", plot_ppc_hist, READS_DRAWS, 0, "by,data,seed,bins", NULL},
    {"ppc-rootogram", plot_ppc_rootogram, READS_DRAWS, 0, "by,data,seed,bins,level", NULL},
    {"ppc-stat", plot_ppc_stat, READS_DRAWS, ANY, "by,data,bins", NULL},
    {"ppc-stat2d", plot_ppc_stat2d, READS_DRAWS, 2, "by,data,seed", NULL},
    {"ppc-scatter", plot_ppc_scatter, READS_DRAWS, 0, "by,data", NULL},
    {"ppc-intervals", plot_ppc_intervals, READS_DRAWS, 1, "by,data,level", NULL},
    {"pit", plot_pit, READS_EITHER, 0, "by,data,seed,level", "pit"},
    {"khat", plot_khat, READS_TABLE, 0, "by", "row,pareto_k"},
    {"reliability", plot_reliability, READS_TABLE, 0, "by", "predicted,observed level,coverage,se"},
    {"coverage", plot_coverage, READS_TABLE, 0, "", "variable,coverage,se_coverage"},
    {"ribbon", plot_ribbon, READS_EITHER, 2, "by,data,level", "row,mean row,median"},
    {"line", plot_line, READS_TABLE, ANY, "by,panels", "theta,coverage theta,risk x,cdf"},
    {"compare", plot_compare, READS_TABLE, 2, "",
     "model,elpd_loo model,elpd_diff model,elpd_kfold model,elpd_waic variable,mean "
     "variable,median method,lower estimate,se"},
    {"bar", plot_bar, READS_TABLE, ANY, "", NULL},
    {"heatmap", plot_heatmap, READS_EITHER_VARIABLES, ANY, "", NULL},
    {0},
};

const struct kind *kind_find(const char *name)
{
    for (const struct kind *kind = kinds; kind->name; kind++)
        if (text_equal(kind->name, name))
            return kind;
    return NULL;
}

static bool has_all(const struct strings *names, struct strings wanted)
{
    for (size_t i = 0; i < wanted.count; i++)
        if (strings_find(names, wanted.items[i]) < 0)
            return false;
    return true;
}

const struct kind *kind_of_columns(struct arena *arena, const struct strings *names)
{
    for (const struct kind *kind = kinds; kind->name; kind++) {
        struct strings signatures =
            kind->signatures ? text_split(arena, kind->signatures, ' ') : (struct strings){0};
        for (size_t i = 0; i < signatures.count; i++)
            if (has_all(names, text_split(arena, signatures.items[i], ',')))
                return kind;
    }
    return NULL;
}
