#!/usr/bin/env bats
# Posteriors with several modes, spikes or steps. Values that have no closed form are from quadrature.

load helpers

leverage() {
    awk 'BEGIN { print "y,x"; for (i = -10; i <= 10; i++) print i / 10 + sin(i * i) / 10 "," i / 10
                 for (i = 0; i < 4; i++) print -8 - i / 5 "," 8 + i / 4 }' >d.csv
}

@test "each sampler and bdafit give two roots their shares" {
    # The prior's odds of 6 against -6 are exp(1.5).
    model=(--seed 1 -v y=36 'y ~ normal(m^2, 1); m ~ normal(2, 4)')
    for method in nuts slice gibbs hmc importance; do
        near "$(bdasample -m $method "${model[@]}" | of p_positive m)" 0.8176 0.03
    done
    near "$(bdafit "${model[@]}" | of p_positive m)" 0.8176 0.03
    near "$(bdasample --init m=-6 "${model[@]}" | tee fit.draws | of p_positive m)" 0.8176 0.03
    grep -qx '# modes: 2' fit.draws
    # The two roots' prior densities, each over the slope of 12.
    near "$(bdaloo --criterion evidence fit.draws | cell fit.draws log_evidence)" -5.088 0.02
}

@test "a chain's draws of several modes depend on neither the threads nor the other chains" {
    model=(--seed 1 -n 100 --thin 1 -v y=36 'y ~ normal(m^2, 1); m ~ normal(2, 4)')
    bdasample -j 2 -c 2 "${model[@]}" 2>/dev/null | grep '^2,' >joint
    same joint <(bdasample -j 1 --chain 2 "${model[@]}" 2>/dev/null | grep '^2,')
}

@test "the mode nearest to the start may hold nothing" {
    model=(--seed 1 -v 'y=0,0.2,-0.1,20,20.1,19.8,20' 'y ~ cauchy(m, 0.2); m ~ normal(0, 50)')
    near "$(bdasample --init m=0 "${model[@]}" | of median m)" 19.98 0.02
    near "$(bdafit -m map "${model[@]}" 2>/dev/null | bdadiag -s mean 2>/dev/null | cell m mean)" 19.989 0.001
}

@test "robust regression resists points of leverage" {
    leverage
    near "$(bdasample --seed 1 -f student 'y ~ x' d.csv | of median b_x)" 1 0.05
    near "$(bdafit --seed 1 -f student 'y ~ x' d.csv 2>/dev/null | of median b_x)" 1 0.05
}

@test "a narrow mode is found among the aliases of a frequency, and beside a broad one" {
    awk 'BEGIN { print "y,t"; for (t = 1; t <= 20; t++) print cos(t) "," t }' >d.csv
    # The aliases are 1, 5.283 and 7.283, and have the prior's odds.
    near "$(bdasample --seed 1 'y ~ normal(cos(w * t), 0.2); w ~ exponential(0.2) T[0, 9]; first = w < 2' d.csv |
        of mean first)" 0.585 0.03
    near "$(bdasample --seed 1 'm ~ uniform(-20, 20); far = m > 6
        target += log(6 * exp(-((m - 9) / 0.05)^2 / 2) + 0.7 * exp(-m^2 / 2))' </dev/null | of mean far)" 0.3 0.03
}

@test "a change point visits both of two like changes" {
    awk 'BEGIN { print "y,t"; for (t = 1; t <= 40; t++) print (t > 10 && t <= 30) * 2 "," t }' >d.csv
    near "$(bdasample --seed 1 'y ~ normal(ifelse(t < c, a, b), 0.7); c ~ uniform(1, 40); (a, b) ~ normal(0, 2)
        late = c > 20.5' d.csv | of mean late)" 0.5 0.04
}

@test "the end of a uniform is a step too" {
    # The posterior is Pareto's, with a least value of 4 and a shape of 5.
    near "$(bdasample --seed 1 -v y=1,2,4,3,2,1 'y ~ uniform(0, top); top ~ flat' | of median top)" 4.595 0.06
}

@test "a vague gamma prior has its conjugate posterior" {
    near "$(bdasample --seed 1 -v y=1,2,3,4,5 'y ~ poisson(l); l ~ gamma(0.0001, 0.0001)' | of mean l)" 3 0.06
}

@test "a spike without mass neither freezes a scale nor passes for an improper posterior" {
    awk 'BEGIN { print "y,i"; for (i = 1; i <= 40; i++) print sin(i * i) * 1.3 "," i }' >d.csv
    priors='mu ~ normal(0, 5); s ~ exponential(1)'
    want=$(bdasample --seed 1 "y ~ normal(mu, sqrt(0.25 + s^2)); $priors" d.csv | of mean s)
    near "$(bdasample --seed 1 "y ~ normal(u[i], s); u[i] ~ normal(mu, 0.5); $priors" d.csv | of mean s)" "$want" 0.02
}

@test "a regression may have more predictors than rows" {
    # Orthogonal rows of squared length 2 make y normal, with a variance of 0.18 + sigma^2.
    awk 'BEGIN { printf "y"; for (j = 0; j < 40; j++) printf ",x%d", j; print ""
                 for (i = 0; i < 20; i++) { printf "%g", sin(i * i) * 1.5
                     for (j = 0; j < 40; j++) printf ",%d", j % 20 == i; print "" } }' >d.csv
    want=$(bdasample --seed 1 'y ~ normal(0, sqrt(0.18 + s^2)); s ~ exponential(1)' d.csv | of mean s)
    near "$(bdasample --seed 1 'y ~ 0 + .; b ~ normal(0, 0.3); sigma ~ exponential(1)' d.csv | of mean sigma)" "$want" 0.02
}

@test "bdafit keeps tails that a normal lacks" {
    for seed in 1 2 3; do
        near "$(bdafit --seed $seed -v y=1 'y ~ student_t(5, m, 1); m ~ flat' 2>/dev/null | of q99 m)" 4.365 0.45
    done
}

@test "modes past counting are owned up to" {
    bdasample --seed 1 -c 1 -n 50 --thin 1 -v y=0.4 'y ~ normal(sin(m), 0.01); m ~ normal(0, 3000)' >fit.draws 2>notes
    grep -q '^# trouble: .*too many modes' fit.draws
    refuses 3 'too many modes' bdadiag --check fit.draws
}

@test "a narrow prior with heavy tails shares the mass with the data that it contradicts" {
    awk 'BEGIN { print "x,y"; for (i = 1; i <= 100; i++) printf "%.4f,%.4f\n", sin(i), 0.6 * sin(i) + sin(i * i) }' >d.csv
    priors='b_x ~ cauchy(0, 1e-6); b_Intercept ~ flat; sigma ~ jeffreys'
    for model in 'y ~ x' 'y ~ normal(b_Intercept + b_x * x, sigma)'; do
        # By quadrature over the slope, with the rest integrated out in closed form.
        near "$(bdasample --seed 1 "$model; $priors; far = b_x > 0.1" d.csv | of mean far)" 0.743 0.03
    done
}

@test "no mode is made by an sd that is lost in rounding, though other effects keep theirs" {
    awk 'BEGIN { print "g,x,y"; for (i = 0; i < 300; i++)
        print i % 30 "," int(i / 30) "," (sin(i * i) / 2 + 0.5 < 0.9 ^ int(i / 30) * (0.7 + sin(i % 30) / 5)) }' >d.csv
    model='y ~ bernoulli(inv_logit(u[g])^x * inv_logit(v[g])); r ~ uniform(-1, 1)
        (u[g], v[g]) ~ multi_normal([a, b], [[s^2, r * s * t], [r * s * t, t^2]])
        (a, b) ~ logistic(0, 1); s ~ normal(0, 1) T[0, ]; t ~ normal(0, 1) T[0, ]'
    for seed in 1 2 3 4 5 6 7 8; do
        bdasample --seed "$seed" --thin 1 -c 1 -n 5 --warmup 5 "$model" d.csv >draws 2>notes
        fails grep '^# modes' draws
    done
}

@test "change points with an unknown spread do not all collapse onto their mean" {
    STATE=1010777 simulate g,t,y 'for (g = 0; g < 4; g++) for (t = 1; t <= 10; t++) print g, t, (t > 5) + 0.4 * z()'
    has_moments tau 0.597785 0.314848 'y ~ normal(ifelse(t < c[g], 0, j), s); j = 1; s = 0.4
        c[g] ~ normal(5, tau); tau ~ gamma(3, 3)' d.csv
}
