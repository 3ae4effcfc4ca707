#!/usr/bin/env bats

load helpers

FIXTURE=$BATS_TEST_DIRNAME/fixtures/version-1.draws

# chains NAMES EXPRESSIONS prints 4 chains of 500 draws; u is uniform, and c is the chain.
chains() {
    awk -v OFS=, "BEGIN {
        srand(1)
        print \".chain\", \"$1\"
        for (c = 1; c <= 4; c++) for (i = 0; i < 500; i++) { u = rand(); print c, $2 }
    }"
}

@test "good chains pass --check, with the fixed columns" {
    chains x u | bdadiag --check >out 2>err
    [[ $(head -n 1 out) == variable,mean,median,sd,mad,q5,q95,rhat,ess_bulk,ess_tail,mcse_mean ]]
    near "$(cell x sd <out)" 0.2887 0.015
    near "$(cell x ess_bulk <out)" 2000 400
    grep -q 'no sign of trouble in 4 chains of 500 draws' err
}

@test "trouble is always said, and with --check is status 3" {
    chains x,y 'u, (c == 2 ? 0.5 : rand())' >stuck
    refuses 0 'stuck at one value of y' bdadiag stuck
    refuses 3 'R-hat is above 1.01 for y' bdadiag --check stuck
    bdadiag --check -V x stuck
    refuses 3 'cannot be judged' bdadiag --check <(chains x u | head -n -1)
}

@test "quantiles interpolate, and statistics are checked" {
    rows x/10/20/30/40 >four
    [[ $(bdadiag -s median,q90,q0,hdi50,p_positive four | tail -n 1) == x,25,37,10,10,30,1 ]]
    refuses 2 "'q150' needs a percentage" bdadiag -s q150 four
    refuses 2 "did you mean 'median'" bdadiag -s mediam four
    refuses 2 'twice' bdadiag -s sd,sd four
}

@test "every statistic in the help has a value" {
    list=$(bdadiag --help | sed -n '/^Statistics/,/^The default/s/^  //p' | sed s/P/20/g | xargs | tr ' ' ,)
    chains x u | bdadiag --stats "$list" >out
    [[ $(head -n 1 out) == *,hdi20_upper,*,mcse_q20 && $(tail -n 1 out) != *NA* ]]
}

@test "constant and missing columns are named, and scale changes nothing" {
    chains x,tiny,k,m 'u, u * 1e-10, 2.5, "NA"' | bdadiag --check >out 2>err
    grep -q 'constant: k' err
    grep -q 'missing in every draw: m' err
    [[ $(cell k sd <out) == 0 && $(cell k rhat <out) == NA && $(cell m mean <out) == NA ]]
    near "$(cell tiny ess_bulk <out)" "$(cell x ess_bulk <out)" 1e-6
    near "$(cell tiny mcse_mean <out)" "$(cell x mcse_mean <out)e-10" 1e-16
}

@test "weights are honoured" {
    rows x,.log_weight/0,0/10,-100 | bdadiag >out
    near "$(cell x mean <out)" 0 1e-9
    near "$(cell x q95 <out)" 0 1e-9
    chains x,.log_weight 'u, log(u)' | bdadiag >out
    near "$(cell x mean <out)" 0.6667 0.02
    near "$(cell x median <out)" 0.7071 0.03
    refuses 3 'ESS is below' bdadiag --check <(chains x,.log_weight 'rand(), 100 * u')
}

@test "variables are chosen by pattern" {
    chosen() { bdadiag --format tsv "$@" "$FIXTURE" | tail -n +2 | cut -f 1 | xargs; }
    [[ $(chosen -V 'b_*') == 'b_Intercept b_g[a,b]' ]]
    [[ $(chosen -V 'b_g[a,b],s?gma') == 'b_g[a,b] sigma' ]]
    [[ $(chosen -V b_g -V z__) == 'b_g[a,b] z__[1]' ]]
    refuses 1 "did you mean 'sigma'" bdadiag -V sigam "$FIXTURE"
}

@test "--sampler reports on each chain" {
    bdadiag --sampler "$FIXTURE" >out 2>err
    [[ $(sed -n 2,3p out) == $(rows 1,8,0,1,3.5,0.5,0.9/2,8,1,0,3.5,0.5,0.9) ]]
    grep -q '1 of 16 draws diverged' err
    grep -q 'greatest tree depth' err
    refuses 3 E-BFMI bdadiag --check <(chains x,energy__ 'u, i')
    refuses 1 divergent__ bdadiag --sampler <(chains x u)
    refuses 2 'no effect' bdadiag --sampler -s mean "$FIXTURE"
}

@test "a failed write is status 1" {
    full() { bdadiag "$@" >/dev/full; }
    refuses 1 'No space left' full --check "$FIXTURE"
}
