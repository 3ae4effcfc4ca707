#!/usr/bin/env bats
# Importance, rejection, SMC, AIS, particle filters, ABC, temperatures and losses.

load helpers

comment() {
    sed -n "s/^# $1: //p" "$2"
}

# moments DRAWS VARIABLE MEAN SD: within 4 standard errors, if they are worth 1000 draws.
moments() {
    bdadiag -V "$2" -s mean,sd "$1" >summary 2>/dev/null
    near "$(cell "$2" mean <summary)" "$(calc "$3")" "$(calc "0.126 * ($4)")"
    near "$(cell "$2" sd <summary)" "$(calc "$4")" "$(calc "0.1 * ($4)")"
}

# beta_moments DRAWS A B
beta_moments() {
    moments "$1" p "$2 / ($2 + $3)" "sqrt($2 * $3 / ($2 + $3 + 1)) / ($2 + $3)"
}

COIN=(-v y=2 -v n=10 'y ~ binomial(n, p); p ~ beta(3, 2)')
LINE='weight ~ group; Intercept ~ normal(4, 3); b ~ normal(0, 2); sigma ~ constant(0.6)'

@test "the evidence of a conjugate model is within its error, and the errors are of the right size" {
    bdafit -n 1 "$LINE" "$DATA/plants.csv" >exact
    truth=$(comment log_evidence exact)
    for method in importance rejection smc ais 'smc --proposal fitted'; do
        for seed in $(seq "$(calc "3 * ${BDA_EFFORT:-1}")"); do
            # shellcheck disable=SC2086
            bdasample --seed "$seed" -n 100 -m $method "$LINE" "$DATA/plants.csv" >draws 2>/dev/null
            calc "($(comment log_evidence draws) - ($truth)) / $(comment log_evidence_se draws)"
            echo
        done >scores
        awk -v method="$method" '{ sum += $1; squares += $1 * $1 }
            END { print method, sum / NR, sqrt(squares / NR)
                  exit (sqrt(squares / NR) - 1) ^ 2 > 3.5 / NR }' scores
    done
}

@test "each proposal and each kernel leads to the same posterior and evidence" {
    for options in {importance,rejection}' --proposal prior' 'ais --proposal fitted' 'ais --refine 10 --moves 1' \
        'smc -n 400 --kernel '{mala,metropolis,slice}; do
        # shellcheck disable=SC2086
        bdasample --seed 1 -m $options "${COIN[@]}" >draws
        beta_moments draws 5 10
        near "$(comment log_evidence draws)" "$(calc 'log(45 * 12 / 10010)')" \
            "$(calc "4 * $(comment log_evidence_se draws)")"
    done
    bdaloo --criterion evidence draws | grep -q '^draws,smc,'
}

@test "points that the data rule out, and priors that cannot be drawn from" {
    for method in smc ais 'importance --proposal prior' 'rejection --proposal prior'; do
        # shellcheck disable=SC2086
        bdasample --seed 1 -m $method -v y=1,2,3,2,1,2 'y ~ uniform(0, top); top ~ uniform(0, 4)' >draws
        near "$(comment log_evidence draws)" "$(calc 'log((3 ^ -5 - 4 ^ -5) / 20)')" \
            "$(calc "4 * $(comment log_evidence_se draws)")"
        moments draws top '1.25 * (3 ^ -4 - 4 ^ -4) / (3 ^ -5 - 4 ^ -5)' 0.2731
    done
    flat=(-v 'y=1,3' 'y ~ normal(m, 1); m ~ flat')
    bdasample --seed 1 -m smc "${flat[@]}" >draws
    moments draws m 2 'sqrt(0.5)'
    [[ $(comment proposal draws) == fitted && -z $(comment log_evidence draws) ]]
    refuses 1 'improper' bdasample -m smc --proposal prior "${flat[@]}"
}

# The modes are at 6 and -2, and the second is three times as narrow.
@test "smc weighs modes of unlike widths that no chain could cross" {
    bdasample --seed 1 -m smc -v y=6 'y ~ normal(max(m, -3 * m), 0.05); m ~ normal(0, 4)' >draws 2>/dev/null
    upper='exp(-36 / 32)' lower='exp(-4 / 32) / 3'
    near "$(bdadiag -s p_positive draws 2>/dev/null | cell m p_positive)" "$(calc "$upper / ($upper + $lower)")" 0.06
    near "$(comment log_evidence draws)" "$(calc "log(($upper + $lower) / 4 / 2.506628)")" \
        "$(calc "4 * $(comment log_evidence_se draws)")"
}

@test "a proposal that cannot serve is not trusted" {
    bdasample --seed 1 -m importance --proposal prior -v y=30 'y ~ normal(m, 1); m ~ normal(0, 3)' >draws 2>notes
    grep -q 'do not rely' notes
    [[ $(comment target draws) == approximation && -z $(comment log_evidence draws) ]]
    refuses 1 'fewer than 1 in' bdasample -c 1 -m rejection --proposal prior -v y=30 'y ~ normal(m, 1); m ~ normal(0, 3)'
    refuses 1 'use -m smc' bdasample -n 100 -c 1 --seed 1 -m rejection -v y=0 'y ~ normal(0 * m, 1); m ~ student_t(0.5, 0, 1)'
}

@test "a ladder from vague priors that loses the posterior is caught" {
    vague=(--seed 1 -n 100 -v 'y=1.2,3.1,2.2,0.4' 'y ~ normal(m, 1 / sqrt(tau)); m ~ normal(0, 1e5); tau ~ gamma(0.01, 0.01)')
    truth=$(calc "-1.5 * log(6.2831853) - log(2 * 2.506628e5) + 0.01 * log(0.01) - 4.59948 - 0.12037 - 1.51 * log(2.08375)")
    bdasample -m smc --kernel metropolis --moves 2 "${vague[@]}" >draws 2>notes
    grep -q 'starting again' notes
    near "$(comment log_evidence draws)" "$truth" "$(calc "4 * $(comment log_evidence_se draws)")"
    bdasample -m smc --kernel metropolis --moves 2 --proposal prior "${vague[@]}" >draws 2>notes
    [[ $(comment target draws) == approximation && -z $(comment log_evidence draws) ]]
}

# Under about half of the seeds the search misses the step, which holds 0.4% of the posterior.
@test "rejection raises a bound that proves too low" {
    raised=$(calc 'log(10) + 0.04')
    for seed in {1..20}; do
        bdasample --seed "$seed" -m rejection --proposal prior -c 1 -n 20000 \
            'loss += ifelse(abs(m - 0.5) < 0.0002, -log(10), 0); m ~ uniform(0, 1)' >draws
        near "$(comment log-bound draws)" "$raised" 1e-6 && break
    done
    near "$(comment log-bound draws)" "$raised" 1e-6
    near "$(bdacalc 'on = abs(m - 0.5) < 0.0002' <draws | bdadiag -s mean 2>/dev/null | cell on mean)" 0.004 0.0018
}

@test "the draws depend on neither the threads nor the other chains" {
    for method in importance rejection ais smc; do
        bdasample --seed 1 -n 100 -j 1 -m $method "${COIN[@]}" >one 2>/dev/null
        bdasample --seed 1 -n 100 -j 2 -m $method "${COIN[@]}" 2>/dev/null | cmp - one
    done
    bdasample --seed 1 -n 100 -m smc --chain 3 "${COIN[@]}" 2>/dev/null | grep '^3,' | same - <(grep '^3,' one)
}

@test "every method samples the tempered likelihood, and the tempered posterior" {
    for method in nuts slice gibbs smc importance; do
        bdasample --seed 1 -m $method --temperature 4 "${COIN[@]}" >draws
        beta_moments draws 3.5 4
        bdasample --seed 1 -m $method --temperature 0.25 --temper posterior "${COIN[@]}" >draws
        beta_moments draws 17 37
        [[ $(comment target draws) == tempered && -z $(comment log_evidence draws) ]]
    done
    refuses 1 "'tempered'" bdaloo draws
    bdapredict draws >predicted
    [[ $(comment target predicted) == tempered ]]
    bdasample --seed 1 --temperature 1 "${COIN[@]}" | same - <(bdasample --seed 1 "${COIN[@]}")
}

@test "a tempered formula is one with weighted rows, though it would integrate its effects out" {
    awk 'NR <= 61 { print $0 "," (NR == 1 ? "w" : 0.4) }' "$DATA/sleep.csv" >sleep.csv
    priors='Intercept ~ normal(300, 50); b ~ normal(0, 20); sd ~ gamma(4, 0.1); sigma ~ exponential(0.03)'
    bdasample --seed 1 -n 2500 "Reaction | weights(w) ~ Days + (1 | Subject); $priors" sleep.csv | bdadiag >truth
    bdasample --seed 1 --temperature 2.5 "Reaction ~ Days + (1 | Subject); $priors" sleep.csv >draws
    for name in b_Days sd_Subject__Intercept sigma; do
        moments draws $name "$(cell $name mean <truth)" "$(cell $name sd <truth)"
    done
    bdasample --seed 1 --temperature 1000 -f bernoulli 'switched ~ dist' "$DATA/wells.csv" | bdadiag --check
    refuses 1 'temper only the likelihood' bdasample --temperature 2 --temper posterior 'Reaction ~ (1 | Subject)' sleep.csv
    refuses 1 'cannot be tempered' bdasample --temperature 2 'Reaction ~ ar(Days, gr = Subject)' sleep.csv
}

# Once the mean is integrated out, sigma^-2 is gamma(5 / T - 1, 5 / T).
@test "a cold posterior is a power of the density of the parameters as they are reported" {
    bdasample --seed 1 --temperature 0.5 --temper posterior -v y=-1,-1,-1,-1,-1,1,1,1,1,1 \
        'y ~ 1; Intercept ~ flat; sigma ~ flat' | bdacalc 'tau = sigma^-2' >draws
    moments draws tau '9 / 10' '3 / 10'
    refuses 1 improper bdasample --temperature 5 -v y=1,2,4,3 'y ~ 1; Intercept ~ flat; sigma ~ flat'
    refuses 1 improper bdasample --temperature 6.5 --temper posterior -v y=1,2 'y ~ cauchy(m, 1); m ~ cauchy(0, 1)'
}

@test "a loss stands in for a likelihood, and the temperature sets its rate" {
    loss=(-v 'y=1,2,6' 'loss += (y - m)^2; m ~ normal(0, 1)')
    bdasample --seed 1 "${loss[@]}" >draws
    moments draws m '18 / 7' 'sqrt(1 / 7)'
    refuses 1 'a loss is no distribution' bdapredict draws
    bdasample --seed 1 -m smc --temperature 6 "${loss[@]}" >draws
    moments draws m 1.5 'sqrt(1 / 2)'
    bdasample --seed 1 --prior-only "${loss[@]}" >draws
    moments draws m 0 1
    bdasample --seed 1 -m smc "${loss[@]}" >draws
    [[ $(comment proposal draws) == prior && -z $(comment log_evidence draws) ]]
}

@test "the particle filter agrees with NUTS on counts, with gaps and several series" {
    awk 'BEGIN { print "t,g,y"; for (t = 1; t <= 14; t++) if (t % 5) print t "," (t > 7) "," int(4 + 3 * sin(t / 2)) }' >counts.csv
    priors='Intercept ~ normal(1, 0.3)'
    for model in "ar(t, 2, gr = g); sderr ~ gamma(8, 20); pacf ~ normal(0.4, 0.2)" "rw(t, gr = g); sd ~ gamma(8, 30)"; do
        bdasample --seed 1 -f poisson "y ~ $model; $priors" counts.csv >nuts
        bdasample --seed 1 -m particle --particles 32 -f poisson "y ~ $model; $priors" counts.csv >draws
        names=$(grep -m 1 '^\.chain' draws | tr , '\n' | grep -E '^(b_|sd|pacf)|__\[(1|2|8|12)\]')
        for name in $names; do
            bdadiag -V "$name" -s mean,sd nuts >truth 2>/dev/null
            moments draws "$name" "$(cell "$name" mean <truth)" "$(cell "$name" sd <truth)"
        done
    done
    refuses 1 'one latent rw() or ar() term' bdasample -m particle 'y ~ ar(t)' counts.csv
    refuses 1 'one latent rw() or ar() term' bdasample -m particle "${COIN[@]}"
    refuses 2 'limited to' bdasample -m particle --particles 100000000 -f poisson 'y ~ rw(t)' counts.csv
}

# Two rows with covariance [2, 1; 1, 3].
@test "the filter's likelihood is the Kalman filter's" {
    bdasample --seed 1 -m particle --particles 20000 -c 1 -n 20 --warmup 0 -v t=1,2 -v y=1,2 \
        'y ~ 0 + rw(t); sd ~ constant(1); sigma ~ constant(1)' >draws 2>/dev/null
    near "$(cell 1 log_likelihood__ <draws | tail -n 1)" "$(calc '-log(6.2831853) - log(5) / 2 - 7 / 10')" 0.04
}

abc() {
    rows heads/2 >seen.csv
    bdasample --seed 1 -m abc --observed seen.csv 'p ~ beta(3, 2)' --simulator "$@"
}

@test "abc on a sufficient count is exact, from the prior or in rounds" {
    cat >coin.awk <<'END'
NR == 1 { print "heads"; next }
NR == 2 { srand($NF) }
{ k = 0; for (i = 0; i < 10; i++) k += rand() < $1; print k < 9 ? k : "NA" }
END
    for rounds in 1 2; do
        abc 'awk -F, -f coin.awk' -n 1500 --simulations 32000 --rounds $rounds >draws
        beta_moments draws 5 10
        [[ $(comment tolerance draws) == 0 && $(comment target draws) == approximation ]]
    done
    refuses 1 'do not describe a model' bdapredict draws
}

@test "a simulator may hold all its input, or leave a process behind" {
    mkfifo gate
    abc "cat gate 2>&- 3>&- & tac | tac | sed '1s/p/heads/'" --rounds 1 | cat >draws
    : >gate
    [[ $(tail -n 1 draws) == '# end: 1000 draws' ]]
}

@test "a simulator's failure is ours" {
    refuses 1 'status 3' abc "sed '1s/p/heads/'; exit 3" -n 10
    refuses 1 'signal' abc 'kill -9 $$' -n 10
    refuses 1 'stopped after' abc yes -n 10
    refuses 1 'its output: the input is empty' abc true -n 10
    refuses 1 'wrote 2 rows for 250' abc 'head -n 3' -n 10
    refuses 1 "no column 'heads'" abc cat -n 10
    refuses 1 'have all their summaries' abc "sed '1s/p/heads/; 9,\$s/^[^,]*/NA/'" -n 10
    [[ -z $(abc false -n 10 2>/dev/null) ]]
    refuses 2 'needs --simulator' bdasample -m abc 'p ~ beta(1, 1)'
    refuses 1 'only priors' bdasample -m abc --simulator cat --observed seen.csv 'y ~ x'
}

@test "options that would do nothing are refused" {
    refuses 2 'only with -m smc, ais' bdasample --moves 2 "${COIN[@]}"
    refuses 2 'has an effect only' bdasample -m smc --warmup 9 "${COIN[@]}"
    refuses 2 '25 or more' bdasample -m smc -n 1 "${COIN[@]}"
    refuses 2 'without --temperature' bdasample --temper posterior "${COIN[@]}"
    refuses 2 'must be from' bdasample --temperature 0 "${COIN[@]}"
    refuses 1 'a power of the prior' bdasample -m smc --proposal prior --temperature 2 --temper posterior "${COIN[@]}"
}
