#include "base/lacking.h"

#include <string.h>

/* The names have a blank on each side. */
static const struct {
    enum lacking_kind kind;
    const char *names, *advice;
} table[] = {
    {LACKING_FUNCTION, " t2 ti ", "use te(x, z), which holds the main effects too"},
    {LACKING_FUNCTION, " lo pspline ", "use s(x)"},
    {LACKING_FUNCTION, " rcs nsk ", "use ns(x, df)"},
    {LACKING_FUNCTION, " cs ", "for effects that differ by category, use -f categorical"},
    {LACKING_FUNCTION, " cosy corCompSymm ", "use a group term, (1 | g)"},
    {LACKING_FUNCTION, " unstr us ", "use a group term such as (0 + factor(time) | g)"},
    {LACKING_FUNCTION, " ar1 corAR1 corCAR1 corARMA ", "use ar(time, p, gr = g) or arma()"},
    {LACKING_FUNCTION, " sar ", "use car(\"edges.csv\", gr = area)"},
    {LACKING_FUNCTION, " fcor ", "use (1 | gr(row, cov = \"matrix.csv\"))"},
    {LACKING_FUNCTION, " mmc ", "write the model out, with a parameter for each level"},
    {LACKING_FUNCTION, " frailty cluster Error ", "use a group term, (1 | g)"},
    {LACKING_FUNCTION, " strata ", "fit each stratum by itself, or make it a predictor"},
    {LACKING_FUNCTION, " tt ", "split the rows in time, with Surv(start, stop, event)"},
    {LACKING_FUNCTION, " bf brmsformula lf nlf ", "write each formula as a statement"},
    {LACKING_FUNCTION, " set_rescor ", "for no correlation, add 'rescor ~ constant(0)'"},
    {LACKING_FUNCTION, " C contr.sum contr.poly contr.helmert ",
     "factors have treatment contrasts, whose base relevel() sets"},
    {LACKING_FUNCTION, " as.character as.logical ", "use factor()"},
    {LACKING_FUNCTION, " as.integer trunc ", "use floor() or round()"},
    {LACKING_FUNCTION, " as.Date as.POSIXct ymd ", "dates such as 2024-03-31 are read as they are"},
    {LACKING_FUNCTION, " wday weekdays ", "use weekday(), in which Monday is 1"},
    {LACKING_FUNCTION, " months ", "use month()"},
    {LACKING_FUNCTION, " is.na ", "rows with missing values are left out, or modelled by mi()"},
    {LACKING_FUNCTION, " lag diff ", "a written-out model has prev(), after a 'time' statement"},
    {LACKING_FUNCTION, " rate ", "add offset(log(exposure)) to the right side"},
    {LACKING_FUNCTION, " thres ", "declare the categories with --levels"},
    {LACKING_FUNCTION, " subset index ", "leave the response missing in the other rows"},
    {LACKING_FUNCTION, " dec vint vreal ", "write the likelihood out, with 'target +='"},
    {LACKING_FAMILY, " quasipoisson negbinomial2 com_poisson compois genpois discrete_weibull ",
     "use negbinomial"},
    {LACKING_FAMILY, " geometric ", "use negbinomial, with 'shape ~ constant(1)'"},
    {LACKING_FAMILY, " quasibinomial zero_inflated_beta_binomial ", "use beta_binomial"},
    {LACKING_FAMILY, " inverse.gaussian ", "use gamma or lognormal"},
    {LACKING_FAMILY, " tweedie ", "use hurdle_gamma"},
    {LACKING_FAMILY, " exgaussian wiener ", "for response times, use shifted_lognormal"},
    {LACKING_FAMILY, " frechet gen_extreme_value ",
     "write the likelihood out, with frechet() or gumbel()"},
    {LACKING_FAMILY, " logistic_normal dirichlet_multinomial ", "use dirichlet or multinomial"},
    {LACKING_FAMILY, " ordbeta xbeta one_inflated_beta ", "use zero_one_inflated_beta"},
    {LACKING_FAMILY, " hurdle_cumulative ", "use cumulative or sratio"},
    {LACKING_FAMILY, " zero_inflated_asym_laplace ", "use asym_laplace"},
    {LACKING_FAMILY, " mixture custom_family ", "write the likelihood out; see bda-model(7)"},
    {LACKING_DISTRIBUTION, " std_normal ", "use normal(0, 1)"},
    {LACKING_DISTRIBUTION, " half_normal half_cauchy half_t ",
     "drop 'half_': a prior is truncated to its parameter's range"},
    {LACKING_DISTRIBUTION, " lkj_corr lkj_corr_cholesky ", "use lkj(eta)"},
    {LACKING_DISTRIBUTION, " lasso ", "use 'b ~ laplace(0, s)' with a prior for s, or horseshoe()"},
    {LACKING_DISTRIBUTION, " skew_double_exponential ", "use asym_laplace, with half the scale"},
    {LACKING_DISTRIBUTION, " multi_normal_cholesky multi_normal_prec ",
     "use multi_normal, with a covariance matrix"},
    {LACKING_OPTION, " --by ", "run the tool on each group's rows, or add the groups to the model"},
    {LACKING_OPTION, " --iter ", "use --draws, which counts those after the warm-up"},
    {LACKING_OPTION, " --cores ", "use --threads"},
    {LACKING_OPTION, " --formula ", "give the model as the first operand, or by --model FILE"},
    {LACKING_OPTION, " --weights --offset ", "put it in the model: y | weights(w) ~ offset(x)"},
    {LACKING_OPTION, " --subset ", "choose the rows before the tool reads them"},
};

const char *lacking_advice(enum lacking_kind kind, const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; length && i < sizeof table / sizeof *table; i++)
        for (const char *at = table[i].names; table[i].kind == kind && at[1];
             at = strchr(at + 1, ' '))
            if (strcspn(at + 1, " ") == length && !strncmp(at + 1, name, length))
                return table[i].advice;
    return NULL;
}
