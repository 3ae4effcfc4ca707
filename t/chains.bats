#!/usr/bin/env bats

load helpers

# Every method that bdasample offers.
methods() {
    { bdasample -m '?' 2>&1 || true; } | sed -n 's/.* is not one of //p' | tr -d ,
}

# agrees DRAWS VARIABLE MEAN SD: within the error of 1000 effective draws, which they must be worth.
agrees() {
    local mean sd ess
    IFS=, read -r _ mean sd ess < <(bdadiag -V "$2" --stats mean,sd,ess_bulk "$1" 2>/dev/null | tail -n 1)
    echo "$2 in $1: $mean, $sd, $ess"
    near "$(awk "BEGIN { print ($mean - ($3)) / ($4) }")" 0 0.11
    near "$(awk "BEGIN { print $sd / ($4) }")" 1 0.1
    ((${ess%.*} > 1000))
}

mean_of() {
    awk -F, -v name="$1" '/^#/ { next } !at { for (i = 1; i <= NF; i++) if ($i == name) at = i; next }
                          { sum += $at; n++ } END { print sum / n }'
}

# A cubic with unknown noise, and in `truth` its posterior by quadrature over the precision. As x is
# symmetric, the odd and the even coefficients are two independent pairs given that.
CUBIC='y ~ normal(w0 + w1 * x + w2 * x^2 + w3 * x^3, sigma); sigma = 1 / sqrt(tau)
       tau ~ gamma(1, 0.01); w0 ~ normal(0, 1); w1 ~ normal(0, 1); w2 ~ normal(0, 1); w3 ~ normal(0, 1)'
cubic() {
    awk 'BEGIN {
        print "x,y"
        for (i = 0; i < 20; i++) {
            x = (i - 9.5) / 10; y = sprintf("%.3f", sin(3.1416 * x) + 0.3 * sin(i * i)); print x "," y
            for (p = 0; p <= 6; p++) { xx[p] += x ^ p; xy[p] += x ^ p * y }
            yy += y * y
        }
        for (tau = 0.05; tau < 80; tau += 0.05) {
            height = 10 * log(tau) - 0.01 * tau - tau * yy / 2
            for (p = 0; p < 2; p++) {
                a = 1 + tau * xx[2 * p]; b = tau * xx[2 * p + 2]; c = 1 + tau * xx[2 * p + 4]
                det = a * c - b * b; u = tau * xy[p]; v = tau * xy[p + 2]
                top = (a * v - b * u) / det
                height += (u * (c * u - b * v) / det + v * top - log(det)) / 2
            }
            w = exp(height); mass += w; w3 += w * top; w33 += w * (top * top + a / det)
            s += w / sqrt(tau); ss += w / tau
        }
        print "w3", w3 / mass, sqrt(w33 / mass - (w3 / mass) ^ 2) >"truth"
        print "sigma", s / mass, sqrt(ss / mass - (s / mass) ^ 2) >"truth"
    }'
}

tall() {
    awk 'BEGIN { srand(1); print "x,y"
                 for (i = 0; i < 20000; i++) { x = 4 * rand(); print x "," (rand() < 1 / (1 + exp(2 - x))) } }'
}

@test "every unbiased method finds the same known posteriors" {
    cubic >cubic.csv
    tried=0
    for method in $(methods); do
        case $method in
        abc | particle) continue ;; # they serve other kinds of model
        metropolis) options=(--thin 14) ;;
        mala) options=(--thin 4) ;;
        *) options=() ;;
        esac
        options+=(--seed 1 -m "$method" -n 1500)
        bdasample "${options[@]}" -v y=2 -v n=10 -v k=2,0,3,1,4 >"$method" \
            'y ~ binomial(n, p); p ~ beta(1, 1); k ~ poisson(rate); rate ~ gamma(2, 1)'
        if grep -qx '# target: approximation' "$method"; then
            [[ $method == @(ula|sgld|subsample) ]]
            continue
        fi
        agrees "$method" p '3 / 12' 'sqrt(27 / 13) / 12'
        agrees "$method" rate 2 'sqrt(12) / 6'
        bdasample "${options[@]}" "$CUBIC" cubic.csv >"$method"
        while read -r variable mean sd; do
            agrees "$method" "$variable" "$mean" "$sd"
        done <truth
        tried=$((tried + 1))
    done
    ((tried >= 6))
}

@test "gibbs draws conjugate effects together, however many they are" {
    awk 'BEGIN { print "g,y"; for (g = 1; g <= 300; g++) print g "," g % 7 }' >counts.csv
    bdasample --seed 1 -m gibbs -c 1 -n 1500 'y ~ poisson(rate[g]); rate[g] ~ gamma(0.5, 2)' counts.csv >draws
    agrees draws 'rate[6]' '6.5 / 3' 'sqrt(6.5) / 3'
    near "$(mean_of accept_stat__ <draws)" 1 1e-6
    near "$(mean_of n_evaluations__ <draws)" 1 0
}

@test "gibbs does not crawl where a conjugate parameter is correlated with another" {
    bdasample --seed 1 -m gibbs -c 1 -n 600 -p 'a ~ normal(0, 1000)' -p 'b ~ cauchy(0, 0.01)' \
        'level ~ normal(a + b * year, 1)' "$DATA/huron.csv" >draws
    near "$(bdadiag draws | cell a ess_bulk)" 600 300
}

@test "given scales are in the variables' own units" {
    # A normal proposal of s sds is accepted with probability 2 atan(2 / s) / pi.
    model=(--seed 1 -m metropolis -v 'y=0,0,0,0' 'y ~ normal(mu, 2000); mu ~ flat')
    near "$(bdasample "${model[@]}" --scale 2000 | mean_of accept_stat__)" 0.5 0.03
    near "$(bdasample "${model[@]}" --scale mu=100 --step 5 2>/dev/null | mean_of accept_stat__)" 0.844 0.03

    # Tiny steps are all accepted, so the jumps show the scales, though the predictor is not centred.
    bdasample --seed 1 -m metropolis -c 1 --scale 0.001 --scale b_Days=0.00001 'Reaction ~ Days' \
        "$DATA/sleep.csv" 2>/dev/null | grep -v '^#' |
        awk -F, 'NR > 2 { a += ($7 - p) ^ 2; b += ($8 - q) ^ 2 } { p = $7; q = $8 }
                 END { print sqrt(a / NR), sqrt(b / NR) }' >jumps
    read -r intercept slope <jumps
    near "$intercept" 0.001 0.0001
    near "$slope" 0.00001 0.000001
}

@test "a given step and length are kept, and recorded" {
    bdasample --seed 1 -m hmc --step 0.3 --leaps 5 'weight ~ group' "$DATA/plants.csv" >draws
    near "$(mean_of stepsize__ <draws)" 0.3 0
    near "$(mean_of n_evaluations__ <draws)" 5 0
    grep -qx '# tuning: leaps=5' draws
    run bdasample --seed 1 -m ula --step 3 'weight ~ group' "$DATA/plants.csv" -n 50
    ((status == 0))
    [[ $output == *'-m ula was unstable'* ]]
}

@test "the methods for tall data find the posterior from a few of the rows, and count them" {
    tall >tall.csv
    bdasample --seed 1 -c 2 -f bernoulli 'y ~ x' tall.csv | bdadiag >nuts
    for method in sgld subsample; do
        bdasample --seed 1 -m $method --thin 50 -c 2 -f bernoulli 'y ~ x' tall.csv >draws
        agrees draws b_x "$(cell b_x mean <nuts)" "$(cell b_x sd <nuts)"
        rows=$(mean_of n_rows__ <draws)
        ((${rows%.*} <= 50 * 640))
        total=$(sed -n 's/^# likelihood-evaluations: //p' draws)
        ((total > 2000 * ${rows%.*} && total < 2500 * ${rows%.*}))
    done
    run bdasample -m subsample -n 10 'weight ~ group' "$DATA/plants.csv"
    ((status == 0))
    [[ $output == *'each step uses them all'* ]]
}

@test "chains of every kind depend on neither the threads nor each other" {
    head -n 1300 "$DATA/wells.csv" >wells.csv
    for method in hmc mala ula metropolis slice gibbs sgld subsample; do
        fit=(bdasample --seed 3 -m "$method" -n 20 --warmup 60 -f bernoulli 'switched ~ dist' wells.csv)
        "${fit[@]}" -c 2 -j 1 >joint 2>/dev/null
        "${fit[@]}" -c 2 -j 2 2>/dev/null | cmp - joint
        { "${fit[@]}" --chain 1 && "${fit[@]}" --chain 2; } 2>/dev/null >parts
        same <(grep '^[12],' parts) <(grep '^[12],' joint)
        bdadiag parts >/dev/null
    done
}

@test "options that a method does not use, and bad values, are refused" {
    model=('weight ~ group' "$DATA/plants.csv")
    refuses 2 '--step has an effect only with -m hmc, mala' bdasample --step 1 "${model[@]}"
    refuses 2 '--max-depth has an effect only with -m nuts' bdasample -m hmc --max-depth 5 "${model[@]}"
    refuses 2 '--decay has an effect only with -m sgld' bdasample -m ula --decay 0.5 "${model[@]}"
    refuses 2 'no effect with --step' bdasample -m mala --step 1 --adapt-delta 0.5 "${model[@]}"
    refuses 2 'no effect with --scale' bdasample -m mala --scale 1 --metric diag "${model[@]}"
    refuses 2 'above 0' bdasample -m mala --step 0 "${model[@]}"
    refuses 2 'above 0' bdasample -m mala --scale -1 "${model[@]}"
    refuses 2 'from 0 to 1' bdasample -m sgld --decay 2 "${model[@]}"
    refuses 2 "did you mean 'sigma'" bdasample -m mala --scale sigm=1 "${model[@]}"
    refuses 2 'b_Intercept has none' bdasample -m mala --scale sigma=1 "${model[@]}"
    refuses 1 'sum over rows' bdasample -m sgld 'level ~ ar(year)' "$DATA/huron.csv"
}
