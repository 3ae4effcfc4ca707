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
