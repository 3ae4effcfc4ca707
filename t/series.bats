#!/usr/bin/env bats
# The step in which ar() counts time.
# shellcheck disable=SC2046 # lists of times are meant to be split

load helpers

# series TIME... prints an autoregression whose coefficient is -0.7, with the row's count in i.
series() {
    printf '%s\n' "$@" | awk -v OFS=, 'BEGIN { print "i,t,y" }
        { print NR, $1, y = -0.7 * y + sqrt(-2 * log((NR * 0.7548776662) % 1)) * cos(NR * 3.5804138) }'
}

# dates FIRST STEP [SHIFT] prints 25 dates.
dates() {
    seq -f "$1 + %g ${2#* } ${3:-}" 0 "${2% *}" $((24 * ${2% *})) | date -u -f - +%F
}

# forecast TIME NEXT [OPTIONS] prints the mean of the next response, with the parameters fixed.
forecast() {
    bdasample --seed 1 -c 1 -n 4 "y ~ 0 + ar($1); ar ~ constant(-0.7)" d.csv 2>/dev/null |
        bdapredict -t mean -v "${1%%,*}=$2" "${@:3}" --summary | cell 1 mean
}

# counts_rows NEXT TIME... expects the forecast that is two rows after the last of 25.
counts_rows() {
    series "${@:2}" >d.csv
    near "$(forecast t "$1")" "$(awk -F, 'END { print 0.49 * $3 }' d.csv)" 1e-5
}

@test "the step is the common gap, whole or not" {
    counts_rows 270 $(seq 10 10 250)
    counts_rows 2.7 $(seq 0.1 0.1 2.5)
    counts_rows 1992.167 $(awk 'BEGIN { for (i = 0; i < 25; i++) printf "%.2f\n", 1990 + i / 12 }')
    counts_rows 2020-12-30 $(dates 2020-01-01 '14 days')
    counts_rows 31 $(seq 0 1.5 9) 10 $(seq 11 16) $(seq 17.5 0.5 18) $(seq 26 0.5 30)
}

@test "dates count in months, quarters and years, from any day" {
    counts_rows 2022-03-01 $(dates 2020-01-01 '1 month')
    counts_rows 2022-02-28 $(dates 2020-01-01 '1 month' '- 1 day')
    counts_rows 2026-06-30 $(dates 2020-01-01 '3 months' '- 1 day')
    counts_rows 2026-07-15 $(dates 2000-07-15 '1 year')
}

@test "a reading that is a little late keeps its place" {
    counts_rows 182 $(seq 0 7 70) 79 $(seq 84 7 168)
    counts_rows 2022-03-07 $(dates 2020-01-06 '1 month' | sed '2~3s/6$/2/; 3~4s/6$/3/')
}

@test "days without a reading are gaps, and series need not share a phase" {
    series $(seq 1 35 | awk '$1 % 7 > 1') >d.csv
    near "$(forecast t 37)" "$(awk -F, 'END { print -0.343 * $3 }' d.csv)" 1e-5
    series $(seq 0 7 70) $(seq 3 7 73) | awk '{ print $0 "," (NR == 1 ? "g" : NR <= 12 ? "a" : "b") }' >d.csv
    near "$(forecast 't, gr = g' 80 -v g=b)" "$(awk -F, 'END { print -0.7 * $3 }' d.csv)" 1e-5
    refuses 1 'in steps of 7' forecast 't, gr = g' 80 -v g=a
}

@test "a time off the grid, and times that have none, are refused" {
    series $(dates 2020-01-01 '1 month') >d.csv
    refuses 1 'in steps of 1 month' forecast t 2022-02-02
    refuses 1 'no common step' bdasample 'y ~ ar(sqrt(i))' d.csv
}

@test "refits keep the step of the whole fit" {
    series 0 4 8 12 $(seq 14 2 30) | awk -F, '{ print $0 "," (NR == 1 ? "h" : $2 / 2) }' >d.csv
    for time in t h; do
        bdasample --seed 1 "y ~ 0 + ar($time); ar ~ constant(-0.7); sigma ~ uniform(0.999, 1.001)" \
            d.csv 2>/dev/null | bdaloo --future 1 --time t --start 3 --pointwise 2>/dev/null >$time
    done
    near "$(cell 14 elpd_lfo <t)" "$(cell 14 elpd_lfo <h)" 0.001
}
