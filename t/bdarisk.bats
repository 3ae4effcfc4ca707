#!/usr/bin/env bats

load helpers

@test "three estimators of a proportion" {
    bdarisk binomial -n 16 >whole
    bdarisk binomial -n 16 --grid 0.001:0.999:999 >grid
    bdarisk binomial -n 16 --at 0.1 >point
    while read -r rule worst grid_mean mean at; do
        near "$(cell "$rule" max_risk <whole)" "$worst" 1e-8
        near "$(cell "$rule" bayes_risk <whole)" "$mean" 1e-8
        near "$(cell "$rule" max_risk <grid)" "$worst" 1e-8
        near "$(cell "$rule" mean_risk <grid)" "$grid_mean" 1e-8
        near "$(cell "$rule" risk <point)" "$at" 1e-8
    done <<END
mle 0.01562500 0.01042708 0.01041667 0.00562500
bayes 0.01234568 0.00926543 0.00925926 0.00641975
minimax 0.01 0.01 0.01 0.01
END
}

@test "James-Stein" {
    while read -r theta plain positive overshoot within; do
        bdarisk normal --dim 10 --at "$theta" >risks
        near "$(cell james-stein risk <risks)" "$plain" 1e-6
        near "$(cell positive-part risk <risks)" "$positive" 1e-6
        near "$(cell james-stein p_overshoot <risks)" "$overshoot" "$within"
    done <<END
0 2 1.257674 0.3712 1e-4
2 4.375977 3.979923 0.1498 1e-4
5 7.963960 7.962620 0.0003756 1e-7
10 9.396895 9.396895 7.677e-16 1e-19
END
}

@test "dominance" {
    bdarisk normal --dim 10 >stein
    [[ $(cell mle dominated_by <stein) == 'james-stein; positive-part' ]]
    [[ $(cell positive-part dominated_by <stein) == none ]]
    bdarisk binomial -n 16 -e 'bayes,(k + 1) / (n + 2),mle' >same
    [[ $(grep -c ',none$' same) == 3 ]]
    [[ $(bdarisk binomial -n 16 --range 0.4:0.6 -e mle,bayes | cell mle dominated_by) == bayes ]]
}

@test "the worst case is what a fine grid approaches" {
    for loss in absolute 'zero_one(0.1)' 'abs(a - theta)^3'; do
        bdarisk binomial -n 9 -l "$loss" -p 'beta(2, 5)' >exact
        bdarisk binomial -n 9 -l "$loss" -p 'beta(2, 5)' --grid 0:1:30011 >grid
        for rule in mle bayes; do
            awk "BEGIN { r = $(cell $rule max_risk <exact) / $(cell $rule max_risk <grid)
                         exit r < 1 - 1e-9 || r > 1.001 }"
        done
    done
}

@test "under the weighted loss the mle has constant risk, and others none at the ends" {
    bdarisk binomial -n 20 -l weighted -e mle,jeffreys,uniform >risks
    near "$(cell mle max_risk <risks)" 0.05 1e-12
    near "$(cell uniform bayes_risk <risks)" 0.05 1e-12
    [[ $(bdarisk poisson -l weighted -e 'k + 1' | cell 'k + 1' max_risk) == Inf ]]
    near "$(bdarisk poisson -n 4 -l weighted -e minimax | cell minimax max_risk)" 0.25 1e-12
}

@test "a written loss copes with poles of the prior, and with its own" {
    agree() {
        bdarisk binomial -n 6 -p "$1" -e mle,bayes -l "$2" >named
        bdarisk binomial -n 6 -p "$1" -e mle,bayes -l "$3" >written
        for rule in mle bayes; do
            near "$(cell $rule bayes_risk <written)" "$(cell $rule bayes_risk <named)" 1e-9
            near "$(cell $rule max_risk <written)" "$(cell $rule max_risk <named)" 1e-5
        done
    }
    agree 'beta(0.05, 0.05)' squared '(a - theta)^2'
    agree uniform weighted '(a - theta)^2 / (theta * (1 - theta))'
}

@test "a normal mean: LINEX loss, and a rule with a jump" {
    bdarisk normal -l 'exp(a - theta) - (a - theta) - 1' >linex
    near "$(cell bayes bayes_risk <linex)" 0.25 1e-9
    near "$(cell mle max_risk <linex)" 0.648721271 1e-9
    bdarisk normal -e 'x * (abs(x) > 1)' --at 0 >threshold
    near "$(cell 'x * (abs(x) > 1)' risk <threshold)" 0.801251957 1e-8

    # Hodges's rule, whose jump must not be taken for a pole.
    bdarisk normal -n 10000 -e 'x*(abs(x)>0.1)' --grid=-0.2:0.2:141 >hodges
    near "$(cell 'x*(abs(x)>0.1)' max_risk <hodges)" 0.0068885183123 1e-11
}

@test "nonsense is refused" {
    refuses 2 'whole number from 1' bdarisk binomial -n 0
    refuses 2 'trials with -n' bdarisk binomial
    refuses 2 "did you mean 'mle'" bdarisk binomial -n 5 -e mlee
    refuses 1 'when k is 5' bdarisk binomial -n 5 -e 'k / (n - k)'
    refuses 2 'write beta(a, b)' bdarisk binomial -n 5 -p 'gamma(1, 1)'
    refuses 2 'how near' bdarisk binomial -n 5 -l 0-1
    refuses 2 '--dim has no effect' bdarisk binomial -n 5 --dim 3
    refuses 2 '--prior has no effect' bdarisk binomial -n 5 -e mle --at 0.5 -p uniform
    refuses 2 'no minimax rule' bdarisk poisson -e minimax
    refuses 2 'cannot be -1' bdarisk poisson --at -1
    refuses 2 '--dim 3 or more' bdarisk normal --dim 2 -e james-stein
    refuses 2 'squared or weighted' bdarisk normal --dim 4 -l absolute
    refuses 1 'diverges' bdarisk normal -e '1 / x'
    refuses 1 'undefined' bdarisk normal -e 'sqrt(x)'
}
