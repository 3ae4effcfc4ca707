#!/usr/bin/env bats
# Streams of earlier formats mean what they meant.

load helpers

FIXTURES=$ROOT/t/fixtures

@test "a filter turns a stream of version 1 into one of version 2 that says the same" {
    old=$FIXTURES/version-1-formula.draws
    bdadraws "$old" >new.draws
    [[ $(head -1 new.draws) == '# bda-draws 2' ]]
    bdapredict -t log_lik --summary new.draws | same - <(bdapredict -t log_lik --summary "$old")
}

@test "version 1 keeps its unit steps of time, and its comparisons as numbers" {
    old=$FIXTURES/version-1-series.draws
    bdadraws "$old" >new.draws
    for fit in "$old" new.draws; do
        near "$(bdapredict -t log_lik --summary "$fit" | cell 6 mean)" -1.88976038416 1e-8
        near "$(bdapredict -t mean -v x=1 -v t=14.5 --summary "$fit" | cell 1 mean)" -0.477876182 1e-8
    done
    near "$(bdaloo --kfold 2 - <new.draws | cell 'standard input' elpd_kfold)" -13.58 0.4
    refuses 1 'lines differ' bdadiag "$old" <(
        cd "$FIXTURES" && bdasample --chain 2 -n 30 'y ~ 0 + I(x > 3) + ar(2 * t)' version-1.csv)
}

@test "version 1 keeps only its complete rows, and its numbers for categories" {
    bdadraws "$FIXTURES/version-1-responses.draws" | bdapredict -t log_lik --summary >out
    [[ $(cut -d, -f1 out | xargs) == 'row 1 3 4 6 7' ]]
    near "$(cell 4 mean <out)" -2.5357648741 1e-8
    near "$(bdascore "$FIXTURES/version-1-categories.draws" | cell brier estimate)" 0.773915080738 1e-8
}

@test "version 2 keeps its centred terms, its months and its incomplete rows" {
    fit=$FIXTURES/version-2-formula.draws
    near "$(bdapredict -t log_lik --summary "$fit" | cell 3 mean)" -0.666130491573 1e-8
    near "$(bdapredict -t mean -v x=1 -v year=2021 -v g=a -v y=1 -v day=2021-01-31 --summary "$fit" |
        cell 1 mean)" 1.92652502587 1e-8
    near "$(bdapredict -t log_lik --summary "$FIXTURES/version-2-responses.draws" | cell 2 mean)" 0.61081699073 1e-8
}
