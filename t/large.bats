#!/usr/bin/env bats
# The methods that only models with many groups, rows or columns reach.

load helpers

# summarise FILE ARGUMENT... fits d.csv, and leaves the draws in FILE and their summary beside it.
summarise() {
    local file=$1
    shift
    bdasample --seed 1 -c 2 "$@" d.csv >"$file" 2>/dev/null
    bdadiag -s mean,sd "$file" >"$file.csv" 2>/dev/null
}

# agree FILE OTHER WITHIN VARIABLE... compares means and sds, in the other's sds.
agree() {
    local file=$1 other=$2 within=$3 variable statistic sd
    shift 3
    for variable; do
        sd=$(cell "$variable" sd <"$other.csv")
        for statistic in mean sd; do
            near "$(cell "$variable" $statistic <"$file.csv")" \
                "$(cell "$variable" $statistic <"$other.csv")" "$(calc "$within * $sd")"
        done
    done
}

@test "proposed scales have the posterior that quadrature gives" {
    simulate g,s,y 'for (i = 0; i < 150; i++) { s = exp(z() / 2); print i, s, 0.3 * z() + s * z() }'
    priors='sd ~ exponential(1); b_Intercept ~ normal(0, 5)'
    bdafit -m grid --summary "y ~ normal(b_Intercept, sqrt(sd^2 + s^2)); $priors" d.csv >exact
    summarise fit -n 10000 "y | se(s) ~ (1 | g); $priors"
    grep -qx '# moves: proposals' fit
    for statistic in mean sd; do
        near "$(cell sd_g__Intercept $statistic <fit.csv)" "$(cell sd $statistic <exact)" 0.004
    done
}

@test "under counts, they have that of paths alone, from any start" {
    simulate g,x,y 'for (i = 0; i < 300; i++) {
        if (i % 5 == 0) { a = z() / 2; b = z() / 3 }
        x = z(); m = exp(2 + a + b * x); print int(i / 5), x, int(m + sqrt(3 * m) * (2 * u() - 1) + 0.5) }'
    model='y ~ x + (x | g)'
    summarise paths -f poisson --metric low-rank "$model"
    summarise fit -f poisson "$model"
    summarise far -f poisson --init sd_g__x=20 "$model"
    fails grep -q '^# moves' paths
    for file in fit far; do
        grep -qx '# moves: proposals' $file
        agree $file paths 0.2 b_x sd_g__Intercept sd_g__x cor_g__Intercept__x 'r_g__x[7]'
    done
}

@test "widely crossed groups are swept, to the posterior of paths" {
    simulate a,b,c,x,w,y 'for (i = 0; i < 330; i++) { p[i] = z(); q[i] = z() / 2 + i % 6 / 5 }
        for (i = 0; i < 2000; i++) {
            a = i % 330; b = int(330 * u()); x = z(); w = 1 + i % 2
            print a, b, b % 6, x, w, 3 + x + p[a] + q[b] + z() / sqrt(w) }'
    model='y | weights(w) ~ x + (1 | a) + (1 | b) + (1 | c); b_x ~ student_t(3, 0.9, 0.02)'
    summarise paths -n 400 --thin 1 --metric low-rank "$model"
    summarise fit -n 400 "$model"
    summarise far -n 400 --init sigma=30 --warmup 20 "$model"
    for file in fit far; do
        grep -qx '# moves: sweeps' $file
        agree $file paths 0.3 lp__ b_Intercept b_x sigma sd_{a,b,c}__Intercept 'r_b__Intercept[7]'
    done
    summarise written -n 400 'y | weights(w) ~ normal(b_Intercept + b_x * x + s * p[a] + q[b] + r[c], sigma)
        p[a] ~ normal(0, 1); q[b] ~ normal(0, sd_b__Intercept); r[c] ~ normal(0, t)
        (s, t, sd_b__Intercept, sigma) ~ exponential(0.6); b_x ~ student_t(3, 0.9, 0.02)
        b_Intercept ~ uniform(0, 10)'
    grep -qx '# moves: sweeps' written
    agree written paths 0.3 b_x sigma sd_b__Intercept
    same <(bdasample --seed 1 -n 20 -c 2 "$model" d.csv 2>/dev/null | grep '^2,') \
        <(bdasample --seed 1 -n 20 --chain 2 "$model" d.csv 2>/dev/null | grep '^2,')
}

@test "a line for each of many groups is each one's least squares" {
    simulate g,x,y 'for (i = 0; i < 600; i++) print "g" i % 30, 100 + z(), z()'
    read -r slope intercept < <(awk -F, '$1 == "g7" { n++; x += $2; y += $3; xx += $2^2; xy += $2 * $3 }
        END { b = (xy - x * y / n) / (xx - x^2 / n); printf "%.10g %.10g\n", b, (y - b * x) / n }' d.csv)
    bdafit -m laplace --no-correct --seed 1 -n 200 'y ~ 0 + g + g:x; sigma ~ constant(0.001)' d.csv >fit 2>/dev/null
    near "$(of mean 'b_g[g7]:x' <fit)" "$slope" 1e-4
    near "$(of mean 'b_g[g7]' <fit)" "$intercept" 1e-2
}

@test "splines under counts follow their curves, level by level" {
    simulate g,x,y 'for (i = 0; i < 900; i++) {
        x = 6 * u(); print i % 2 ? "a" : "b", x, int(exp(6 + (i % 2 ? sin(x) : cos(2 * x))) + 0.5) }'
    rows g,x/a,1/b,1/b,4.5 >new.csv
    bdasample --seed 1 -c 1 -n 100 -f poisson 'y ~ g + s(x, by = g)' d.csv 2>/dev/null |
        bdapredict --new new.csv --type link | bdadiag -s mean 2>/dev/null | cut -d, -f2 >means
    near "$(sed -n 2p means)" "$(calc '6 + sin(1)')" 0.01
    near "$(sed -n 3p means)" "$(calc '6 + cos(2)')" 0.01
    near "$(sed -n 4p means)" "$(calc '6 + cos(9)')" 0.01
}

@test "the rows of one chain are shared among threads, and all count" {
    seq 36000 | awk -v OFS=, 'BEGIN { print "y,x,w" } { print int($1 / 9001), $1 % 997, $1 % 991 }' >d.csv
    terms=$(printf 'sin(%d * x + w) + ' {1..99})
    for threads in 1 2; do
        bdafit -j $threads --seed 1 -m laplace --no-correct -n 100 -f poisson \
            "y ~ $terms 1; b ~ normal(0, 1e-5)" d.csv >$threads.draws 2>/dev/null
    done
    cmp 1.draws 2.draws
    near "$(of mean b_Intercept <2.draws)" "$(calc 'log(1.5)')" 0.002
}

@test "only a shrinkage prior takes more than 5000 columns" {
    awk 'BEGIN { for (i = 0; i <= 6; i++) {
        printf "%s", i ? i % 2 : "y"
        for (j = 1; j <= 5100; j++) printf i ? ",%d" : ",x%d", i ? i * j % 7 : j
        print "" } }' >d.csv
    refuses 1 'without a shrinkage prior' bdasample 'y ~ .' d.csv
    bdasample -c 1 -n 2 --warmup 2 'y ~ .; b ~ horseshoe()' d.csv 2>/dev/null >fit
    grep -q '^\.chain,.*,b_x5100,' fit
    { seq -s, -f 'x%g' 0 100001 && seq -s, 0 100001 && seq -s, 1 100002; } >wide.csv
    refuses 1 'limit of 100000 terms' bdasample 'x0 ~ .; b ~ horseshoe()' wide.csv
}
