#!/usr/bin/env bats

load helpers

# first COLUMN prints that cell of the first row.
first() {
    awk -F, -v name="$1" 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) c = i } NR == 2 { print $c }'
}

@test "the two stopping rules" {
    near "$(bdadist 'binomial(12, 0.5)' --at 9 | cell 9 at_least)" 0.072998046875 1e-11
    near "$(bdadist 'neg_binomial(3, 1)' --at 9 | cell 9 at_least)" 0.03271484375 1e-11
    near "$(bdadist 'binomial(12, 0.5)' --at 0:12 | cell 8 above)" 0.072998046875 1e-11
}

@test "moments, quantiles and far tails" {
    near "$(bdadist 'beta(3, 9)' | first median)" 0.235786 1e-6
    near "$(bdadist 'beta(8, 4)' -q 0:1:41 | cell 0.975 quantile)" 0.890737 1e-6
    near "$(bdadist 'exponential(2)' --log --at 5000 | cell 5000 log_above)" -10000 1e-8
    near "$(bdadist 'exponential(2)' --log --upper -q -10000 | first quantile)" 5000 1e-8
    [[ $(bdadist 'cauchy(0, 1)' | first mean) == NA ]]
}

@test "truncation" {
    near "$(bdadist 'poisson(3) T[2, 6]' | first mean)" 3.386861 1e-6
    near "$(bdadist 'poisson(3) T[2, 6]' --at 6 | cell 6 cdf)" 1 1e-12
    near "$(bdadist 'normal(0, 1) T[0, ]' | first variance)" 0.3633802276 1e-9
    near "$(bdadist 'exponential(1) T[1000, ]' --log --upper -q -2000 | first quantile)" 3000 1e-8
    near "$(bdadist 'normal(0, 1) T[0, ]' -n 20000 --seed 1 | bdadiag | cell x mean)" 0.7979 0.02
}

@test "priors from beliefs" {
    [[ $(bdadist beta --matching mean=0.2,size=10) == *'"beta(2, 8)"' ]]
    [[ $(bdadist gamma --matching sd=2,mean=4) == *'"gamma(4, 1)"' ]]
    near "$(bdadist 'normal(0, s) T[0, ]' --matching q95=1.959963984540054 --at 0 | cell 0 density)" 0.797884561 1e-8
    near "$(bdadist dp --points 10 --matching mean=2.928968253968 --at 1 | cell 1 density)" 0.1 1e-9
}

@test "processes" {
    near "$(bdadist 'dp(10)' --points 10 | first mean)" 7.187714 1e-6
    near "$(bdadist 'py(1, 0.25)' --points 150 | first mean)" 11.460138 1e-6
    near "$(bdadist 'dp(1)' --points 1000 --log --at 1000 | cell 1000 log_density)" -5912.128178 1e-6
    [[ $(bdadist 'dp(5)' --leftover 0.01 | cell 0.01 sticks) == 26 ]]
    [[ $(bdadist 'dp(1)' --leftover 0.125 | cell 0.125 sticks) == 4 ]]
    near "$(bdadist 'dp(2)' --leftover 0.001 | cell 0.001 crossing)" 17.036621 1e-6
    [[ $(bdadist 'dp(3)' --sets 0.2,0.5) == *$'\n1,2,-0.025\n'* ]]
    near "$(bdadist 'dp(1)' --sticks 2 -n 20000 --seed 1 | bdadiag | cell leftover mean)" 0.25 0.01
}

@test "nonsense is refused" {
    refuses 1 "did you mean 'beta'" bdadist 'bta(1, 1)'
    refuses 1 'must be positive' bdadist 'beta(0, 1)'
    refuses 1 'no mass' bdadist 'beta(1, 1) T[2, 3]'
    refuses 1 'alpha > -discount' bdadist 'py(-1, 0.5)' --points 3
    refuses 1 'found no normal' bdadist normal --matching q5=3,q95=1
    refuses 1 'found no dp' bdadist dp --points 10 --matching mean=11
    refuses 1 'past the limit' bdadist 'dp(1e6)' --points 1000000
    refuses 2 'not a probability' bdadist 'beta(1, 1)' -q 150
    refuses 2 'unknown arguments' bdadist 'beta(a, 1)'
    refuses 2 'as many beliefs' bdadist beta --matching mean=0.5
    refuses 2 'needs --points' bdadist 'dp(1)'
    refuses 2 'are for dp and py' bdadist 'beta(1, 1)' --points 3
    refuses 2 '--log has no effect' bdadist 'beta(1, 1)' --log
    refuses 2 'at most' bdadist 'beta(1, 1)' --at 1:1e12
    refuses 2 'LO:HI:COUNT' bdadist 'beta(1, 1)' --at 0:0.5
    [[ $(bdadist 'beta(1, 1)' --at 0.5:0.5 | cell 0.5 cdf) == 0.5 ]]
}

@test "quantiles in a fine list are those found one at a time" {
    for law in 'beta(3.5, 9.2)' 'beta(0.02, 0.3)' 'gamma(0.01, 1e9)' 'gamma(1e8, 1)' 'weibull(0.5, 2)'; do
        for tail in '' --upper; do
            bdadist "$law" $tail -q 0:1:401 | tail -n +2 >list
            # Between distant probabilities, nothing is carried over.
            bdadist "$law" $tail -q "$(sed 's/,.*/,0/' list | paste -sd,)" | sed -n '2~2p' |
                paste -d, list - | awk -F, '$2 != $4 && ($2 / $4 - 1)^2 > 1e-20 { print; exit 1 }'
        done
    done
}
