#!/usr/bin/env bats
# The parts of bdaloo that refit: folds, groups, the future, and evidence.

load helpers

# evidence MODEL DATA prints the log evidence in closed form.
evidence() {
    bdafit -m exact -n 1 "$@" | sed -n 's/^# log_evidence: //p'
}

# predictive MODEL DATA PATTERN is the exact log density of the rows that match, given the others.
predictive() {
    grep -Ev "$3" "$2" >rest.csv
    awk -v all="$(evidence "$1" "$2")" -v rest="$(evidence "$1" rest.csv)" \
        'BEGIN { printf "%.6f\n", all - rest }'
}

# Six groups of 30 rows, of which the last lies far out, and one of a single row, also far out.
groups() {
    awk 'BEGIN { print "g,y"
        for (g = 1; g <= 6; g++) for (i = 0; i < 30; i++) print g "," (g < 6 ? g / 2 - 1.5 : 6) + sin(i * g) / 3
        print "7,-5.5" }' >groups.csv
}

PRIORS='b_Intercept ~ normal(5, 2); sigma ~ sqrt_inv_gamma(2, 1)'
FORMULA='y ~ (1 | g); b_Intercept ~ normal(0, 0.3); sigma ~ constant(0.25); sd ~ constant(1)'
WRITTEN='y ~ normal(a[g], 0.25); a[g] ~ normal(mu, 1); mu ~ normal(0, 0.3)'

@test "as many folds as rows give each row's exact predictive density, on any threads" {
    rows y/4.1/5.2/4.7/6.3/5.5 >d.csv
    bdasample --seed 1 -n 100 "y ~ 1; $PRIORS" d.csv >fit
    bdaloo --kfold 5 --pointwise -j 1 fit >out
    bdaloo --kfold 5 --pointwise -j 3 fit | cmp - out
    near "$(cell 1 elpd_kfold <out)" "$(predictive "y ~ 1; $PRIORS" d.csv 4.1)" 0.05
    near "$(cell 4 elpd_kfold <out)" "$(predictive "y ~ 1; $PRIORS" d.csv 6.3)" 0.06
}

@test "an outlier that no draw reaches gets its exact density in a fold, a group or a forecast" {
    rows g,y/1,4.1/1,5.2/2,4.7/2,6.3/3,5.5/3,300 >d.csv
    model="log(y) ~ 1; b_Intercept ~ normal(1, 2); sigma ~ sqrt_inv_gamma(5, 0.1)"
    bdasample --seed 1 -n 100 "$model" d.csv >fit
    row=$(calc "$(predictive "$model" d.csv 300) - log(300)")
    near "$(bdaloo --kfold 6 --pointwise fit | cell 6 elpd_kfold)" "$row" 0.03
    near "$(bdaloo --future 1 --start 5 fit | cell fit elpd_lfo)" "$row" 0.03
    near "$(bdaloo --group g --pointwise fit | cell 3 elpd_logo)" \
        "$(calc "$(predictive "$model" d.csv ^3,) - log(300 * 5.5)")" 0.03
}

@test "a new group's effect is integrated over, however far out it lies" {
    groups
    for model in "$FORMULA" "$WRITTEN"; do
        bdasample --seed 1 -n 100 "$model" groups.csv | bdaloo --group g --pointwise >out
        for g in 2 6 7; do
            near "$(cell "$g" elpd_logo <out)" "$(predictive "$FORMULA" groups.csv "^$g,")" 0.15
        done
    done
}

@test "so is that of a single row" {
    rows g,y/1,0.2/1,0.4/2,-0.7/2,-0.5/3,5.5 >d.csv
    bdasample --seed 1 -n 100 "$FORMULA" d.csv | bdaloo --kfold 5 --pointwise >out
    near "$(cell 5 elpd_kfold <out)" "$(predictive "$FORMULA" d.csv ^3,)" 0.15
}

@test "models get the same folds, and a transformed response its Jacobian" {
    bdasample --seed 1 -n 100 'log(weight) ~ group' "$DATA/plants.csv" >log
    bdasample --seed 2 -n 100 -f lognormal 'weight ~ group' "$DATA/plants.csv" >family
    bdaloo --kfold 3 --stratify group log family >out
    near "$(cell log elpd_kfold <out)" "$(cell family elpd_kfold <out)" 0.3
    bdaloo --kfold 2 --group group --pointwise -d "$DATA/plants.csv" \
        <(bdasample --seed 1 -n 100 'weight ~ 1' "$DATA/plants.csv") | cut -d, -f1 >labels
    [[ $(<labels) == "$(rows group/ctrl/trt1/trt2)" ]]
}

@test "folds that meet an unseen level are named, and strata or declared levels avoid them" {
    rows g,y/a,1/a,2/b,2/b,4/c,3/c,5/d,1/d,3/e,2/e,3/f,7/f,5 >d.csv
    bdasample --seed 1 -n 100 'y ~ g' d.csv >fit
    refuses 1 'folds 1, 2, 3, 4, 5, 6 of 6' bdaloo --group g fit
    refuses 1 'never saw' bdaloo --kfold 2 --seed 1 fit
    [[ $(bdaloo --kfold 2 --seed 1 --stratify g fit | cell fit n) == 12 ]]
    bdasample --seed 1 -n 100 --levels g=a,b,c,d,e,f 'y ~ g' d.csv >fit
    [[ $(bdaloo --kfold 2 --seed 1 fit | cell fit n) == 12 ]]
}

@test "leave-future-out matches exact forecasts, and refits after a break" {
    awk 'BEGIN { print "t,y"; for (t = 30; t >= 1; t--) print t "," 5 + sin(t * t) + 6 * (t > 20) }' >d.csv
    model="y ~ 1; $PRIORS"
    bdasample --seed 1 -n 100 "$model" d.csv | bdaloo --future 2 --time t --start 8 --pointwise >out
    [[ $(wc -l <out) == 22 && $(grep -c refit out) -gt 1 && $(grep -c psis out) -gt 8 ]]
    for t in 9 14 18 24 29; do
        awk -F, -v t="$t" 'NR == 1 || $1 <= t + 1' d.csv >upto.csv
        near "$(cell "$t" elpd_lfo <out)" "$(predictive "$model" upto.csv "^($t|$((t + 1))),")" 0.12
    done
}

@test "an autoregression forecasts from the rows before each origin, and none after" {
    model='level ~ ar(year); b_Intercept ~ constant(579); ar ~ constant(0.8); sigma ~ uniform(0.699, 0.701)'
    bdasample --seed 1 -n 100 "$model" "$DATA/huron.csv" >fit
    want=$(awk -F, 'NR > 81 { sum -= ($2 - 579 - 0.8 * last)^2 / 0.98 + log(0.7) + 0.918939 }
        { last = $2 - 579 } END { print sum }' "$DATA/huron.csv")
    near "$(bdaloo --future 1 --time year --start 80 fit | cell fit elpd_lfo)" "$want" 0.01
    refuses 2 --time bdaloo --future 1 fit
}

# bridged MODEL DATA WANT expects the evidence within four of its errors, which are small.
bridged() {
    bdasample --seed 1 -n 50 "$1" "$2" >fit
    bdaloo --criterion evidence fit >out
    [[ $(cell fit method <out) == bridge ]]
    near "$(cell fit mcse <out)" 0 0.02
    near "$(cell fit log_evidence <out)" "$3" "$(cell fit mcse <out | awk '{ print 4 * $1 + 1e-5 }')"
}

@test "bridge sampling matches closed forms: regression, hierarchical and written out" {
    groups
    model="weight ~ group; b ~ normal(0, 1); $PRIORS"
    bridged "$model" "$DATA/plants.csv" "$(evidence "$model" "$DATA/plants.csv")"
    bridged "$FORMULA" groups.csv "$(evidence "$FORMULA" groups.csv)"
    bridged "$WRITTEN" groups.csv "$(evidence "$FORMULA" groups.csv)"
    want=$(evidence "${FORMULA/sd ~ constant(1)/sd ~ exponential(1)}" groups.csv)
    bridged "${WRITTEN/mu, 1/mu, tau}; tau ~ exponential(1)" groups.csv "$want"
    # Under a uniform prior each count from 0 to n is equally likely: 1 / (11 * 4 * 21).
    rows g,y,n/a,2,10/b,0,3/c,20,20 >d.csv
    bridged 'y ~ binomial(n, p[g]); p[g] ~ beta(1, 1)' d.csv -6.828712
}

# averaged ARGUMENT... expects the evidence of a model for d.csv to be its mean likelihood under the prior.
averaged() {
    bdasample --seed 1 -n 50 "$@" d.csv >fit
    near "$(bdaloo --criterion evidence fit | cell fit log_evidence)" "$(
        bdasample --seed 1 --prior-only -n 5000 "$@" d.csv | bdapredict --type log_lik | awk -F, '
            /^[0-9]/ { sum = 0; for (i = 3; i <= NF; i++) sum += $i; total += exp(sum); n++ }
            END { print log(total / n) }')" 0.1
}

@test "evidence keeps the constants of correlations, thresholds, truncation and shrinkage" {
    rows g,x,z,y,k/a,-1,1,0.3,1/a,1,0,1.1,3/b,-1,0,-0.4,2/b,1,1,0.6,2/b,0,2,0.9,3 >d.csv
    priors='Intercept ~ normal(0, 1); sigma ~ gamma(6, 6)'
    averaged "y ~ (1 + x | g); sd ~ normal(0, 0.5); cor ~ lkj(3); $priors"
    averaged "y ~ x; b ~ normal(0, 1) T[0.5, 2]; $priors"
    averaged "y ~ x + z; b ~ horseshoe(0.3); $priors"
    averaged "y ~ s(x, k = 3); b ~ normal(0, 0.5); sds ~ exponential(2); $priors"
    averaged -f cumulative 'k ~ x; b ~ student_t(4, 0, 1); Intercept ~ normal(0, 1.5)'
}

@test "recorded evidence gives Bayes factors and probabilities, with the Jacobian" {
    bdafit -v y=2 -v n=10 'y ~ binomial(n, p); p ~ beta(1, 1)' >flat
    bdafit -v y=2 -v n=10 'y ~ binomial(n, p); p ~ beta(2, 1)' >rising
    bdaloo --criterion evidence rising flat >out
    [[ $(sed -n 2p out) == flat,exact,* ]]
    near "$(cell rising bayes_factor <out)" 0.5 1e-9
    near "$(cell flat probability <out)" 0.6666667 1e-6
    bdafit "log(weight) ~ 1; $PRIORS" "$DATA/plants.csv" >log
    bdasample --seed 1 -f lognormal "weight ~ 1; $PRIORS" "$DATA/plants.csv" >family
    near "$(bdaloo --criterion evidence log family | cell log probability)" 0.5 0.005
}

@test "evidence is refused where it means nothing" {
    fit() { bdasample --seed 1 -n 50 "$@" "$DATA/roaches.csv"; }
    fit 'y ~ 1' >default
    fit 'y ~ 1; Intercept ~ flat; sigma ~ exponential(1)' >flat
    fit 'y ~ normal(mu, 50); mu ~ normal(mean(y), 1)' >scaled
    fit "y ~ 1; $PRIORS" >normal
    fit "roach1 ~ 1; $PRIORS" >other
    fit -f poisson 'y ~ 1; Intercept ~ normal(0, 5)' >counts
    refuses 1 'priors of your own' bdaloo --criterion evidence default
    refuses 1 'proper priors' bdaloo --criterion evidence flat
    refuses 1 'proper priors' bdaloo --criterion evidence scaled
    refuses 1 'different responses' bdaloo --criterion evidence normal other
    fit "y | weights(exposure2) ~ 1; $PRIORS" >weighted
    refuses 1 'same weights' bdaloo --criterion evidence normal weighted
    refuses 1 'a mass' bdaloo --criterion evidence normal counts
}

@test "splits that cannot be made are refused" {
    bdasample --seed 1 -n 50 'Reaction ~ Days' "$DATA/sleep.csv" >fit
    refuses 2 'at least 2' bdaloo --kfold 1 fit
    refuses 1 'the data have 18' bdaloo --kfold 19 --group Subject fit
    refuses 1 'varies within' bdaloo --kfold 3 --group Subject --stratify Days fit
    refuses 1 "did you mean 'Subject'" bdaloo --group Subjct fit
    refuses 1 'too few' bdaloo --future 6 --time Days fit
    refuses 2 'no effect' bdaloo --stratify Days fit
    refuses 2 'no effect' bdaloo --kfold 2 --criterion waic fit
    bdapredict --type log_lik fit >columns
    refuses 1 'needs a model' bdaloo --kfold 2 columns
}
