#!/usr/bin/env bats

load helpers

sleep_fit() {
    bdasample 'Reaction ~ Days + (1 | Subject)' "$DATA/sleep.csv" "$@"
}

column() {
    awk -F, -v name="$1" '/^#/ { next } !at { for (i = 1; i <= NF; i++) if ($i == name) at = i; next }
                          { print $at }'
}

@test "the stream describes its model, and has Stan's sampler columns" {
    cp "$DATA/wells.csv" .
    bdasample --seed 8 -f bernoulli 'switched ~ dist; b ~ normal(0, 1)' <wells.csv >draws
    for line in 'bda-draws 2' 'model: switched ~ dist' 'family: bernoulli' 'prior: b ~ normal(0, 1)' \
        'method: nuts' 'target: posterior' 'data: wells.csv' 'seed: 8' 'end: 4000 draws'; do
        grep -qxF "# $line" draws
    done
    grep -q '^# default-prior: Intercept ~ normal(' draws
    grep -qx '.chain,.iteration,lp__,accept_stat__,stepsize__,treedepth__,n_leapfrog__,divergent__,energy__,b_Intercept,b_dist' draws
    fails grep -q '^#.*16\.826' draws
    bdasample -E -n 10 -f bernoulli 'switched ~ dist' wells.csv | grep '^#.*16\.826' >/dev/null
}

@test "the recorded priors give the same fit" {
    sleep_fit --seed 1 >draws
    sed -n 's/^# \(model\|default-prior\): //p' draws >model
    bdasample --seed 2 --model model "$DATA/sleep.csv" >again
    fails grep default-prior again
    near "$(bdadiag again | cell sigma mean)" "$(bdadiag draws | cell sigma mean)" 0.2
}

@test "a seed fixes the bytes, whatever the threads and the locale" {
    sleep_fit --seed 3 -n 3000 -j 1 >one
    LC_ALL=de_DE.UTF-8 sleep_fit --seed 3 -n 3000 -j 3 | cmp - one
    sleep_fit -n 200 >first
    sleep_fit -n 200 >second
    fails cmp -s first second
}

@test "chains run apart make the joint run" {
    for k in 1 2 3 4; do sleep_fit --seed 3 --chain $k; done >apart
    sleep_fit --seed 3 >joint
    same <(grep '^[0-9]' apart) <(grep '^[0-9]' joint)
    same <(bdadiag apart) <(bdadiag joint)
    cat apart apart >twice
    refuses 1 chain bdadiag twice
}

@test "two models with one seed have unrelated draws" {
    for sd in 1 1.000001; do
        bdasample --seed 1 --prior-only -v y=0,1 "y ~ 1; Intercept ~ normal(0, $sd)" | column b_Intercept >"$sd"
    done
    near "$(paste 1 1.000001 | awk '{ sum += $1 * $2 } END { print sum / NR }')" 0 0.07
}

@test "the options of the sampler take effect" {
    [[ $(sleep_fit -c 3 -n 7 | grep -c '^[0-9]') == 21 ]]
    [[ $(sleep_fit --thin 5 | column n_leapfrog__ | sort -n | sed -n 1p) -ge 5 ]]
    [[ $(sleep_fit --max-depth 1 --adapt-delta 0.999 | column treedepth__ | sort -n | tail -n 1) == 1 ]]
    near "$(sleep_fit --seed 1 --adapt-delta 0.99 | bdadiag --sampler | cell 1 mean_accept_stat)" 0.995 0.012
    for metric in diag dense low-rank; do
        sleep_fit --seed 1 --warmup 300 --metric $metric | bdadiag --check
    done
}

@test "--init starts a chain where it is told" {
    first_sigma() {
        bdasample --seed 1 --warmup 0 -m hmc --step 1e-12 --leaps 1 -c 1 -n 1 'Reaction ~ Days' "$DATA/sleep.csv" "$@" | column sigma
    }
    near "$(first_sigma --init sigma=1e6 --init b_Days=3)" 1e6 1
    rows sigma,other/1e6,2 >start.csv
    near "$(first_sigma --init start.csv)" 1e6 1
    near "$(first_sigma --init 0)" 48 10
    refuses 2 "did you mean 'sigma'" sleep_fit --init sgima=1
    refuses 1 'sigma cannot be -1, which is outside' sleep_fit --init sigma=-1
}

@test "a run that has not converged says so, with the remedy" {
    output=$(sleep_fit -n 20 2>notes)
    [[ $(<notes) == *'ESS is below'*'take more draws'* ]]
    output=$(sleep_fit --seed 1 2>notes)
    [[ ! -s notes ]]
}

@test "prior draws follow the prior" {
    bdasample --seed 1 --prior-only 'Reaction ~ Days + (1 + Days | Subject)' "$DATA/sleep.csv" \
        -p 'b ~ normal(2, 3) T[2, ]' -p 'sd ~ constant(2)' -p 'sigma ~ gamma(4, 2)' -p 'cor ~ lkj(1)' >draws
    grep -qx '# target: prior' draws
    bdadiag draws >summary
    near "$(cell b_Days mean <summary)" 4.3937 0.12
    near "$(cell sigma mean <summary)" 2 0.07
    near "$(cell 'r_Subject__Days[308]' sd <summary)" 2 0.1
    near "$(cell cor_Subject__Intercept__Days q95 <summary)" 0.9 0.03
}

@test "bad usage is refused with status 2" {
    refuses 2 'no model' bdasample
    refuses 2 "did you mean '--warmup'" sleep_fit --warmpu 5
    refuses 2 "did you mean 'poisson'" sleep_fit -f poison
    refuses 2 'whole number' sleep_fit -n 0
    refuses 2 'between 0 and 1' sleep_fit --adapt-delta 1
    refuses 2 'no effect with --prior-only' sleep_fit --prior-only --thin 2
    refuses 2 'no chain 5 of 4' sleep_fit -c 4 --chain 5
    refuses 2 'comes before the data' bdasample "$DATA/sleep.csv" 'Reaction ~ Days'
    refuses 2 'in quotes' bdasample Reaction '~' Days
}

@test "a response that the family cannot take is refused by line" {
    rows y/1/2/-3 >data.csv
    refuses 1 data.csv:4 bdasample -f poisson 'y ~ 1' data.csv
    refuses 1 trials bdasample -f binomial -v y=1,2 'y ~ 1'
}

@test "a full disk fails, and a closed pipe is quiet" {
    to_full_disk() { sleep_fit >/dev/full; }
    refuses 1 'No space left' to_full_disk
    sleep_fit 2>messages | head -n 1 || true
    [[ ! -s messages ]]
}

@test "a failed fit fails the pipeline" {
    set +o pipefail
    fails bash -c "bdasample 'nothing ~ Days' '$DATA/sleep.csv' | bdadiag"
}
