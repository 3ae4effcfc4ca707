#!/usr/bin/env bats

load helpers

# Forty rows of a logistic regression with two correlated predictors.
logistic() {
    awk 'BEGIN { print "y,x1,x2"
        for (i = 1; i <= 40; i++) print (i * 7 % 5 < 2 + (i > 25)) "," i / 20 - 1 "," i / 20 - 1 + i * 3 % 7 / 7 - 0.4 }' |
        bdafit --seed 1 -f bernoulli "$@" 'y ~ 0 + x1 + x2; b ~ normal(0, 2)'
}

# comment KEY prints a comment of the stream on standard input.
comment() {
    sed -n "s/^# $1: //p"
}

# tall ROWS prints a logistic regression whose rows all differ, sorted by a predictor.
tall() {
    awk -v n="$1" 'BEGIN { print "y,a,b"
        for (i = 1; i <= n; i++) print (i * 0.618034 % 1 < 0.3 + 0.4 * i / n) "," i / n "," i * 0.414214 % 1 }'
}

@test "every corrected approximation agrees with the grid, in moments and evidence" {
    for link in logit probit; do
        logistic --link $link -m grid --summary >truth
        evidence=$(logistic --link $link -m grid | comment log_evidence)
        sd=$(cell b_x1 sd <truth)
        for method in grid laplace 'laplace --df 4' 'laplace --split' pathfinder fullrank ep; do
            # shellcheck disable=SC2086
            logistic --link $link -m $method >draws
            [[ $(comment target <draws) == posterior ]]
            near "$(comment log_evidence <draws)" "$evidence" 0.02
            near "$(bdadiag draws | cell b_x1 mean)" "$(cell b_x1 mean <truth)" "$sd"e-1
            near "$(bdadiag draws | cell b_x1 sd)" "$sd" "$(awk "BEGIN { print $sd / 20 }")"
        done
        near "$(logistic --link $link -m ep --no-correct | comment log_evidence)" "$evidence" 0.005
        near "$(logistic --link $link -m fullrank --no-correct | comment elbo)" "$evidence" 0.01
    done
}

@test "raw approximations of a normal posterior have its closed form" {
    fit() {
        bdafit -v x=1,2,3 -v y=1,2,3.2 "$@" 'y ~ 0 + x; b ~ normal(0, 1); sigma ~ constant(0.5)'
    }
    for method in laplace meanfield fullrank; do
        fit -m $method --no-correct --summary --quantiles 97.5 >summary
        near "$(cell b_x mean <summary)" 1.024561 1e-6
        near "$(cell b_x mode <summary)" 1.024561 1e-6
        near "$(cell b_x sd <summary)" 0.132453 1e-6
        near "$(cell b_x q97.5 <summary)" 1.284165 1e-6
    done
    fit -m laplace --no-correct >draws
    [[ $(comment target <draws) == approximation ]]
    near "$(awk -F, '$2 == 7 { printf "%.9f", $3 - $4 }' draws)" "$(fit | comment log_evidence)" 1e-6
}

@test "the mode under flat priors, and the BIC, are those of maximum likelihood" {
    # From glm and lm in R.
    bdafit -m map --summary -f bernoulli 'switched ~ arsenic; b ~ flat; Intercept ~ flat' \
        "$DATA/wells.csv" >summary
    near "$(cell b_arsenic mode <summary)" 0.3791352 1e-6
    near "$(cell b_arsenic sd <summary)" 0.0385302 1e-6
    near "$(bdafit -m laplace -f bernoulli 'switched ~ arsenic; b ~ normal(0, 0.01)' \
        "$DATA/wells.csv" | comment bic)" 4024.6992597 1e-3
    near "$(bdafit -m laplace 'weight ~ group' "$DATA/plants.csv" | comment bic)" 67.2238293 1e-3
    near "$(bdafit -m map --summary 'weight ~ group; b ~ flat; Intercept ~ flat; sigma ~ flat' \
        "$DATA/plants.csv" | cell sigma mode)" 0.5913851 1e-6
}

@test "EP takes trials, weights and offsets as it does the rows that they stand for" {
    fit() {
        bdafit -m ep --no-correct --summary -p 'b ~ normal(0, 2)' -p 'b_Intercept ~ normal(0, 2)' "$@" |
            cell b_x mean
    }
    want=$(fit -f bernoulli -v y=1,0,0,1,1,0 -v x=0,0,0,1,1,1 -v o=1,1,1,0,0,0 'y ~ x + offset(o)')
    near "$(fit -f binomial -v y=1,2 -v n=3 -v x=0,1 -v o=1,0 'y | trials(n) ~ x + offset(o)')" "$want" 1e-5
    near "$(fit -f bernoulli -v y=1,0,1,0 -v w=1,2,2,1 -v x=0,0,1,1 -v o=1,1,0,0 \
        'y | weights(w) ~ x + offset(o)')" "$want" 1e-5
}

@test "mean field is too narrow by the known factor, by either gradient" {
    logistic -m laplace --no-correct | bdacalc 'product = b_x1 * b_x2' | bdadiag >joint
    want=$(awk -v a="$(cell b_x1 sd <joint)" -v b="$(cell b_x2 sd <joint)" \
        -v c="$(cell product mean <joint) $(cell b_x1 mean <joint) $(cell b_x2 mean <joint)" \
        'BEGIN { split(c, m, " "); print a * sqrt(1 - ((m[1] - m[2] * m[3]) / a / b) ^ 2) }')
    for gradient in reparam score; do
        near "$(logistic -m meanfield --no-correct --gradient $gradient --summary | cell b_x1 sd)" "$want" 0.04
    done
}

@test "tall data need only a pilot, and minibatches find the same optimum" {
    tall 20000 >tall.csv
    bdafit --seed 1 -f bernoulli 'y ~ a + b' tall.csv >draws
    [[ $(comment correction <draws) == 'not needed'* && -z $(comment pareto_k <draws) ]]
    bdafit -m map --summary -f bernoulli 'y ~ a + b' tall.csv >top
    bdafit --seed 1 -m fullrank --batch 1000 --summary -f bernoulli 'y ~ a + b' tall.csv >batched
    near "$(cell b_a mean <batched)" "$(cell b_a mode <top)" 0.002
    near "$(cell b_a sd <batched)" "$(cell b_a sd <top)" 0.003
    # A rare predictor leaves its coefficient skewed, however many rows there are.
    awk '{ print $0 "," (NR == 1 ? "rare" : NR < 5) }' tall.csv >rare.csv
    bdafit --seed 1 -n 100 -f bernoulli 'y ~ a + b + rare; b ~ normal(0, 3)' rare.csv >draws
    [[ $(comment correction <draws) == resampled* ]]
}

@test "the maximum of the evidence is REML's, and a normal mean's closed form" {
    # From lmer in R's lme4.
    bdafit --summary --maximize sigma,sd_Subject__Intercept \
        'Reaction ~ Days + (1 | Subject); b ~ flat; Intercept ~ flat' "$DATA/sleep.csv" >summary
    near "$(cell sd_Subject__Intercept mean <summary)" 37.1238 1e-3
    near "$(cell sigma mean <summary)" 30.9912 1e-3
    # The mean of y, 3, has variance tau^2 + 1/4.
    fit() {
        bdafit -v y=2,4,1,5 "$@" -p 'sigma ~ constant(1)'
    }
    fit --maximize tau 'y ~ 1; Intercept ~ normal(0, tau)' >draws
    near "$(bdadiag draws | cell tau mean)" 2.958040 1e-4
    near "$(fit --summary --maximize m 'y ~ 1; Intercept ~ normal(-m, 1)' | cell m mean)" -3 1e-4
    refuses 1 'no effect on sigma' fit --maximize sigma 'y ~ 1'
    refuses 1 "did you mean 'b_Intercept'" fit --maximize b_Intercep 'y ~ 1'
}

@test "written-out models: the two normals for beta(8, 4), and the grid" {
    fit() {
        bdafit -v y=7 -v n=10 'y ~ binomial(n, p); p ~ beta(1, 1)' "$@"
    }
    fit -m map --summary --quantiles 2.5 >summary
    near "$(cell p sd <summary)" 0.144914 1e-6
    near "$(cell p q2.5 <summary)" 0.415974 1e-6
    near "$(fit -m laplace --no-correct --summary --quantiles 2.5 | cell p q2.5)" 0.375878 1e-6
    near "$(fit -m grid --summary --quantiles 2.5 | cell p q2.5)" 0.390257 2e-5
    near "$(fit -m grid | comment log_evidence)" -2.397895 1e-6
    near "$(fit -m laplace | comment bic)" 2.642303 1e-5
}

@test "written-out models: modes on a simplex and at an edge, billions, batches and hyperparameters" {
    near "$(bdafit -m map --summary -v y=3,5,10 'y ~ multinomial(p); p ~ dirichlet([2, 2, 2])' |
        cell 'p[1]' mode)" 0.190476 1e-6
    model='y ~ binomial(n, p); p ~ beta(1, 1)'
    near "$(bdafit -m map --summary -v y=10 -v n=10 "$model" | cell p mode)" 1 1e-6
    for method in grid map 'laplace --no-correct' 'fullrank --no-correct'; do
        # shellcheck disable=SC2086
        bdafit -m $method --summary -v y=2419450000 -v n=4934720000 "$model" >summary
        near "$(cell p mean <summary)" 0.4902912425 1e-8
        near "$(cell p sd <summary)" 7.116343e-6 1e-8
    done
    bdafit --seed 1 -m fullrank --no-correct --batch 300 --summary "$DATA/wells.csv" --model <(
        echo 'switched ~ bernoulli(inv_logit(a + c * arsenic)); a ~ flat; c ~ flat') >summary
    near "$(cell c sd <summary)" 0.0385 0.001
    # Each y has variance tau^2 + 1 about mu, and their mean square about their mean is 5.
    bdafit --summary --maximize mu,tau -v y=-5,-3,-1,1 -v g=1,2,3,4 \
        'y ~ normal(theta[g], 1); theta[g] ~ normal(mu, tau)' </dev/null >summary
    near "$(cell mu mean <summary)" -2 1e-4
    near "$(cell tau mean <summary)" 2 1e-4
}

@test "a poor approximation is refused by default, and marked when it is asked for" {
    awk 'BEGIN { print "y,g,x"; for (i = 0; i < 160; i++) print (i % 80 < 30) "," i % 80 "," sin(i) }' >sparse.csv
    model='y ~ x + (1 | g); sd ~ normal(0, 20)'
    refuses 1 bdasample bdafit --seed 1 -f bernoulli "$model" sparse.csv
    bdafit --seed 1 -m laplace -f bernoulli "$model" sparse.csv >draws 2>notes
    [[ $(comment target <draws) == approximation ]]
    grep -q 'left uncorrected' notes
}

@test "evidence is left out under default priors, and the bytes ignore threads" {
    fit() {
        bdafit --seed 3 -f bernoulli 'switched ~ dist' "$DATA/wells.csv" "$@"
    }
    fit -j 1 >draws
    fit -j 3 | cmp - draws
    [[ -z $(comment log_evidence <draws) && -n $(comment pareto_k <draws) ]]
}

@test "options without effect, and methods that do not apply, are refused" {
    refuses 2 'only with -m laplace' logistic --split
    refuses 2 'only with -m laplace' logistic -m grid --no-correct
    refuses 2 '--draws' logistic -m map -n 5
    refuses 2 'only with --summary' logistic --quantiles 10
    refuses 2 'between 0 and 100' logistic --summary --quantiles 150
    refuses 2 'at least 1' logistic -m laplace --df 0
    refuses 1 'two batches' logistic -m meanfield --batch 10
    refuses 1 'points an axis' logistic -m grid --points 100000
    refuses 1 'logit or probit' logistic -m ep --link cloglog
    refuses 1 'at most 3 parameters' bdafit -m grid -f student 'weight ~ group' "$DATA/plants.csv"
}

@test "a constant that the model does not use is refused" {
    refuses 2 'constant(VALUE)' bdafit -v sigma=1 'weight ~ group' "$DATA/plants.csv"
    refuses 2 '-v k has no effect' bdasample -v y=1,2 -v k=3 'y ~ poisson(r); r ~ gamma(1, 1)'
}

@test "named quantities stand beside a formula, in every method and when the run is continued" {
    # With a known sd of 1 and flat priors, the slope is normal(1.1, sqrt(0.2)).
    set -- -v y=1,3,2,5 -v x=1,2,3,4 'y ~ I(x + 1); b ~ flat; Intercept ~ flat; sigma ~ constant(1)
        twice = 2 * b_I(x+1) / sigma; more = twice + 1'
    for method in exact grid laplace; do
        bdafit --seed 1 -m $method --summary --quantiles 50 "$@" >summary
        near "$(cell more q50 <summary)" 3.2 0.06
        near "$(cell twice sd <summary)" 0.8944 0.04
    done
    near "$(bdafit -m map "$@" | cell 1 more)" 3.2 1e-4
    bdafit --seed 1 "$@" | bdasample --seed 1 >fit.draws
    near "$(bdadiag fit.draws | cell more mean)" 3.2 0.06
    near "$(bdapredict -v x=1 -t mean --summary fit.draws | cell 1 mean)" 1.1 0.06
    near "$(bdafit --maximize sigma -v y=1,2,3 'y ~ 1; Intercept ~ normal(0, 1000); v = sigma^2' |
        bdadiag | cell v mean)" 1 0.01
    refuses 1 'constant()' bdafit -v y=1,3,2 'y ~ 1; sigma = 1'
    refuses 1 "did you mean 'sigma'" bdasample -v y=1,3,2 'y ~ 1; v = sigme^2'
}
