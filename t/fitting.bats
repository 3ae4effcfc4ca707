#!/usr/bin/env bats
# Ordinary data that trip up regression software.

load helpers

# fit ARGUMENT... reads data, and leaves draws, their summary, and the messages in `notes`.
fit() {
    bdasample --seed 1 "$@" >draws 2>notes || { cat notes && false; }
    bdadiag draws >summary 2>/dev/null
}

stat() {
    cell "$1" "$2" <summary
}

# same_posterior A B [FACTOR] compares two summaries, to within a fifth of each sd.
same_posterior() {
    awk -F, -v factor="${3:-1}" '
        FNR == 1 || $1 == "lp__" { next }
        NR == FNR { mean[$1] = $2 * factor; sd[$1] = $4 * factor; next }
        { n++ }
        ($2 - mean[$1]) ^ 2 > (sd[$1] / 5) ^ 2 || $4 < 0.85 * sd[$1] || $4 > 1.15 * sd[$1] { print; bad = 1 }
        END { exit bad || !n }' "$1" "$2"
}

line() {
    awk -v scale="${1:-1}" -v shift="${2:-0}" 'BEGIN {
        print "x,y"
        for (i = 0; i <= 20; i++) printf "%.17g,%.17g\n", shift + i, scale * (3 + i / 2 + sin(7 * i)) }'
}

@test "all ones are not recoded" {
    { echo y && yes 1 | head -n 40 || true; } | fit -f bernoulli 'y ~ 1'
    near "$(stat b_Intercept q5)" 4.5 2
}

@test "with text labels, the success is named" {
    rows y/no/yes/yes/yes/yes/yes | fit -f bernoulli 'y ~ 1'
    grep -q yes notes
    near "$(stat b_Intercept mean)" 1.7 0.4
    rows y/no/yes/yes/yes/yes/yes | fit -f bernoulli --levels y=yes,no 'y ~ 1'
    near "$(stat b_Intercept mean)" -1.7 0.4
}

@test "a response or a predictor that does not vary" {
    rows y,n,g/39,674,0/39,674,1 | fit -f binomial 'y | trials(n) ~ g'
    near "$(stat b_Intercept mean)" -2.8 0.03
    near "$(stat b_g sd)" 0.233 0.015
    rows y,x/1,5/3,5/2,5/4,5/6,5 | fit 'y ~ x'
    grep -q 'b_x does not vary' notes
    near "$(stat b_x rhat)" 1 0.01
}

@test "separation and too few rows give a finite posterior and a note" {
    rows y,x/0,1/0,2/0,3/1,4/1,5/1,6 | fit -f bernoulli 'y ~ x'
    grep -q 'the prior decides' notes
    near "$(stat b_x mean)" 1.8 0.8
    rows y,a,b,c,d/1,2,7,1,8/3,1,4,1,5/2,6,5,3,5 | fit 'y ~ a + b + c + d'
    grep -q 'the prior decides' notes
    bdadiag --check draws
    fit -f bernoulli 'switched ~ dist' "$DATA/wells.csv"
    [[ ! -s notes ]]
}

@test "an empty cell is named" {
    rows y,x,z/0,a,u/0,a,v/0,b,u/1,b,v/1,c,u/1,c,u | fit -f bernoulli 'y ~ x * z'
    grep -E 'c.*v' notes
    bdadiag --check draws
}

@test "aliased columns are named, and refused under flat priors" {
    line | awk -F, 'NR == 1 { print "x1,y,x2"; next } { print $0 "," 2 * $1 }' >data.csv
    fit 'y ~ x1 + x2; b ~ normal(0, 1); sigma ~ constant(1)' data.csv
    grep -q 'b_x2 is aliased with b_x1' notes
    # The data fix b_x1 + 2 b_x2, and the prior gives b_x1 a variance of 4/5 along the rest.
    near "$(stat b_x1 sd)" 0.894 0.04
    near "$(stat b_x2 sd)" 0.447 0.02
    refuses 1 'improper: some columns are aliased' bdasample 'y ~ x1 + x2; b ~ flat' data.csv
}

@test "a prior on b_Intercept lands on the reported intercept" {
    line 1 2000 >data.csv
    for option in --method=nuts --prior-only; do
        fit "$option" 'y ~ x; b_Intercept ~ normal(7, 0.001)' data.csv
        near "$(stat b_Intercept mean)" 7 0.0001
        near "$(stat b_Intercept sd)" 0.001 0.0001
    done
}

@test "a predictor far from zero keeps its variance" {
    rows y,x/1,1000000000/3,1000000001/2,1000000002/5,1000000003 >data.csv
    fit 'y ~ x; b ~ flat; Intercept ~ flat; sigma ~ constant(1)' data.csv
    near "$(stat b_x mean)" 1.1 0.03
    near "$(stat b_x sd)" 0.4472 0.02 # 1 / sqrt(3 * 1.6667)
}

@test "powers of a year are as good as centred ones" {
    line 1 2000 | awk -F, -v OFS=, 'NR > 1 { $2 += ($1 - 2010) ^ 3 / 50 } 1' >data.csv
    fit 'y ~ x + I(x^2) + I(x^3)' data.csv
    near "$(stat 'b_I(x^3)' mean)" 0.02 0.002
    bdadiag --check draws
}

@test "the posterior scales with the response" {
    line | fit 'y ~ x'
    mv summary unit
    for scale in 1e-9 1e9; do
        line $scale | fit 'y ~ x'
        same_posterior unit summary $scale
    done
}

@test "weights are repeated rows" {
    rows y,w/0,9/10,1 | fit 'y | weights(w) ~ 1'
    mv summary weighted
    mv draws weighted.draws
    rows y/0/0/0/0/0/0/0/0/0/10 | fit 'y ~ 1'
    same_posterior weighted summary
    same <(grep default-prior weighted.draws) <(grep default-prior draws)
}

@test "an ordinal order is declared, and its levels stay" {
    rows y/low/high/low/medium/high/low >data.csv
    refuses 1 --levels bdasample -f cumulative 'y ~ 1' data.csv
    fit -f cumulative --levels y=low,medium,high,extreme 'y ~ 1' data.csv
    near "$(stat 'b_Intercept[1]' mean)" -0.4 0.5
    near "$(stat 'b_Intercept[3]' mean)" 5 2
}

@test "odd labels give distinct names" {
    printf '%s\n' y,x,x2,g 1,1,? 2,2,'"a,b"' 4,1,'a b' 3,2,? 5,1,'"a,b"' 7,2,'a b' |
        paste -d, - <(printf '%s\n' '' 007 7 12E999 7 12E999 007) | sed '1s/,$//' >data.csv
    fit 'y ~ factor(x) + x2 + (1 | g)' data.csv
    grep -F ',b_factor(x)[2],b_x2[a b],"b_x2[a,b]",' draws
    [[ $(grep -c '^r_g__Intercept\[\(007\|7\|12E999\)\]' summary) == 3 ]]
}

@test "the order of the rows does not matter" {
    fit 'Reaction ~ Days + (1 | Subject)' "$DATA/sleep.csv"
    mv summary sorted
    { head -n 1 "$DATA/sleep.csv" && tail -n +2 "$DATA/sleep.csv" | sort; } |
        fit 'Reaction ~ Days + (1 | Subject)'
    same_posterior sorted summary
}

@test "columns named like parameters stay columns" {
    line | awk -F, -v OFS=, 'NR == 1 { print "b,sigma"; next } 1' >data.csv
    fit 'sigma ~ b; b ~ normal(0, 10); sigma ~ constant(2)' data.csv
    near "$(stat b_b mean)" 0.5 0.05
    near "$(stat sigma mean)" 2 0
}

@test "a misspelt response or prior is refused" {
    line >data.csv
    refuses 1 "did you mean 'y'" bdasample 'yy ~ x' data.csv
    refuses 1 "did you mean 'b_x'" bdasample 'y ~ x; b_xx ~ normal(0, 1)' data.csv
    refuses 1 "did you mean 'normal'" bdasample 'y ~ x; b ~ nromal(0, 1)' data.csv
    refuses 1 "no parameter 'sd'" bdasample 'y ~ x; sd ~ normal(0, 1)' data.csv
    refuses 1 'no effect' bdasample 'y ~ x; b ~ normal(0, 1); b_x ~ normal(0, 2)' data.csv
    refuses 1 'two priors' bdasample 'y ~ x; b ~ normal(0, 1)' -p 'b ~ flat' data.csv
    refuses 1 'allows no value' bdasample 'y ~ x; sigma ~ uniform(-2, -1)' data.csv
    refuses 1 'only its terms can use a column' bdasample 'y ~ x; b ~ normal(0, x)' data.csv
    refuses 1 'not a parameter of the poisson' bdasample -f poisson 'x ~ 1; sigma ~ y' data.csv
}

@test "improper posteriors are refused" {
    rows y,x/0,1/0,2/0,3/1,4/1,5/1,6 >separated.csv
    rows y,x/0,0/1,0/0,0/1,1/1,1/1,1 >partly.csv
    for file in separated.csv partly.csv; do
        refuses 1 'improper: the predictors separate' bdasample -f bernoulli 'y ~ x; b ~ flat; Intercept ~ flat' $file
    done
    refuses 1 improper bdasample -f poisson -v y=0,0,0 'y ~ 1; Intercept ~ flat'
    refuses 1 'nor the data confine sigma' bdasample -v y=1,2 'y ~ 1; Intercept ~ flat; sigma ~ flat'
    refuses 1 'nor the data confine sd_g' bdasample -v y=1,2,4,3,2,3 -v g=a,a,b,b,c,c 'y ~ (1 | g); sd ~ jeffreys'
    refuses 1 'nor the data confine sigma' bdasample -v y=1,2,4,3,2,3 -v t=1,2,3,4,5,6 \
        'y ~ rw(t); sigma ~ 1; sigma_Intercept ~ flat'
    refuses 1 'fits the response exactly' bdasample -v y=2,4,6,8,10 -v x=1,2,3,4,5 'y ~ x'
    refuses 1 'fits the response exactly' bdasample -v y=3,3,3,3 'y ~ 1'
    refuses 1 'improper, so it cannot be drawn' bdasample --prior-only -v y=1,2 'y ~ 1; sigma ~ flat'
}

@test "groups with one outcome, and noise that may vanish, take few leaps" {
    leaps() {
        bdasample --seed 1 -n 200 --thin 1 "$@" | awk -F, '/^[0-9]/ { n++; sum += $7 } END { print sum / n }'
    }
    awk 'BEGIN { print "y,g"; for (i = 0; i < 600; i++) print (i % 30 < 10 || i % 30 > 23 && i % 7 < 3) "," i % 30 }' >walls.csv
    near "$(leaps -f bernoulli 'y ~ (1 | g)' walls.csv)" 5 4
    near "$(leaps -v y=1,2,4,3,2,3,5,4 -v t=1,2,3,4,5,6,7,8 -v f=a,b,a,b,a,b,a,b 'y ~ rw(t); sigma ~ f')" 50 49
}

@test "a response that cannot be computed with is refused" {
    refuses 1 'weight of zero' bdasample -v y=1,2,3 -v w=0,0,0 'y | weights(w) ~ 1'
    refuses 1 'rescale it' bdasample -v y=1e300,2e300,3e300 'y ~ 1'
}

@test "effects without an intercept reach the response" {
    fit 'weight ~ 0 + (1 | group)' "$DATA/plants.csv"
    near "$(stat sd_group__Intercept median)" 5.2 1
}

@test "the basis of gp() grows to suit a short length scale, and a long one" {
    awk 'BEGIN { print "x,y"; for (i = 0; i < 100; i++) print i "," sin(i / 2) + sin(i * i) / 5 }' |
        fit -n 300 -c 2 'y ~ gp(x)'
    near "$(stat sigma mean)" 0.14 0.03
    fails grep basis notes
    fit -n 300 -c 2 'Reaction ~ gp(Days) + (1 | Subject)' "$DATA/sleep.csv"
    fails grep basis notes
}

@test "effects that could interpolate the response leave it its noise" {
    awk 'BEGIN { print "t,y"; for (t = 1; t <= 100; t++) print t "," exp(sin(t / 15) + sin(t * t) / 2) }' |
        fit -f gamma 'y ~ rw(t)'
    near "$(stat shape median)" 8 3 # the noise on the log scale has variance 1/8
    bdadiag --check draws
}

@test "a truncated Poisson has the rate of the whole" {
    # Poisson(3) within [2, 6] has these odds: 9/2, 27/6, 81/24, 243/120, 729/720.
    rows y,w/2,4500/3,4500/4,3375/5,2025/6,1012.5 |
        fit -f poisson 'y | weights(w) + trunc(lb = 2, ub = 6) ~ 1'
    near "$(stat b_Intercept mean)" 1.098612 0.001
}

@test "a normal mean and variance match their closed form" {
    # Under 1 / sigma, the mean is t with 9 degrees of freedom about 5.5, of scale 0.957427.
    fit -n 5000 -v y=1,2,3,4,5,6,7,8,9,10 'y ~ 1; Intercept ~ flat; sigma ~ jeffreys'
    near "$(stat b_Intercept q95)" 7.255072 0.07
    near "$(stat sigma median)" 3.144640 0.03
}

@test "raw powers of a year give the least-squares curve" {
    # R's lm(level ~ poly(year, 4)) is the reference.
    for priors in 'b ~ flat' 'sigma ~ exponential(1)'; do
        bdasample --seed 1 "level ~ poly(year, 4, raw = TRUE); $priors" "$DATA/huron.csv" |
            bdapredict -t mean --summary -v year=1972 >curve.csv
        near "$(cell 1 mean <curve.csv)" 578.791 0.03
        near "$(cell 1 sd <curve.csv)" 0.492 0.03
    done
}

@test "coefficients that nearly cancel keep the digits that predictions need" {
    # Under flat priors the line has the mean 1.1 and the sd sqrt(0.7) at its first point.
    bdafit --seed 1 -v y=1,3,2,5 -v x=1000000000000,1000000000001,1000000000002,1000000000003 \
        'y ~ x; b ~ flat; Intercept ~ flat; sigma ~ constant(1)' |
        bdapredict -t mean --summary >line.csv
    near "$(cell 1 mean <line.csv)" 1.1 0.05
    near "$(cell 1 sd <line.csv)" 0.8367 0.04
}
