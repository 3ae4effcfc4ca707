#!/usr/bin/env bats
# What a design makes of its columns: comparisons, scores, and rows that lack a response.

load helpers
load rows

# coefficients MODEL prints the names of its slopes and group sds.
coefficients() {
    bdasample -n 2 "$1" d.csv 2>/dev/null | grep '^\.chain' | tr , '\n' | grep '^b_\|^sd_' | xargs
}

@test "a comparison is a factor, whose one contrast has the expression's own name" {
    simulate 40 x,z,g,y 'u, v, (i % 2 ? "a" : "b"), 10 + 10 * (u > 0) + w / 10' >d.csv
    [[ $(coefficients 'y ~ z * I(x > 0)') == 'b_Intercept b_z b_I(x>0) b_z:I(x>0)' ]]
    [[ $(coefficients 'y ~ z:(x > 0)') == 'b_Intercept b_z:x>0[FALSE] b_z:x>0[TRUE]' ]]
    [[ $(coefficients 'y ~ 0 + I(x > 0 & z > 0) + g') == 'b_I(x>0&z>0)[FALSE] b_I(x>0&z>0)[TRUE] b_g[b]' ]]
    [[ $(coefficients 'y ~ 0 + (0 + I(x > 0) || g)') == 'sd_g__I(x>0)[FALSE] sd_g__I(x>0)[TRUE]' ]]
    [[ $(coefficients 'y ~ 0 + I(z * (x > 0))') == 'b_I(z*(x>0))' ]]
    fit 'y ~ 0 + I(x > 0)' d.csv >f
    near "$(bdapredict -t mean -v x=-1 --summary f | cell 1 mean)" 10 0.1
    near "$(bdapredict -t mean -v x=1 --summary f | cell 1 mean)" 20 0.1
}

@test "scores keep their values in predictions, checks and scores" {
    simulate 90 x,y,k 'u, (u + v < -0.5 ? -10 : u + v < 0.8 ? 0.5 : 50), (u + v < -0.5 ? 1 : u + v < 0.8 ? 2 : 3)' >d.csv
    mean=$(awk -F, 'NR > 1 { sum += $2 } END { print sum / 90 }' d.csv)
    for family in cumulative categorical; do
        # shellcheck disable=SC2094 # the file is only read
        fit -f $family 'y ~ x' d.csv >$family
        fit -f $family 'k ~ x' d.csv >numbered
        [[ $(bdapredict $family | grep '^[0-9]' | cut -d, -f3 | sort -nu | xargs) == '-10 0.5 50' ]]
        near "$(bdacheck $family | cell 'share[0.5]' p_value)" 0.5 0.2
        near "$(bdapredict $family | bdascore | cell brier estimate)" \
            "$(bdapredict -t mean numbered | bdascore | cell brier estimate)" 0.01
        near "$(bdaloo --metrics $family | cell $family accuracy)" \
            "$(bdaloo --metrics numbered | cell numbered accuracy)" 0.03
        near "$(bdaloo --metrics $family | cell $family r2)" 0.35 0.15
    done
    near "$(bdacheck --pit cumulative | cell 90 sd)" 0.289 0.03
    fit 'y ~ categorical(p); p ~ dirichlet([1, 1, 1])' d.csv >written
    for model in cumulative categorical written; do
        bdacheck --stat mean $model >out
        near "$(cell mean observed <out)" "$mean" 1e-4
        near "$(cell mean mean <out)" "$mean" 0.7
    done
}

# Three correlated responses, of which a is missing wherever b is high, and c in every third row.
incomplete() {
    simulate 300 a,b,c '(u > 0 ? "NA" : 0.8 * u + 0.6 * v), u, (i % 3 ? exp(0.6 * u + 0.8 * w) : "NA")' >d.csv
    echo NA,NA,NA >>d.csv
}

@test "a row that lacks a response counts for the others" {
    incomplete
    for model in 'mvbind(a, b, log(c)) ~ 1' 'a ~ 1; b ~ 1; log(c) ~ 1'; do
        fit "$model" d.csv >f
        bdadiag f >out
        near "$(cell b_b_Intercept mean <out)" 0 0.06
        near "$(cell b_a_Intercept mean <out)" 0 0.15
        near "$(cell rescor__a__b mean <out)" 0.8 0.08
    done
    [[ $(bdaloo f | cell f n) == 300 ]]
    refuses 1 'log(b) is undefined' bdasample 'mvbind(a, log(b)) ~ 1' d.csv
}

@test "the likelihood of such a row is the marginal of what it has" {
    incomplete
    bdasample --seed 1 -c 1 -n 1 'mvbind(a, b, log(c)) ~ 1' d.csv >f 2>/dev/null
    rows 'a,b,c/1,NA,NA/0.5,NA,2' >new.csv
    bdapredict -t log_lik --new new.csv --summary -s mean f >got
    # shellcheck disable=SC2016 # the back quotes are the model's
    bdacalc 'x = (0.5 - b_a_Intercept) / sigma_a' 'z = (log(2) - `b_log(c)_Intercept`) / `sigma_log(c)`' \
        'r = `rescor__a__log(c)`' 'one = normal_lpdf(1, b_a_Intercept, sigma_a)' \
        'two = normal_lpdf(x, 0, 1) + normal_lpdf(z, r * x, sqrt(1 - r^2)) - log(2 * sigma_a * `sigma_log(c)`)' <f |
        bdadiag -s mean >want
    near "$(cell 1 mean <got)" "$(cell one mean <want)" 1e-8
    near "$(cell 2 mean <got)" "$(cell two mean <want)" 1e-8
}
