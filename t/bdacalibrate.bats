#!/usr/bin/env bats
# Calibration and frequentist studies, against what is known exactly.

load helpers

study() {
    bdacalibrate --seed 1 "$@"
}

coin() {
    study -m exact -n 100 -r 400 -v y=0 -v n=20 "$@"
}

# agrees FILE VARIABLE COLUMN WANT: within four Monte Carlo errors.
agrees() {
    near "$(cell "$2" "$3" <"$1")" "$4" "$(cell "$2" "se_$3" <"$1" | awk '{ print 4 * $1 }')"
}

@test "a right prior passes, and each wrong one gets its diagnosis" {
    model='y ~ binomial(n, p); p ~ beta(8, 8)'
    coin --check "$model" >right
    agrees right p coverage 0.9
    near "$(cell p contraction <right)" 0.5556 0.12 # n / (n + 16)
    for wrong in '2, 2:too narrow' '200, 200:too wide' '5, 11:too high' '11, 5:too low'; do
        refuses 3 "p, n = 1: ${wrong#*:}" coin --check --generate "p ~ beta(${wrong%:*})" "$model"
    done
}

@test "coverage, bias and risk at a fixed value are those of a shrunken mean" {
    # The estimate is 0.8 times a mean of sd 0.5, and its own sd is sqrt(0.2).
    study -m exact -n 100 -v y=0,0,0,0 --truth m=3 'y ~ normal(m, 1); m ~ normal(0, 1); d = 2 * m' >out
    agrees out m bias -0.6
    agrees out m risk 0.52
    agrees out m coverage 0.63227
    near "$(cell m se_bias <out)" 0.01265 0.001
    near "$(cell m width <out)" 1.47120 1e-5
    near "$(cell m sd_estimate <out)" 0.4 0.04
    [[ $(cell m diagnosis <out) == undercovers && $(cell d truth <out) == 6 ]]
}

@test "t intervals cover at every size, and under skewness only in the end" {
    flat=(-m exact -n 50 -r 300 -v y=0 -V b_Intercept 'y ~ 1; b_Intercept ~ flat; sigma ~ jeffreys')
    study --sizes 3,100 --truth b_Intercept=5,sigma=2 --check "${flat[@]}" | cut -d, -f2- >normal
    agrees normal 3 coverage 0.9
    agrees normal 3 risk 1.33333
    agrees normal 100 risk 0.04
    study --sizes 3,400 --generate 'y ~ lognormal(0, 1)' --truth b_Intercept=1.64872 "${flat[@]}" |
        cut -d, -f2- >skewed
    [[ $(cell 3 diagnosis <skewed) == undercovers && $(cell 400 diagnosis <skewed) == ok ]]
    agrees skewed 400 risk 0.011677
}

@test "mean-field intervals are too narrow, by the factor that theory gives" {
    # The posterior correlation is -0.9258, so the sds are 0.378 of what they should be.
    sum=('y ~ normal(a + b, 1); a ~ normal(0, 1); b ~ normal(0, 1)' -v "y=0,0,0,0,0,0,0,0,0,0,0,0")
    study -r 60 -n 200 -m meanfield --no-correct "${sum[@]}" >raw
    agrees raw a coverage 0.473
    [[ $(cell a diagnosis <raw) == 'too narrow' ]]
    bdafit -m meanfield --no-correct "${sum[@]}" 2>/dev/null | study -r 60 -n 200 | cmp - raw
}

@test "a slow chain is thinned, and so passes" {
    study --check -r 300 -n 400 -m metropolis --step 0.5 -v y=0 'y ~ normal(m, 1); m ~ normal(0, 1)'
}

@test "weighted draws are ranked by their weights" {
    study --check -r 150 -n 200 -m importance -v y=0,0,0 'y ~ poisson(rate); rate ~ gamma(1, 1)'
    refuses 2 'no likelihood' study -m abc -v y=0 'y ~ 1'
}

@test "effects are drawn afresh from the fixed scale" {
    study -r 40 -n 20 --truth 'b_*=250,sd_*=3,sigma=20' -V 'r_*' --pointwise 'Reaction ~ (1 | Subject)' \
        "$DATA/sleep.csv" 2>/dev/null >out
    near "$(awk -F, 'NR > 1 { sum += $4 ^ 2 } END { print sqrt(sum / (NR - 1)) }' out)" 3 0.32
}

@test "every way of writing a response gives the fits of the plainest" {
    rows 's,f,n,label,x/1,3,4,no,1/2,2,4,yes,2/0,5,5,yes,3/4,1,5,no,4/NA,1,5,NA,5/3,0,3,no,2' >data
    same() {
        study -r 20 -m map --truth "$1" -f "$2" "$3" data 2>/dev/null >plain
        study -r 20 -m map --truth "$1" -f "$2" "$4" data 2>/dev/null >other
        near "$(cell b_x risk <other)" "$(cell b_x risk <plain)" 1e-6
    }
    same 'b_*=0.1' binomial 's | trials(n) ~ x' 'cbind(s, f) ~ x'
    same 'b_*=0.1' binomial 's | trials(n) ~ x' 'cbind(s, n - s) ~ x'
    sed -i 's/^NA,1,5/NA,NA,NA/; s/^0,/1,/' data
    same 'b_*=0.1,sigma=1' gaussian 's ~ x' 'log(s / n) ~ x'
    same 'b_*=0.1,sigma=1' gaussian 's ~ x' '1 / s ~ x'
    sed -i 's/^[2-9],/0,/' data
    same 'b_*=0.1' bernoulli 's ~ x' 'label ~ x'
}

@test "threads change nothing, methods meet the same data, and both tables are drawn" {
    plants=(-r 12 --sizes '20,40' --pointwise 'weight ~ group' "$DATA/plants.csv")
    study -j 1 "${plants[@]}" >one
    study -j 3 "${plants[@]}" | cmp - one
    study -m laplace "${plants[@]}" | cut -d, -f1-4 | same - <(cut -d, -f1-4 one)
    [[ $(bdaplot-ascii one) == *'sigma'*'40'*envelope* ]]
    [[ $(coin 'y ~ binomial(n, p); p ~ beta(1, 1)' | bdaplot-ascii) == *'nominal 0.9'* ]]
}

@test "another kind of model is taken from its stream" {
    bdagp --seed 1 -n 100 -v x=1,2,3,4,5,6 -v y=1,3,2,5,4,6 'y ~ x' >gp 2>/dev/null
    study --check -r 40 -n 100 <gp >out
    agrees out lengthscale coverage 0.9
    bdanet --seed 1 -n 10 --hidden 1 -v x=1,2,3 -v y=1,3,2 'y ~ x' >net 2>/dev/null
    refuses 1 'a method of its own' study -r 2 -m laplace <net
}

@test "what cannot be studied is refused" {
    cp "$DATA/plants.csv" .
    refuses 1 'cannot generate' study 'weight ~ 1; sigma ~ flat' plants.csv
    refuses 1 'needed for b_Intercept' study --truth sigma=1 'weight ~ 1; sigma ~ flat' plants.csv
    refuses 1 "did you mean 'sigma'" study --truth sigmaa=1 'weight ~ 1' plants.csv
    refuses 1 'outside the range' study --truth sigma=-1 'weight ~ 1' plants.csv
    refuses 1 'outside the range' study --truth sigma=-1 -v y=0,0,0 'y ~ 1'
    refuses 1 'other variables decide' coin --truth o=1 'y ~ binomial(n, p); p ~ beta(1, 1); o = 2 * p'
    refuses 1 'loses b_group' study --sizes 2 'weight ~ group' plants.csv
    refuses 1 'weighted' study 'weight | weights(weight) ~ 1' plants.csv
    refuses 1 'does not give weight' study -f bernoulli 'weight > 5 ~ 1' plants.csv
    refuses 1 'does not simulate' study -v z=0 --generate 'z ~ 1' 'weight ~ 1 + offset(z)' plants.csv
    refuses 1 '5 of 5 replicates' study -r 5 -m exact -f student 'weight ~ 1' plants.csv
    refuses 2 'no effect' study -m laplace --warmup 10 'weight ~ 1' plants.csv
    refuses 2 'no effect' study --no-correct 'weight ~ 1' plants.csv
    refuses 2 'NAME=NUMBER' study --truth sigma 'weight ~ 1' plants.csv
}
