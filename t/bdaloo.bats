#!/usr/bin/env bats

load helpers

fit() {
    bdasample --seed 1 "$@" 2>/dev/null
}

# total COLUMN ARGUMENT... prints a cell of the first line of the table.
total() {
    bdaloo "${@:2}" 2>/dev/null | sed '2s/^[^,]*/first/' | cell first "$1"
}

# held_out ROW DATA ARGUMENT... fits without a row, and prints its log predictive density.
held_out() {
    sed "$(($1 + 1))d" "$2" >rest.csv
    sed -n "1p;$(($1 + 1))p" "$2" >row.csv
    bdasample --seed 2 -n 2000 "${@:3}" rest.csv | bdapredict --new row.csv --type log_lik |
        awk -F, '/^[0-9]/ { if (!n++) first = $3; sum += exp($3 - first) }
                 END { print first + log(sum / n) }'
}

# columns N EXPRESSION... prints N draws of log_lik columns, from awk expressions in s and z.
columns() {
    local list
    list=$(IFS=, && echo "${*:2}")
    seq -s, -f 'log_lik[%g]' $(($# - 1))
    awk -v OFS=, -v OFMT=%.12g "BEGIN { for (s = 1; s <= $1; s++) {
        z = sqrt(-2 * log((s * 0.7548776662) % 1)) * cos(s * 3.5804138); print $list } }"
}

outliers() {
    awk 'BEGIN { print "y,x"; for (i = 1; i < 20; i++) print i / 5 + sin(i * i) "," i / 5
                 print "14,2"; print "1,15" }'
}

@test "a normal mean's scores are those of the closed form, as are WAIC and the metrics" {
    rows y/-1/0/0.5/1/1.5/2/2/0 >y.csv
    fit -n 4000 'y ~ normal(m, 1); m ~ flat' y.csv >fit.draws
    # With d = y - 0.75, sum(d^2) = 8, and a left-out y is 8 d / 7 from normal(mean, sqrt(8 / 7)).
    near "$(total elpd_loo fit.draws)" -12.457 0.04
    near "$(total elpd_waic --criterion waic fit.draws)" -12.441 0.04
    near "$(total p_waic --criterion waic fit.draws)" 1.0625 0.04
    near "$(total rmse --metrics fit.draws)" 1.1429 0.005
    near "$(total r2 --metrics fit.draws)" -0.3061 0.01
    near "$(bdaloo --pointwise fit.draws | cell 1 elpd_loo)" -2.7357 0.03
    # The squared errors are 64 d^2 / 49, where d^2 has the variance 33 / 32. As they are in
    # proportion to the squared deviations, R-squared is the same in any sample of rows.
    near "$(total se_rmse --metrics fit.draws)" 0.2052 0.003
    near "$(total se_r2 --metrics fit.draws)" 0 0.01
}

@test "the errors of RMSE and R-squared are the delta method's" {
    rows y,x/1,0/3,1/2,4/6,5 >d.csv
    fit -n 100 'y ~ normal(x, s); s ~ uniform(2, 2.1)' d.csv >fit.draws
    # Squared errors are 1, 4, 4, 1 and squared deviations 4, 0, 1, 9, with means 2.5 and 3.5.
    near "$(total se_rmse --metrics fit.draws)" 0.273861 1e-6 # sqrt(3 / 4) / (2 sqrt(2.5))
    near "$(total se_r2 --metrics fit.draws)" 0.637354 1e-6   # sd(e - 5 d / 7) / 2 / 3.5
}

@test "a row that settles a slope by itself is repaired under the fit's priors" {
    awk 'BEGIN { print "y,x"; for (i = 1; i <= 20; i++) print i / 20 + sin(i * i) "," i / 20
                 print "300,30" }' >d.csv
    # Quadrature over the four parameters gives the value.
    bdasample --seed 10 -f student 'y ~ x' d.csv >fit.draws 2>/dev/null
    near "$(bdaloo --pointwise fit.draws | cell 21 elpd_loo)" -21.568 0.1
}

@test "a stream, its log_lik columns and its separate chains score alike, on any threads" {
    fit -c 2 'weight ~ group' "$DATA/plants.csv" >fit.draws
    fit --chain 1 'weight ~ group' "$DATA/plants.csv" >1.draws
    fit --chain 2 'weight ~ group' "$DATA/plants.csv" >2.draws
    bdapredict --type log_lik fit.draws | grep -v '^#' >columns.csv
    want=$(total elpd_loo fit.draws)
    near "$(total elpd_loo columns.csv)" "$want" 1e-8
    [[ $(bdaloo 1.draws 2.draws | wc -l) == 2 ]]
    near "$(total elpd_loo 1.draws 2.draws)" "$want" 1e-8
}

@test "CmdStan's chains of one model count as one fit, and its approximations are corrected" {
    stan() { # MODEL ID METHOD
        printf '# %s\n' 'stan_version_major = 2' "model = $1" "method = $3" "id = $2"
        cat
    }
    columns 100 -1 -2 | stan a 1 sample >a1.csv
    columns 100 -1 -2 | stan a 2 sample >a2.csv
    columns 100 -2 -3 | stan b 3 sample >b.csv
    [[ $(bdaloo a1.csv a2.csv b.csv a1.csv | cut -d, -f1,3 | xargs) == \
        'model,elpd_loo a1.csv,-3 a1.csv,-3 b.csv,-5' ]]
    columns 1001 's % 2 ? -2 : -9' 0 's % 2 ? 0 : 900' |
        sed '1s/,.*/,log_p__,log_g__/' | stan c 1 variational >advi.csv
    near "$(total elpd_loo advi.csv)" -2 1e-9
}

@test "repair agrees with brute force on outliers, by matching and by refits" {
    outliers >data.csv
    model='y ~ x; b ~ normal(0, 5); b_Intercept ~ normal(0, 5); sigma ~ exponential(0.5)'
    fit "$model" data.csv >fit.draws
    [[ $(total n_high_k --no-repair fit.draws) == 2 && $(total n_high_k fit.draws) == 0 ]]
    bdaloo --pointwise -j1 fit.draws >repaired.csv
    bdaloo --pointwise -j2 fit.draws | cmp - repaired.csv
    near "$(cell 21 elpd_loo <repaired.csv)" "$(held_out 21 data.csv "$model")" 0.15
    # Equal weights hide the draws' density, which rules out moment matching.
    sed '/^\.chain/s/$/,.log_weight/;/^[0-9]/s/$/,0/' fit.draws >weighted.draws
    bdaloo --pointwise weighted.draws >refitted.csv
    for row in 20 21; do
        [[ $(cell $row method <repaired.csv) == matched && $(cell $row method <refitted.csv) == refit ]]
        near "$(cell $row elpd_loo <refitted.csv)" "$(cell $row elpd_loo <repaired.csv)" 0.15
    done
    run bdaloo --refits 1 weighted.draws
    ((status == 0))
    [[ $output == *"0 moment-matched, 1 refitted, 1 left"* && $output == *"raise --refits"* ]]
}

@test "a far outlier is repaired to its closed form" {
    rows y/-1/0/1/-1/0/1/0/0/0/20 >y.csv
    fit 'y ~ normal(m, 1); m ~ flat' y.csv >fit.draws
    near "$(bdaloo --pointwise fit.draws | cell 10 elpd_loo)" -180.9716 0.15
    near "$(total rmse --metrics fit.draws)" 6.7036 0.02
}

@test "an outlier that no refit's draws reach gets its Student's t density" {
    fit -v y=1,2,3,2,1,2,3,2,500 'y ~ normal(m, s); m ~ flat; s ~ jeffreys' >fit.draws
    # The others give t(7) about 2, with a squared scale of (4 / 7) (9 / 8).
    near "$(bdaloo --pointwise fit.draws | cell 9 elpd_loo)" -44.4022 0.03
    near "$(total rmse --metrics fit.draws)" 176.07 1
}

@test "repair agrees with brute force on a Poisson fit to the roaches" {
    options=(-f poisson 'y ~ sqrt(roach1) + treatment + senior + offset(log(exposure2))'
        -p 'b ~ normal(0, 2.5); b_Intercept ~ normal(0, 5)')
    fit "${options[@]}" "$DATA/roaches.csv" >fit.draws
    [[ $(total n_high_k --no-repair fit.draws) -ge 8 && $(total n_high_k fit.draws) == 0 ]]
    bdaloo --pointwise fit.draws >repaired.csv
    # No refit's draws reach such outliers, but a ratio of evidences does.
    evidence() {
        sed "$1" "$DATA/roaches.csv" | bdafit --seed 1 -n 10 "${options[@]}" |
            sed -n 's/^# log_evidence: //p'
    }
    whole=$(evidence '')
    while IFS=, read -r row elpd _; do
        near "$elpd" "$(awk "BEGIN { print $whole - $(evidence $((row + 1))d) }")" 0.15
    done < <(grep matched repaired.csv)
}

@test "a frequency table scores as its expanded rows, also through log_lik" {
    rows y,x,w/0,0,30/1,0,10/0,1,12/1,1,25/1,2,0 >table.csv
    awk -F, 'NR == 1 { print; next } { for (i = 0; i < $3; i++) print }' table.csv >long.csv
    options=(-n 2000 -f bernoulli -p 'b ~ normal(0, 2); b_Intercept ~ normal(0, 2)')
    fit "${options[@]}" 'y | weights(w) ~ x' table.csv >table.draws
    fit "${options[@]}" 'y ~ x' long.csv >long.draws
    for column in n elpd_loo se_elpd_loo p_loo rmse se_rmse accuracy se_accuracy; do
        near "$(total $column --metrics table.draws)" "$(total $column --metrics long.draws)" 0.1
    done
    near "$(total accuracy --metrics table.draws)" 0.7142857 1e-6
    near "$(total se_accuracy --metrics table.draws)" 0.05182 1e-5
    bdapredict --type log_lik table.draws >log_lik.draws
    near "$(total elpd_loo log_lik.draws)" "$(total elpd_loo table.draws)" 1e-7
}

@test "a row with a fractional weight is left out whole" {
    rows y,w/1,0.5/2,1.5/3,1/2.5,1/1.5,0.2/2,1/1,1/3,1 >data.csv
    fit 'y | weights(w) ~ 1' data.csv >fit.draws
    bdapredict --type log_lik fit.draws | grep -v '^#' >columns.csv
    near "$(total elpd_loo --no-repair fit.draws)" "$(total elpd_loo columns.csv)" 1e-7
}

@test "a raw approximation is corrected, and weighted draws are honoured" {
    rows y/0/1/0/2/1/0/0/3/1/0/1/0 >y.csv
    model='y ~ poisson(rate); rate ~ gamma(2, 1)'
    bdafit --seed 1 -n 20000 -m laplace --no-correct "$model" y.csv >raw.draws
    # Without row 8 the rate is gamma(8, 12), which gives a 3 the chance 120 * 12^8 / 13^11.
    near "$(bdaloo --pointwise raw.draws | cell 8 elpd_loo)" -3.5477 0.04
    near "$(bdaloo --pointwise raw.draws | cell 1 elpd_loo)" -0.8805 0.01
    bdapredict --type log_lik raw.draws >log_lik.draws
    refuses 1 'lack the densities' bdaloo log_lik.draws
    columns 1000 -1 's % 2 ? -2 : -9' 's % 2 ? 0 : -900' | sed '1s/log_lik.3./.log_weight/' >w.csv
    near "$(total elpd_loo w.csv)" -3 1e-9
}

@test "correlated errors are predicted from both neighbours" {
    fit 'level ~ 1 + ar(year)' "$DATA/huron.csv" >fit.draws
    want=$(bdadiag fit.draws | awk -F, -v y="$(sed -n 50,52p "$DATA/huron.csv" | cut -d, -f2 | xargs)" '
        /^b_/ { m = $2 } /^ar/ { a = $2 } /^sigma/ { s = $2 }
        END { split(y, v, " "); w = s * s / (1 + a * a)
              d = v[2] - m - a * (v[1] + v[3] - 2 * m) / (1 + a * a)
              print -log(6.283185 * w) / 2 - d * d / (2 * w) }')
    near "$(bdaloo --pointwise fit.draws | cell 50 elpd_loo)" "$want" 0.03
}

@test "a subsample finds the total and the difference, and the whole sample is exact" {
    head -601 "$DATA/wells.csv" >wells.csv
    fit -n 250 -f bernoulli 'switched ~ dist + arsenic' wells.csv >a.draws
    fit -n 250 -f bernoulli 'switched ~ 1' wells.csv >b.draws
    bdaloo a.draws b.draws >all.csv
    bdaloo --subsample 150 a.draws b.draws >some.csv
    for column in elpd_loo se_elpd_loo p_loo; do
        near "$(cell a.draws $column <some.csv)" "$(cell a.draws $column <all.csv)" 0.8
    done
    near "$(cell b.draws elpd_diff <some.csv)" "$(cell b.draws elpd_diff <all.csv)" 0.8
    se=$(cell a.draws subsampling_se <some.csv)
    near "$se" 0.05 0.045
    near "$(cell a.draws elpd_loo <some.csv)" "$(cell a.draws elpd_loo <all.csv)" \
        "$(awk -v se="$se" 'BEGIN { print 4 * se }')"
    near "$(total elpd_loo --subsample 600 a.draws)" "$(cell a.draws elpd_loo <all.csv)" 1e-8
}

@test "fits to different rows or responses are refused" {
    rows y,a,b/1,NA,1/2,1,NA/3,2,2/4,3,5/6,3,4 >data.csv
    fit 'y ~ a' data.csv >a.draws
    fit 'y ~ b' data.csv >b.draws
    fit 'b ~ y' data.csv >c.draws
    refuses 1 'remove the rows that any model leaves out' bdaloo --no-repair a.draws b.draws
    refuses 1 'different responses' bdaloo --no-repair b.draws c.draws
    fit -f exponential 'time | cens(1 - cens) ~ 1' "$DATA/gehan.csv" >censored.draws
    fit -f exponential 'time ~ 1' "$DATA/gehan.csv" >seen.draws
    refuses 1 'different responses' bdaloo censored.draws seen.draws
}

@test "a transformed response has its Jacobian, and a mass is not compared with a density" {
    fit -n 2000 'log(weight) ~ group' "$DATA/plants.csv" >log.draws
    fit -n 2000 -f lognormal 'weight ~ group' "$DATA/plants.csv" >lognormal.draws
    near "$(bdaloo log.draws lognormal.draws | cell log.draws elpd_loo)" \
        "$(total elpd_loo lognormal.draws)" 0.2
    rows y/1/2/3/2/4/1 >y.csv
    fit -f poisson 'y ~ 1' y.csv | bdapredict --type log_lik >mass.draws
    fit 'y ~ 1' y.csv >density.draws
    refuses 1 'cannot be compared' bdaloo density.draws mass.draws
}

@test "differences, their cautions and the weights follow from the rows, matched by name" {
    columns 100 -1 -2 -3 >a.csv
    columns 100 -3.5 -1 -3 | sed '1s/.*/log_lik[3],log_lik[2],log_lik[1]/' >b.csv
    run bdaloo b.csv a.csv
    ((status == 0))
    [[ $output == *"within 4 of a.csv"* && $output == *"n below 100"* ]]
    [[ $(total elpd_loo b.csv a.csv) == -6 ]]
    near "$(bdaloo a.csv b.csv | cell b.csv se_diff)" 2.598076 1e-6
    near "$(bdaloo a.csv b.csv | cell b.csv p_worse)" 0.718149 1e-6
    near "$(total weight --weighting pseudo-bma a.csv b.csv)" 0.817574 1e-6
    near "$(total weight --weighting pseudo-bma+ a.csv b.csv)" 0.73 0.04
    columns 100 'log(0.8)' 'log(0.8)' 'log(0.2)' >a.csv
    columns 100 'log(0.2)' 'log(0.2)' 'log(0.8)' >b.csv
    near "$(total weight a.csv b.csv)" 0.777778 1e-6 # so that the mixture gives 2/3
}

@test "stacking stays on the simplex far from zero, and a duplicate moves nothing" {
    for k in 1 2 3 4 5; do
        columns 30 "-1e5 - 1000 * $k" "-1e5 + 700 * ($k == 2)" "-1e5 - 3000 * ($k - 1)" >$k.csv
    done
    cp 1.csv twin.csv
    bdaloo -- ?.csv >five.out
    bdaloo -- ?.csv | cmp - five.out
    bdaloo -- ?.csv twin.csv >six.out
    near "$(cell 1.csv weight <five.out)" 0.666667 1e-6
    near "$(cell 2.csv weight <five.out)" 0.333333 1e-6
    near "$(cell 5.csv weight <five.out)" 0 0
    near "$(cell 2.csv weight <six.out)" 0.333333 1e-6
    near "$(cell twin.csv weight <six.out)" 0.333333 1e-6
}

@test "extreme columns neither overflow nor crash" {
    columns 1000 '-1000 + z / 4' '-1 + z / 4' 's == 7 ? log(1e4) : 0' '300 * z' >columns.csv
    bdaloo --pointwise columns.csv >rows.csv 2>notes
    for column in r_eff pareto_k p_loo; do
        near "$(cell 1 $column <rows.csv)" "$(cell 2 $column <rows.csv)" 1e-5
    done
    near "$(cell 1 elpd_loo <rows.csv)" -1000.03125 0.005
    near "$(cell 3 elpd_loo <rows.csv)" 0.001 1e-5
    grep -q 'the tail is constant.*rows: 3$' notes
    grep -q 'Pareto k is above.*rows: 4$' notes
}

@test "bad input and idle options are refused" {
    rows y/1/2/3/2/4/1 >y.csv
    fit 'y ~ 1' y.csv >fit.draws
    columns 30 z 's == 3 ? "NA" : z' >missing.csv
    columns 10 z >short.csv
    bdapredict fit.draws >y_rep.draws
    bdapredict --type log_lik --new y.csv fit.draws >new.draws
    sed 's/^# target: .*/# target: prior/' fit.draws >prior.draws
    refuses 1 'row 2 is missing or infinite' bdaloo missing.csv
    refuses 1 'too few' bdaloo short.csv
    refuses 1 'neither log_lik' bdaloo y_rep.draws
    refuses 1 'bdascore' bdaloo new.draws
    refuses 1 "'prior'" bdaloo prior.draws
    refuses 1 'needs the model' bdaloo --metrics missing.csv
    refuses 2 'no effect' bdaloo --weighting stacking fit.draws
    refuses 2 'no effect' bdaloo --criterion waic --refits 2 fit.draws
    refuses 2 'only one' bdaloo - -
}

@test "the order of the rows changes neither a row's score nor its prediction" {
    cp "$DATA/plants.csv" forward.csv
    { head -n 1 forward.csv && tail -n +2 forward.csv | tac; } >backward.csv
    for order in forward backward; do
        bdasample --seed 1 'weight ~ (1 | group)' $order.csv >$order.draws
    done
    near "$(bdaloo --pointwise forward.draws | cell 1 elpd_loo)" \
        "$(bdaloo --pointwise backward.draws | cell 30 elpd_loo)" 0.06
    near "$(bdapredict --type mean --summary forward.draws | cell 1 mean)" \
        "$(bdapredict --type mean --summary backward.draws | cell 30 mean)" 0.02
}
