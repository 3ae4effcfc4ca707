#!/usr/bin/env bats

load helpers

@test "mean and least coverage on a grid, and coverage at a point" {
    while read -r n method mean least at; do
        bdacover binomial -n "$n" --grid 0.01:0.99:197 >summary
        near "$(cell "$method" mean_coverage <summary)" "$mean" 1e-6
        near "$(cell "$method" min_coverage <summary)" "$least" 1e-6
        near "$(bdacover binomial -n "$n" --at 0.1 | cell "$method" coverage)" "$at" 1e-6
    done <<END
30 wald 0.886763 0.260077 0.808521
30 jeffreys 0.950434 0.888746 0.931782
30 uniform 0.951988 0.879454 0.974173
30 wilson 0.952799 0.924371 0.974173
30 clopper-pearson 0.973547 0.953842 0.992216
100 wald 0.931166 0.633433 0.932416
100 jeffreys 0.949902 0.880567 0.955690
100 uniform 0.950243 0.920627 0.936398
100 wilson 0.950028 0.920627 0.936398
100 clopper-pearson 0.964295 0.954256 0.955690
END
}

@test "the infimum is in a dip that a grid misses" {
    bdacover binomial -n 30 >summary
    [[ $(head -n 1 summary) == method,mean_coverage,min_coverage,mean_width,min_at,level,n ]]
    edge=$(bdacover binomial -n 30 -k 1 | cell wilson lower)
    near "$(cell wilson min_at <summary)" "$edge" 1e-12
    near "$(cell wilson min_coverage <summary)" "$(awk "BEGIN { print (1 - $edge)^30 }")" 1e-6
    [[ $(cell wald min_coverage <summary) == 0 ]]
}

@test "intervals for counts" {
    bdacover binomial -n 10 -k 7 >one
    near "$(cell uniform lower <one)" 0.390257 1e-6
    near "$(cell uniform upper <one)" 0.890737 1e-6
    near "$(cell agresti-coull lower <one)" 0.392325 1e-6
    near "$(bdacover poisson -n 2 -k 0 --side upper | cell garwood upper)" 1.497866 1e-6
    near "$(bdacover binomial -n 1000000000 -k 0 | cell mid-p upper)" 2.995732e-9 1e-15

    # The first example of Newcombe (1998).
    bdacover difference -n 70 --second 80 -k 56,48 >two
    near "$(cell wald lower <two)" 0.0575 1e-4
    near "$(cell newcombe lower <two)" 0.0524 1e-4
    near "$(cell newcombe upper <two)" 0.3339 1e-4
}

@test "curves carry their level and size" {
    bdacover binomial -n 5,6 -m wilson --curve --level 0.9 >curve
    [[ $(head -n 1 curve) == method,theta,coverage,width,level,n ]]
    [[ $(grep -c ',0\.9,6$' curve) == 1001 ]]
    [[ $(bdacover poisson -m score --grid 1:2:5 --curve | wc -l) == 6 ]]
}

@test "a difference's curve is the worst over baselines" {
    bdacover difference -n 8 -m newcombe --at 0.1 >worst
    at() { bdacover difference -n 8 -m newcombe --at 0.1 --baseline "$1" | cell newcombe coverage; }
    near "$(at "$(cell newcombe baseline <worst)")" "$(cell newcombe coverage <worst)" 1e-9
    for baseline in 0 0.2 0.45 0.9; do
        awk "BEGIN { exit $(at $baseline) < $(cell newcombe coverage <worst) }"
    done
}

@test "the least size is the one after the last that fails" {
    last_failure=$(bdacover binomial -n 1:1000 -m wald --at 0.2 |
        awk -F, 'NR > 1 && $3 < 0.93 { n = $6 } END { print n }')
    for sizes in '' -n1:400; do
        bdacover binomial $sizes -m wald --at 0.2 --want 'min_coverage >= 0.93' >least
        [[ $(cell wald n <least) == $((last_failure + 1)) ]]
    done
    [[ $(bdacover binomial -m wilson --want 'mean_width <= 0.1' | cell wilson n) == 235 ]]
    [[ $(bdacover binomial -n 1:50 -m wald --want 'min_coverage > 0' | cell wald n) == NA ]]
}

@test "nonsense is refused" {
    refuses 2 'whole number from 1' bdacover binomial -n 0
    refuses 2 'whole number from 1' bdacover binomial -n 2.5
    refuses 2 'trials with -n' bdacover binomial
    refuses 2 'write --level 0.95' bdacover binomial -n 9 --level 150
    refuses 2 'from 0 to 9, not 10' bdacover binomial -n 9 -k 10
    refuses 2 'cannot be 1.5' bdacover binomial -n 9 --at 1.5
    refuses 2 'below the second' bdacover binomial -n 9 --range 0.6:0.2
    refuses 2 'only one of' bdacover binomial -n 9 --range 0:1 --at 0.5
    refuses 2 "did you mean 'wilson'" bdacover binomial -n 9 -m wilsen
    refuses 2 'from 0 to' bdacover binomial -n 9 -m 'beta(-1, 2)'
    refuses 2 'two sides' bdacover binomial -n 9 -m hpd-uniform --side lower
    refuses 2 '--second has no effect' bdacover binomial -n 9 --second 4
    refuses 2 '--curve has no effect' bdacover binomial -n 9 -k 1 --curve
    refuses 2 'narrower --range' bdacover binomial -n 1e9
    refuses 2 'exposure' bdacover poisson -n 0
    refuses 2 'each group' bdacover difference -n 9 -k 3
    refuses 2 'limited to' bdacover difference -n 5000
    refuses 2 'baseline' bdacover difference -n 9 --baseline 2
    refuses 2 'not a condition' bdacover binomial --want 0.9
}
