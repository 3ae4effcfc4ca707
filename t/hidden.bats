#!/usr/bin/env bats
# Discrete parameters, Markov chains and mixtures, against closed forms and full enumeration.

load helpers

CHAIN='time t; z[t] ~ markov([0.3, 0.7], [[0.9, 0.1], [0.4, 0.6]]); y ~ poisson(3 * z[t] - 2)'
SITES='z[g] ~ categorical([0.3, 0.7]); y ~ poisson(3 * z[g] - 2)'
SPARE='; twice = 2 * spare; spare ~ normal(0, 1)'

# enumerate STAYS WANTED SKIPPED sums over all 16 paths of either model for y = 0, 5, 2, 1, as a log.
# STAYS has a 1 for each step that keeps its state, and a 0 for one that starts afresh; or is a dash
# for the chain. Row WANTED must be in state 2, and row SKIPPED is left out.
enumerate() {
    awk -v stays="$1" -v wanted="$2" -v skipped="$3" 'BEGIN {
        split("0 5 2 1", y); split("1 120 2 1", factorial); split("0.3 0.7", first); split("0.9 0.1 0.4 0.6", move)
        for (path = 0; path < 16; path++) {
            p = 1
            for (i = 1; i <= 4; i++) {
                before = z; z = 1 + int(path / 2^(i - 1)) % 2; rate = 3 * z - 2
                if (i > 1 && stays == "-") p *= move[2 * before + z - 2]
                else p *= i > 1 && substr(stays, i - 1, 1) == 1 ? z == before : first[z]
                if (i != skipped) p *= exp(-rate) * rate^y[i] / factorial[i]
                if (i == wanted) p *= z == 2
            }
            total += p
        }
        printf "%.12g\n", log(total)
    }'
}

# matches_enumeration MODEL STAYS VARIABLE, where the variable is the state of row 3.
matches_enumeration() {
    local all row
    rows 'g,t,y/a,1,0/a,2,5/b,3,2/b,4,1' >d.csv
    bdasample --seed 1 "$1$SPARE" d.csv >fit.draws
    all=$(enumerate "$2" 0 0)
    near "$(of mean "$3" <fit.draws)" "$(calc "1 + exp($(enumerate "$2" 3 0) - ($all))")" 0.025
    near "$(bdaloo --criterion evidence fit.draws | cell fit.draws log_evidence)" "$all" 0.005
    bdapredict -t log_lik fit.draws >scores.draws
    for row in 1 2 3 4; do
    near "$(of mean "log_lik[$row]" <scores.draws)" "$(calc "$all - ($(enumerate "$2" 0 "$row"))")" 1e-8
    done
}

@test "a chain's states, evidence and left-out rows match enumeration" {
    matches_enumeration "$CHAIN" - 'z[3]'
}

@test "so do those of independent states" {
    matches_enumeration "$SITES" 101 'z[b]'
    matches_enumeration "${SITES//\[g\]/}" 111 z
    matches_enumeration "${SITES//\[g\]/[t]}" 000 'z[3]'
}

@test "a site that may be empty has its exact posterior" {
    local model='z[g] ~ bernoulli(psi); y ~ bernoulli(z[g] / 2); psi ~ beta(1, 1); n = sum(z)'
    has_moments psi 0.4 0.270801 -v g=a,a -v y=0,0 "$model"
    has_moments n 0.2 0.4 -v g=a,a -v y=0,0 "$model"
    has_moments n 1 0.816497 -v g=a,b -v y=0,0 --prior-only "$model"
    # Two sites are alike, and so are summed once: psi (1 - psi / 2)^2.
    has_moments psi 0.581818 0.249132 -v g=a,b,c -v y=0,1,0 "$model"
}

@test "a count, or a value from a table, may be unknown" {
    has_moments n 4 1.414214 -v y=2 "y ~ binomial(n, 0.5); n ~ poisson(4) T[0, 40]$SPARE"
    has_moments m 0.134471 0.221705 -v y=-0.25 "y ~ normal(m, 0.5); m ~ discrete([0, 0.5])$SPARE"
    has_moments 'mu[2]' 2 0.707107 -v y=4 -v g=a \
        'y ~ normal(mu[z[g] + 1], 1); z[g] ~ bernoulli(1); mu[1:2] ~ normal(0, 1)'
}

@test "new levels get states from their prior, and a chain goes on" {
    rows 'g,t,y/a,1,0/a,2,30' >d.csv
    rows 'g,t/a,3/b,4' >new.csv
    bdasample --seed 1 "$SITES$SPARE" d.csv | bdapredict -t mean --new new.csv >sites.draws
    near "$(of mean 'mu[1]' <sites.draws)" 4 1e-9
    near "$(of mean 'mu[2]' <sites.draws)" 3.1 0.08
    bdasample --seed 1 "$CHAIN$SPARE" d.csv | bdapredict -t mean --new new.csv >chain.draws
    near "$(of mean 'mu[1]' <chain.draws)" 2.8 0.08
    near "$(of mean 'mu[2]' <chain.draws)" 2.2 0.08
}

@test "a mixture has its exact weight, and predicts and scores as a whole" {
    local model='y ~ mixture([w, 1 - w], uniform(0, 1), uniform(2, 6)); w ~ beta(1, 1)'
    has_moments w 0.6 0.2 -v y=0.2,0.7,3 "$model"
    near "$(bdaloo --criterion evidence fit.draws | cell fit.draws log_evidence)" -3.871201 0.01
    near "$(bdaloo fit.draws | cell fit.draws elpd_loo)" -4.158883 0.1
    near "$(bdapredict -t mean fit.draws | of sd 'mu[1]')" 0.7 0.04
    near "$(bdapredict fit.draws | of sd 'y_rep[1]')" 1.877054 0.06
    refuses 1 'from 0 to 6' bdasample -v y=1,7 "$model"
    # The first component explains nothing, and its scale still cannot be negative.
    model='y ~ mixture([1, 1], normal(99, SCALE), normal(0, 1)); s ~ normal(0, 1)'
    has_moments s 0.797885 0.60281 -v y=0 "${model/SCALE/s}"
    bdasample -v y=0 "${model/SCALE/s + 2}" >fit.draws
    near "$(of mean s <fit.draws)" 0.055248 0.08
    near "$(bdacalc 'below = s < -2' <fit.draws | of mean below)" 0 0
}

@test "a sum that cannot be had is refused with its cause" {
    local data=(-v 'y=1,2' -v 'g=a,b' -v 'h=b,a' -v 't=1,2') z="z[g] ~ bernoulli(0.5)$SPARE"
    refuses 1 'would be exponential' bdasample "${data[@]}" "y ~ normal(sum(z), 1); $z"
    refuses 1 'would be exponential' bdasample "${data[@]}" "y ~ normal(z[g] - z[h], 1); $z"
    refuses 1 'would be exponential' bdasample "${data[@]}" "time t; y ~ normal(prev(z[g], 0), 1); $z"
    refuses 1 'can be exponential' bdasample "${data[@]}" "y ~ normal(z[g] + u[h], 1); u[h] ~ bernoulli(0.1); $z"
    refuses 1 'only likelihoods' bdasample "${data[@]}" "y ~ normal(u[g], 1); u[g] ~ normal(z[g], 1); $z"
    refuses 1 'finite range' bdasample "${data[@]}" "y ~ normal(n, 1); n ~ poisson(3)$SPARE"
    refuses 1 'z may be 0' bdasample "${data[@]}" "y ~ normal(m[z[g]], 1); m[1:2] ~ normal(0, 1); $z"
    refuses 1 'needs an order' bdasample "${data[@]}" "${CHAIN#*;}$SPARE"
    refuses 1 'one state for each row' bdasample "${data[@]}" "${CHAIN//\[t\]/}$SPARE"
    refuses 1 'all discrete or all' bdasample "${data[@]}" "y ~ mixture([1, 1], poisson(1), normal(0, 1))$SPARE"
    refuses 1 'wanted 2 weights' bdasample "${data[@]}" "y ~ mixture(0.5, poisson(1), poisson(2))$SPARE"
    refuses 1 'no continuous' bdasample "${data[@]}" "$SITES"
}
