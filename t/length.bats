#!/usr/bin/env bats
# A default run goes on until it passes its check, and readers repeat the trouble of one that did not.

load helpers

RIDGE='y ~ normal(a * b * c, 0.3); (a, b, c) ~ lognormal(0, 2)'

@test "a run that falls short goes on, and keeps the draws that were asked for" {
    bdasample --seed 1 -n 250 -v y=1 "$RIDGE" >fit.draws
    grep -q '^# attempts: ' fit.draws
    [[ $(grep -c '^[0-9]' fit.draws) == 1000 ]]
    bdadiag --check fit.draws >/dev/null
}

@test "a run whose thinning is given does not go on, and each reader repeats its trouble" {
    bdasample --seed 1 -n 50 --thin 1 'weight ~ group' "$DATA/plants.csv" >fit.draws 2>notes
    fails grep -q '^# attempts' fit.draws
    grep -q '^# trouble: ESS is below' fit.draws
    fails grep -q '^# trouble: .*take more' fit.draws
    for tool in bdapredict bdacheck bdaloo bdasens 'bdacalc s=sigma' 'bdadecide -l squared'; do
        read -ra words <<<"$tool"
        "${words[@]}" <fit.draws >/dev/null 2>notes
        grep -q 'these draws failed their check' notes
    done
    bdapredict fit.draws 2>/dev/null | bdacalc 'd = 1' 2>notes >/dev/null
    grep -q 'ESS is below' notes
}

@test "recorded trouble fails bdadiag's check, unless other runs or a choice of variables make up for it" {
    bdasample --seed 1 'weight ~ group' "$DATA/plants.csv" >sound.draws
    sed '/^# method/a # trouble: the posterior has too many modes to visit them all' sound.draws >flawed.draws
    refuses 3 'failed its own check' bdadiag --check flawed.draws
    bdadiag --check -V sigma flawed.draws >/dev/null 2>notes
    grep -q 'no other sign of trouble' notes
    for chain in 1 2; do
        bdasample --seed 1 --chain $chain 'weight ~ group' "$DATA/plants.csv"
    done | sed '/^# method/a # trouble: ESS is below 100' >joined.draws
    refuses 0 'no other sign of trouble' bdadiag --check joined.draws
}
