#!/usr/bin/env bats
# What a design makes of its columns: comparisons, scores, and rows that lack a response.

load helpers

fit() {
    bdasample --seed 1 -c 2 -n 500 "$@" 2>/dev/null
}

# simulate N NAMES EXPRESSIONS prints rows from awk expressions in i and the normals u, v and w.
simulate() {
    awk -v OFS=, -v OFMT=%.10g "
        function normal(a, b) { return sqrt(-2 * log((i * a) % 1)) * cos(i * b) }
        BEGIN { print \"$2\"; for (i = 1; i <= $1; i++) {
            u = normal(0.7548776662, 3.5804138); v = normal(0.4142135624, 4.5995985)
            w = normal(0.2360679775, 4.0572003); print $3 } }"
}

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

# cmdstan SEED OUTPUT SHIFT prints one of the two files of a run.
cmdstan() {
    printf '# %s\n' 'stan_version_major = 2' 'model = m' 'num_samples = 50' 'num_chains = 2' 'id = 1' \
        'file = d.json' "seed = $1" "file = $2"
    simulate 50 lp__,log_lik.1 "u + $3, u / 9 - 1 - $3"
}

@test "the files of one run of CmdStan are one fit, in any order" {
    cmdstan 1 a.csv 0 >a1
    cmdstan 1 a.csv 0.01 >a2
    cmdstan 1 b.csv 5 >b1
    cmdstan 1 b.csv 5.01 >b2
    cmdstan 2 a.csv 9 >c1
    [[ $(bdaloo a1 b1 c1 a2 b2 | cut -d, -f1 | xargs) == 'model a1 b1 c1' ]]
    near "$(bdaloo b1 a1 a2 | cell a1 elpd_loo)" "$(cat a1 a2 | bdaloo | cell 'standard input' elpd_loo)" 0
    [[ $(bdaloo a1 a1 | wc -l) == 3 ]]
}
