#!/usr/bin/env bats

load helpers

fit() {
    bdasample --seed 1 "$@" 2>/dev/null
}

# The parameters of this model are all but known, so its rows are standard normal.
KNOWN='Intercept ~ normal(0, 1e-9); sigma ~ constant(1)'

@test "p-values of built-in and written statistics have their closed forms" {
    rows y,x/1,1/-1,0/2,1/0,0 >d.csv
    fit -n 2500 "y ~ 1; $KNOWN" d.csv >f
    bdacheck f -T mean,max -T 'sum(((y - fitted) / sigma)^2), sum(x * y)' >s
    near "$(cell mean observed <s)" 0.5 1e-9
    near "$(cell mean p_value <s)" 0.1587 0.012
    near "$(cell mean p_lower <s)" 0.8413 0.012
    near "$(cell max p_value <s)" 0.0879 0.01
    near "$(cell 'sum(((y - fitted) / sigma)^2)' p_value <s)" 0.1991 0.012
    near "$(cell 'sum(x * y)' p_value <s)" 0.0169 0.005
    bdacheck f -T mean --by x >s
    near "$(cell 0 p_lower <s)" 0.2398 0.015
    near "$(cell 1 observed <s)" 1.5 1e-9
}

@test "a prior check has the prior's spread, and ties count on both sides" {
    rows y/1/0/0 >d.csv
    fit --prior-only -n 2500 -f bernoulli 'y ~ 1; Intercept ~ logistic(0, 1)' d.csv >f
    bdacheck f >s 2>notes
    near "$(cell mean p_value <s)" 0.75 0.015
    near "$(cell mean p_lower <s)" 0.5 0.015
    grep -q 'for the prior' notes
    refuses 1 "needs one of: posterior" bdacheck --pit --loo f
}

@test "the roaches refute a Poisson model, and the threads change nothing" {
    fit -n 100 -f poisson 'y ~ roach1 + treatment' "$DATA/roaches.csv" >f
    bdacheck f -j 1 >s
    near "$(cell zeros observed <s)" 0.358779 1e-6
    near "$(cell zeros p_value <s)" 0 0
    near "$(bdacheck f --pit | cell 262 p_value)" 0 1e-6
    bdacheck f -j 3 | cmp - s
    bdacheck f --pit --loo --pointwise -j 3 2>notes | same - <(bdacheck f --pit --loo --pointwise -j 1)
    grep -q 'Pareto k above' notes
}

@test "PIT and LOO-PIT values are those of the predictive distributions" {
    rows y/1/2/3/6 >d.csv
    fit -n 5000 'y ~ 1; Intercept ~ flat; sigma ~ constant(2)' d.csv >f
    near "$(bdacheck f --pit --pointwise | cell 1 pit)" 0.18555 0.004
    near "$(bdacheck f --pit --loo --pointwise | cell 1 pit)" 0.12411 0.004
    [[ $(bdacheck f --coverage --level 0.5,0.7,0.9 | cut -d, -f3 | paste -sd/) == coverage/0.5/0.75/1 ]]
}

@test "the PIT of a correct Poisson(0.5) model is uniform, by seeded randomisation" {
    awk 'BEGIN { print "y"; for (y = split("1213 607 152 25 3", n); y--;) while (n[y + 1]--) print y }' >d.csv
    fit -n 25 -f poisson 'y ~ 1' d.csv >f
    bdacheck f --pit >s
    near "$(cell 2000 sd <s)" 0.2887 0.006
    near "$(cell 2000 p_value <s)" 0.55 0.45
    near "$(bdacheck f --coverage --loo | cell 0.9 coverage)" 0.9 0.02
    bdacheck f --pit | cmp - s
    bdacheck f --pit --seed 2 >reseeded
    fails cmp -s reseeded s
}

@test "the PIT of a truncated Poisson uses its normalised mass" {
    rows y,w/2,2000/6,2000 >d.csv
    fit -n 10 -f poisson 'y | trunc(lb = 2, ub = 6) + weights(w) ~ 1; Intercept ~ normal(log(3), 1e-9)' d.csv |
        bdacheck --pit --by y >s
    near "$(cell 2 mean <s)" 0.14599 0.006
    near "$(cell 6 mean <s)" 0.96715 0.002
}

@test "censored rows are spread over what was observed of them" {
    rows y,c,end,w/1,right,,300/0,left,,300/0,interval,1,300/0.5,none,,1 >d.csv
    fit -n 10 "y | cens(c, end) + weights(w) ~ 1; $KNOWN" d.csv >f
    bdacheck f --pit --by c >s
    near "$(cell right mean <s)" 0.92067 0.01
    near "$(cell left mean <s)" 0.25 0.03
    near "$(cell interval mean <s)" 0.67067 0.02
    near "$(cell none mean <s)" 0.691462 1e-5
    bdacheck f -T mean --by c >s
    near "$(cell right observed <s)" 1.5251 0.015
    near "$(cell left observed <s)" -0.7979 0.02
    near "$(cell interval observed <s)" 0.4599 0.01
    near "$(cell none observed <s)" 0.5 1e-9
    rows y,c/2,right/1,left >d.csv
    fit -f poisson 'y | cens(c) ~ 1; Intercept ~ normal(log(3), 1e-9)' d.csv | bdacheck -T mean --by c >s
    near "$(cell right observed <s)" 4.1653 0.07
    near "$(cell left observed <s)" 0.75 0.025
}

@test "weighted rows are checked as their cases, and categories by their shares" {
    fit -n 50 -f cumulative --levels Sat=Low,Medium,High 'Sat | weights(Freq) ~ Infl' "$DATA/housing.csv" >f
    bdacheck f >s
    near "$(cell 'share[Low]' observed <s)" 0.337299 1e-6
    near "$(cell 'share[Low]' sd <s)" 0.016 0.003
    refuses 1 "no R-squared" bdacheck f --r2
}

@test "R-squared is the share of variance in the means, and weights of draws count" {
    rows y,x/1,0/0,1/3,2/2,3 >d.csv
    fit -n 10 "y ~ x; b ~ constant(1); $KNOWN" d.csv >f
    near "$(bdacheck f --r2 | cell r2 mean)" 0.555556 1e-6
    fit -n 2500 'y ~ 1; Intercept ~ flat; sigma ~ constant(2)' d.csv |
        awk -F, -v OFS=, '/^\./ { $0 = $0 ",.log_weight" } /^[0-9]/ { $0 = $0 "," ($10 > 1.5 ? 0 : -99) } 1' >w
    near "$(bdacheck w -T mean | cell mean p_value)" 0.75 0.02
}

@test "a transformed response is checked on its own scale, and mistakes are named" {
    rows y,z/1,1/2,0/4,2 >d.csv
    fit -n 10 'log(y) ~ 1' d.csv >f
    near "$(bdacheck f | cell mean observed)" 0.693147 1e-6
    refuses 1 "'y'" bdacheck f -T 'mean(y)'
    refuses 1 "one is needed" bdacheck f -T 'log(y) - fitted'
    refuses 2 "--loo has no effect" bdacheck f --loo
    refuses 2 "between 0 and 1" bdacheck f --coverage --level 90
    fit -n 10 'mvbind(y, z) ~ 1' d.csv >f
    near "$(bdacheck f | cell 'max(z)' observed)" 2 0
    near "$(bdacheck f --r2 | cell 'r2(z)' mean)" 0 1e-9
    refuses 1 "one ordered value" bdacheck f --pit
}

@test "a response may have brackets in its name" {
    rows 'w [kg]/1/2/6' >odd.csv
    # shellcheck disable=SC2016
    bdafit '`w [kg]` ~ 1' odd.csv >odd.draws
    [[ $(bdacheck odd.draws | cell mean observed) == 3 ]]
    near "$(bdacheck --r2 odd.draws | cell r2 mean)" 0 1e-9
    bdafit --seed 1 -v y=3,5,9 'y ~ multinomial(p); p ~ dirichlet([1, 1, 1])' >counts.draws
    [[ $(bdacheck counts.draws | cell 'max(y[3])' observed) == 9 ]]
    near "$(bdacheck -T 'sum(y_3)' counts.draws | cell 'sum(y_3)' mean)" 8.5 0.25
}

@test "samples of different sizes are each checked at their own" {
    rows 'a,b/1,2/2,NA/3,NA/2,3' >two.csv
    bdafit --seed 1 'a ~ normal(m, 1); b ~ normal(m, 1); m ~ flat' two.csv >two.draws 2>notes
    [[ $(grep -c 'b is missing in 2 of 4 rows' notes) == 1 ]]
    [[ $(bdacheck two.draws | cell 'mean(b)' observed) == 2.5 ]]
    # The variance of a replicate's mean is 1/6 + 1/2.
    near "$(bdacheck two.draws | cell 'mean(b)' sd)" 0.8165 0.05
}
