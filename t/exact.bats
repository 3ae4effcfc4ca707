#!/usr/bin/env bats
# bdafit's methods exact, cavi and bootstrap.

load helpers

# fit ARGUMENT... leaves a summary and a stream, by the exact method unless METHOD says otherwise.
fit() {
    bdafit -m "${METHOD:-exact}" --seed 1 --summary "$@" >summary
    bdafit -m "${METHOD:-exact}" --seed 1 "$@" >stream
}

# is VARIABLE STATISTIC VALUE [WITHIN]
is() {
    near "$(cell "$1" "$2" <summary)" "$3" "${4:-1e-6}"
}

comment() {
    sed -n "s/^# $1: //p" stream
}

# The draws agree with the summary, to five standard errors.
draws_agree() {
    bdadiag -s mean,sd,mcse_mean,mcse_sd stream >drawn 2>/dev/null
    for variable; do
        for statistic in mean sd; do
            is "$variable" $statistic "$(cell "$variable" $statistic <drawn)" \
                "$(cell "$variable" mcse_$statistic <drawn | awk '{ print 5 * $1 }')"
        done
    done
}

# The evidence agrees with that of the grid, which sees only the model's density.
evidence_agrees() {
    fit "$@"
    near "$(comment log_evidence)" "$(bdafit -m grid -n 1 "$@" | sed -n 's/^# log_evidence: //p')" 1e-3
}

@test "a chance" {
    fit -v y=2 -v n=10 'y ~ binomial(n, p); p ~ beta(1, 1); odds = p / (1 - p)'
    [[ $(comment posterior) == 'p ~ beta(3, 9)' ]]
    is p median 0.235786
    is p mode 0.2
    is p sd 0.120096
    is odds mean 0.375 0.02
    near "$(comment log_evidence)" -2.3978952728 1e-9
    draws_agree p
    fit -v y=1,0,0 'y ~ bernoulli(1 - p); p ~ jeffreys'
    [[ $(comment posterior) == 'p ~ beta(2.5, 1.5)' ]]
    fit -v y=9 'y ~ neg_binomial(3, p / (1 - p)); p ~ jeffreys'
    [[ $(comment posterior) == 'p ~ beta(3, 9.5)' ]]
    evidence_agrees -v y=9,4 'y ~ neg_binomial(3, p / (1 - p)); p ~ beta(2, 2)'
    [[ $(comment posterior) == 'p ~ beta(8, 15)' ]]
    evidence_agrees -v y=2 -v n=10 'y ~ binomial(n, p); p ~ uniform(0.5, 1)'
    [[ $(comment posterior) == 'p ~ beta(3, 9) T[0.5, ]' ]]
    draws_agree p
}

@test "counts in the billions" {
    fit -v y=3000000000 -v n=9000000000 'y ~ binomial(n, p); p ~ flat'
    near "$(comment log_evidence)" -22.9204904144 1e-8
    is p sd 4.96903995e-6 1e-14
    is p q95 0.333341506735 1e-10
}

@test "a rate" {
    fit -v y=3,1,4,0,2 'y ~ poisson(rate); rate ~ jeffreys'
    [[ $(comment posterior) == 'rate ~ gamma(10.5, 5)' && -z $(comment log_evidence) ]]
    evidence_agrees -v y=2,0,3 -v t=1,2,0.5 'y ~ poisson(t * rate); rate ~ gamma(2, 1)'
    [[ $(comment posterior) == 'rate ~ gamma(7, 4.5)' ]]
    evidence_agrees -v y=2,1.5 'y ~ exponential(1 / m); m ~ inv_gamma(3, 1)'
    [[ $(comment posterior) == 'm ~ inv_gamma(5, 4.5)' ]]
    evidence_agrees -v y=2,1.5 'y ~ gamma(3, 2 * r); r ~ exponential(1)'
    evidence_agrees -v y=2,1.5 'y ~ pareto(1, a); a ~ chi_square(3)'
}

@test "groups, missing rows and independent parts" {
    rows 'g,y,n,k/b,1,4,2/a,3,5,0/b,NA,9,9/b,2,2,1' >data.csv
    evidence_agrees 'y ~ binomial(n, p[g]); p[g] ~ beta(1, 1); k ~ poisson(r); r ~ gamma(1, 1)' data.csv
    [[ $(comment posterior | sort | tr '\n' ';') == 'p[a] ~ beta(4, 3);p[b] ~ beta(4, 4);r ~ gamma(13, 5);' ]]
    fit 'weight ~ normal(mu[group], s[group]); mu[group] ~ flat; s[group] ~ jeffreys' "$DATA/plants.csv"
    is 'mu[ctrl]' mean 5.032
    is 'mu[ctrl]' q95 5.370008
    draws_agree 'mu[trt1]' 's[trt2]'
}

@test "categories" {
    evidence_agrees -v y=7,1,2 'y ~ multinomial(p); p ~ dirichlet([1, 2, 3])'
    [[ $(comment posterior) == '(p[1], p[2], p[3]) ~ dirichlet([8, 3, 5])' ]]
    draws_agree 'p[1]' 'p[3]'
    evidence_agrees -v y=b,a,c,b 'y ~ categorical(p); p[y] ~ jeffreys'
    is 'p[b]' mean 0.4545455
    evidence_agrees -v g=u,v,u -v a=1,2,3 -v b=4,0,1 '(a, b) ~ multinomial([p[g], q[g]])
        (p[g], q[g]) ~ dirichlet([1, 2])'
    is 'p[u]' mean 0.4166667
}

@test "a prior given as a table" {
    fit -v y=1,1,0 'y ~ bernoulli(q); p ~ discrete([0.5, 0.9], [3, 1]); q = 1 - p'
    is p mean 0.5093750
    near "$(comment log_evidence)" "$(awk 'BEGIN { printf "%.12f", log(0.096) }')" 1e-10
    draws_agree p
    bdapredict stream >/dev/null
    fit -v y=2 'y ~ binomial(n, p); n ~ discrete(1:3); p ~ discrete((1:2) / 2)'
    is n mean 2.2307692
    is p mode 1
    refuses 1 'hidden states' bdafit -m exact -v y=2 'y ~ normal(m, s); m ~ discrete(1:3); s ~ exponential(1)'
    refuses 1 'likelihood is zero' bdafit -v y=9 'y ~ binomial(n, 0.5); n ~ discrete(1:3)'
    refuses 1 'finite sum' bdafit -v y=1 'y ~ normal(m, 1); m ~ discrete(1:2, [1e308, 1e308])'
    refuses 1 '100 ranges' bdafit -v y=1 "y ~ normal(m, 1); m ~ discrete([$(seq -s, -f 1:%g 101)])"
}

@test "improper posteriors are refused" {
    refuses 1 improper bdafit -v y=10 -v n=10 'y ~ binomial(n, p); p ~ beta(0, 0)'
    refuses 1 improper bdafit -v y=0 'y ~ exponential(r); r ~ jeffreys'
    refuses 1 improper bdafit -v y=0 'y ~ normal(0, s); s ~ jeffreys'
    refuses 1 improper bdafit -v y=0.1,0.1,0.1 'y ~ normal(m, s); m ~ flat; s ~ jeffreys'
    refuses 1 improper bdafit -v y=1,2 'y ~ normal(m, s); m ~ flat; s ~ flat'
    refuses 1 improper bdafit -v y=1,1,1 'y ~ normal(m, s); m ~ normal(0, 1); s ~ exponential(1)'
    refuses 1 'not conjugate' bdafit -m exact -v y=2 'y ~ poisson(r); r ~ lognormal(0, 1)'
    refuses 1 'not linear' bdafit -m exact -v y=2 'y ~ normal(m^2, 1); m ~ normal(0, 1)'
}

@test "the normal, with its spread as an sd, a variance or a precision" {
    fit -v y=3 'y ~ normal(0, 1 / sqrt(tau)); tau ~ jeffreys'
    [[ $(comment posterior) == 'tau ~ gamma(0.5, 4.5)' ]]
    fit -v y=1000000001,1000000002,1000000006 'y ~ normal(m, sqrt(v)); m ~ flat; v ~ jeffreys'
    [[ $(comment posterior) == *'v ~ inv_gamma(1, 7)'*'m ~ student_t(2, 1000000003, 1.52752523165)' ]]
    evidence_agrees -v y=1,2,6,4 'y ~ normal(m, s); m ~ normal(0, s / sqrt(2)); s ~ sqrt_inv_gamma(3, 2)'
    is m mean 2.166667
    draws_agree m s
    evidence_agrees -v y=1,2,6,4 'y ~ lognormal(m, tau^-0.5); m ~ normal(0, 2); tau ~ gamma(2, 2)'
    draws_agree m tau
    evidence_agrees -v a=1,2 -v b=0,4 '(a, b) ~ multi_normal([m, k], [[2, 1], [1, 3]])
        (m, k) ~ multi_normal([0, 1], [[4, -1], [-1, 1]])'
    draws_agree m k
}

@test "a regression with known noise, as a formula and written out" {
    for model in 'y ~ 0 + x; b_x ~ normal(0, 1); sigma ~ constant(0.5)' \
        'y ~ normal(b_x * x, 0.5); b_x ~ normal(0, 1)'; do
        evidence_agrees -v x=1,2,3 -v y=1,2,3.2 "$model"
        is b_x mean 1.024561
    is b_x sd 0.132453
    draws_agree b_x
    done
}

@test "a regression with flat priors gives the classical interval" {
    fit 'weight ~ group; b ~ flat; Intercept ~ flat; sigma ~ jeffreys' "$DATA/plants.csv"
    is 'b_group[trt1]' q95 0.1038455
    is sigma mode 0.6121417
    draws_agree b_Intercept sigma
}

@test "one unknown scale is integrated out, in a formula as when written out" {
    rows 'g,y,s/a,28,15/b,8,10/c,-3,16/d,7,11/e,-1,9/f,1,11/g,18,10/h,12,18' >schools.csv
    fit 'y ~ normal(t[g], s); t[g] ~ normal(m, tau); m ~ normal(0, 5); tau ~ cauchy(0, 5)' schools.csv
    draws_agree m 't[a]'
    is tau mode 0 0
    mv summary written
    evidence=$(comment log_evidence)
    fit 'y | se(s) ~ (1 | g); Intercept ~ normal(0, 5); sd ~ cauchy(0, 5)' schools.csv
    near "$(comment log_evidence)" "$evidence" 1e-8
    is b_Intercept q5 "$(cell m q5 <written)"
    is sd_g__Intercept median "$(cell tau median <written)"
    evidence_agrees 'extra ~ group; b ~ normal(0, 1); Intercept ~ normal(0, 3); sigma ~ exponential(1)' "$DATA/soporific.csv"
    draws_agree b_group sigma
    fit -v y=1 'y ~ 1'
    is b_Intercept median 1
}

@test "a stream can be predicted from, and sampled on" {
    fit -v y=2,0,3,1,4 'y ~ poisson(rate); rate ~ gamma(2, 1)'
    near "$(bdapredict --summary stream | cell 1 mean)" 2 0.1
    fit 'extra ~ group' "$DATA/soporific.csv"
    near "$(bdapredict --summary stream | cell 1 mean)" 0.75 0.2
}

@test "coordinate ascent finds the known factors of a normal" {
    model='y ~ normal(m, 1 / sqrt(tau)); m ~ flat; tau ~ jeffreys'
    METHOD=cavi fit --no-correct -v y=1,2,6,4,7 "$model"
    is tau mean 0.1538462
    is m sd 1.140175 1e-5
    draws_agree m tau
}

@test "its ELBO is just below the evidence, which the correction restores" {
    set -- 'Reaction ~ Days + (1 | Subject); b ~ normal(0, 20); Intercept ~ normal(300, 50)
        sd ~ sqrt_inv_gamma(3, 3000); sigma ~ constant(30)' "$DATA/sleep.csv"
    fit "$@"
    mv summary truth
    evidence=$(comment log_evidence)
    METHOD=cavi fit "$@"
    near "$(comment elbo)" "$(awk "BEGIN { print $evidence - 0.1 }")" 0.1
    near "$(comment log_evidence)" "$evidence" 0.02
    is sd_Subject__Intercept sd "$(cell sd_Subject__Intercept sd <truth)" 0.3
}

@test "the bootstrap of a mean has Rubin's variance, and weights are repeats" {
    METHOD=bootstrap fit -v y=0,0,0,1 'y ~ 1'
    is b_Intercept mean 0.25 0.01
    is b_Intercept sd 0.193649 0.01
    METHOD=bootstrap fit -v y=0,1 -v w=3,1 -f bernoulli 'y | weights(w) ~ 1'
    is b_Intercept mean -1.5 0.07
    is b_Intercept sd 1.428240 0.08
}

@test "the bootstrap does not trust the family's variance" {
    METHOD=bootstrap fit -n 1000 -f poisson 'y ~ treatment' "$DATA/roaches.csv"
    is b_treatment sd 0.24 0.03
    refuses 1 'share effects' bdafit -m bootstrap 'Reaction ~ (1 | Subject)' "$DATA/sleep.csv"
}

@test "cavi never passes off a narrow factor for few groups as the posterior" {
    # A long chain puts 5% of the sd between groups below 0.107, where the factor has no draws.
    for seed in 1 2 3 4 5 6; do
        bdafit -m cavi --seed $seed 'weight ~ (1 | group)' "$DATA/plants.csv" >fit.draws 2>notes
        grep -q '^# target: approximation' fit.draws
        grep -q 'left uncorrected' notes
    done
}
