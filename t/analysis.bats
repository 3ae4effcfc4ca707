#!/usr/bin/env bats
# The example analysis in data/roaches.

load helpers

copy_analysis() {
    cp -r "$DATA/roaches" "$DATA/roaches.csv" .
    cd roaches || return
    rm -rf out
}

@test "it builds in parallel, and rebuilds only what a change touches" {
    copy_analysis
    own_make -j 8
    xmllint --noout out/*.svg
    [[ $(sed -n 2p out/comparison) == *negbinomial.draws* && $(tail -n 1 out/comparison) == *poisson* ]]
    grep -q '^treat ' out/report.html
    own_make -q

    touch -d '1 minute ago' ../roaches.csv ./* out/*
    echo 'wait = mu[1]; treat = mu[2] + 100' >losses
    own_make -j 8
    [[ $(find out -type f -newer Makefile | sort | xargs) == 'out/negbinomial.decision out/report.html' ]]
}

@test "a fit that fails, or fails the gate, leaves nothing for later steps" {
    copy_analysis
    echo 'y ~ absent' >negbinomial.model
    refuses 2 absent own_make out/negbinomial.check
    [[ -z $(ls out) ]]

    bdasample -f poisson -n 10 --seed 1 --model poisson.model ../roaches.csv >out/poisson.draws
    refuses 2 'poisson.summary] Error' own_make out/poisson.check
    [[ $(ls out) == poisson.draws ]]
}
