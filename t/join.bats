#!/usr/bin/env bats
# Streams that stem from one fit.

load helpers

setup() {
    enter_empty_folder
    bdasample --seed 1 -n 250 'Reaction ~ Days' "$DATA/sleep.csv" >fit
}

# joined STATISTIC EXPRESSION FILE FILE, with the tags a and b.
joined() {
    bdadraws --join --as a,b "$3" "$4" | bdacalc "z = $2" | bdadiag -V z -s "$1" | cell z "$1"
}

@test "a fit and its predictions pair by draw, whatever was thinned or selected on the way" {
    slope='abs(mu_b[1] - b_Intercept_a - 4 * b_Days_a)'
    bdadraws --thin 2 fit | bdacalc -w 'sigma > 47' | bdapredict -t mean -v Days=4 >some
    bdapredict -t mean -v Days=4 fit | bdadraws --chain 2,4 --thin 3 >others
    near "$(joined q100 "$slope" fit some)" 0 1e-8
    near "$(joined q100 "$slope" fit others)" 0 1e-8
    near "$(joined q100 "$slope" <(bdadraws --thin 5 fit) others)" 0 1e-8
    bdadraws --join <(bdadraws --thin 5 fit) others | grep -qx '# end: 34 draws'
}

@test "separate predictions have their own noise, and share the effect of a new label" {
    for day in 4 5; do bdapredict -v Days=$day fit >"day$day"; done
    near "$(joined sd 'y_rep_b[1] - y_rep_a[1]' day4 day5)" 68 5
    bdadraws --join --as a,b day4 <(cat day4) 2>&1 >/dev/null | grep 'same simulated'
    bdasample --seed 1 -n 100 'Reaction ~ Days + (1 | Subject)' "$DATA/sleep.csv" >fit
    for day in 4 5; do bdapredict -t mean -v Days=$day -v Subject=new fit >"day$day"; done
    near "$(joined sd 'mu_b[1] - mu_a[1]' day4 day5)" 0.8 0.12
}

@test "what streams share is taken once, and other fits stay independent" {
    bdadraws --reweight 'b_Days / 4' fit >weighted
    bdadraws --join weighted <(bdacalc 'twice = 2 * sigma' weighted) >joined
    same <(bdadiag -V sigma,b_Days joined) <(bdadiag -V sigma,b_Days weighted)
    bdasample --seed 1 -n 250 'Reaction ~ Days; b ~ normal(0, 99)' "$DATA/sleep.csv" >other
    # shellcheck disable=SC2094 # the file is only read
    bdapredict -t mean -v Days=0 fit >mean
    bdadraws --join --as a,b,c other fit mean |
        bdacalc 'apart = b_Days_a - b_Days_b' 'alike = abs(mu_c[1] - b_Intercept_b)' | bdadiag >out
    near "$(cell apart sd <out)" 1.76 0.15
    near "$(cell alike mean <out)" 0 1e-8
}

@test "streams that cannot be paired are refused" {
    join() { bdadraws --join --as a,b "$@"; }
    refuses 1 'resampled apart' join fit <(bdadraws --resample 1000 fit)
    refuses 1 'weigh its draws differently' join fit <(bdadraws --reweight 'b_Days / 4' fit)
    refuses 1 'no draw in common' join <(bdadraws --chain 1 fit) <(bdadraws --chain 2 fit)
    refuses 1 'in order' join fit <(bdadraws --chain 2 fit && bdadraws --chain 1 fit)
    refuses 1 'cut short' join <(bdadraws --chain 1 fit) <(head -n -1 fit)
    refuses 1 'earlier release' join fit <(bdapredict fit | grep -v '^# noise')
    refuses 1 '--as a,b' bdadraws --join fit <(bdacalc 'sigma = 2 * sigma' fit)
    refuses 1 'not independent' join fit \
        <(bdasample --seed 1 -n 250 --thin 2 'Reaction ~ Days' "$DATA/sleep.csv")
    bdasample --seed 1 -n 20 'level ~ rw(year)' "$DATA/huron.csv" >fit
    refuses 1 together join <(bdapredict -v year=1973 fit) <(bdapredict -v year=1980 fit)
}
