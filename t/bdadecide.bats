#!/usr/bin/env bats

load helpers

SCREEN='flag = [1, 0]; pass = [0, 20]'
LAUNCH='go = 100 * p - 45; stop = 0'

@test "estimates under named and written losses" {
    rows x/1/2/4/8/10 >x.csv
    near "$(bdadecide x.csv | cell x estimate)" 5 1e-12
    near "$(bdadecide x.csv | cell x expected_loss)" 12 1e-12
    near "$(bdadecide -l absolute x.csv | cell x expected_loss)" 3 1e-12
    near "$(bdadecide -l 'abs(a - theta)' x.csv | cell x estimate)" 4 1e-8
    near "$(bdadecide -l 'weighted(x)' x.csv | cell x estimate)" 7.4 1e-6
    near "$(bdadecide -l '(a - x)^2' --range 6:9 x.csv | cell a estimate)" 6 1e-12
    near "$(rows x,.log_weight/0,0/10,-100 | bdadecide | cell x estimate)" 0 1e-12
    near "$(rows x/1000000001/1000000003 | bdadecide -l '(a - x)^2' | cell a estimate)" 1000000002 1e-3
}

@test "estimates under a given distribution" {
    near "$(bdadecide -g 'rate ~ gamma(11, 6)' -l '(rate - a)^2 / rate' | cell a estimate)" 1.666667 1e-6
    near "$(bdadecide -g 'p ~ beta(3, 9)' -l absolute | cell p estimate)" 0.235786 1e-6
    near "$(bdadecide -g 'z ~ normal(0, 1)' -l 'quantile(0.9)' | cell z expected_loss)" 0.175498 1e-6
    near "$(bdadecide -g 'k ~ poisson(3.3)' | cell k expected_loss)" 3.3 1e-12
}

@test "the search finds narrow dips, at any scale" {
    [[ $(rows x/100/300/300 | bdadecide -l 'abs(a - x) > 0.5' | cell a estimate) == 300 ]]
    [[ $(bdadecide -g 'k ~ poisson(400.5)' -l 'a != k' | cell a estimate) == 400 ]]
    rows x/1e13/3e13/8e13 | bdadecide -l '(a - x)^2' >far
    near "$(cell a estimate <far)" 4e13 1e7
    near "$(cell a evpi <far)" 8.66666667e26 1e19
}

@test "among many draws the search is exact, and finds what a few of them favour" {
    seq 5000 | awk 'BEGIN { print "x,rare" } { print $1 % 100 "," ($1 == 1234) }' >many.csv
    bdadecide -l 'exp((x - a) / 20) - (x - a) / 20' many.csv >best
    action=$(awk 'BEGIN { printf "%.12f", 20 * log((exp(5) - 1) / (exp(0.05) - 1) / 100) }')
    near "$(cell a estimate <best)" "$action" 1e-5
    near "$(cell a evpi <best)" "$(awk "BEGIN { printf \"%.12f\", ($action - 49.5) / 20 }")" 1e-10
    bdadecide -u 'exp(-(a - x)^2 / 5000) + 1e4 * rare * exp(-(a / 1000 - 7)^2)' many.csv >best
    near "$(cell a estimate <best)" 7000 1e-3
    bdadecide -l '(a - x)^2 - 1e9 * rare * (abs(a - 34) < 1)' --range 0:128 many.csv >best
    near "$(cell a estimate <best)" 35 1e-6
    bdadecide -l 'cos(a - x) + (a - x - 3 * 3.14159265359)^2 / 100' many.csv >best
    near "$(cell a evpi <best)" "$(awk -F, 'NR == 2 { printf "%.12f", $4 + 1 }' best)" 1e-9
    bdadecide -u 'go = 1e5 * rare - 1; stop = 0' --sample 'binomial(n, x / 100)' -n 20 --policy \
        many.csv >policy
    awk -F, 'NR > 1 { x[NR] = $1 / 100 } END {
        for (k = 0; k <= 20; k++) {
            gain = 1e5 * 0.34^k * 0.66^(20 - k)
            for (i in x) gain -= x[i]^k * (1 - x[i])^(20 - k)
            if (gain > 0) { if (from == "") from = k; to = k }
        }
        print "^20," from "," to ",go," }' many.csv | grep -f - policy
}

@test "a loss is the same with and without reductions, and passes over draws of no weight" {
    { echo 'r[1],r[2],.log_weight' && seq 300 | sed 's/.*/&,7,0/' && echo -9,0,-Inf; } >r.csv
    for loss in '(a - sqrt(r[1] + r[2]))^2' '(a - sqrt(sum(r)))^2'; do
        bdadecide -l "$loss" r.csv >best
        near "$(cell a estimate <best)" "$(seq 8 307 | awk '{ s += sqrt($1) } END { printf "%.9f", s / NR }')" 1e-6
        near "$(cell a evpi <best)" "$(cell a expected_loss <best)" 1e-9
    done
}

@test "tails beyond the quadrature are never just left out" {
    near "$(bdadecide -g 'x ~ student_t(2.1, 0, 1)' | cell x expected_loss)" 21 1e-9
    [[ $(bdadecide -g 'x ~ cauchy(3, 1)' -l absolute | tail -n 1) == x,3,NA,Inf,Inf ]]
    refuses 1 "'go' has no mean" bdadecide -g 'x ~ cauchy(3, 1)' -u 'go = x; stop = 0'
    near "$(bdadecide -g 'x ~ cauchy(0, 1)' -u 'go = atan(x)^2; stop = 0' | cell go expected_utility)" 0.822467 1e-6
    [[ $(bdadecide -g 'x ~ normal(0, 1)' -u 'go = max(x - 7.5, 0); stop = 1' | cell stop best) == 1 ]]
}

@test "the best stock, and what knowing the demand is worth" {
    rows demand/10/20/30/40 | bdadecide --action stock -u '5 * min(stock, demand) - 2 * stock' >best
    near "$(cell stock estimate <best)" 30 1e-7
    near "$(cell stock expected_utility <best)" 52.5 1e-7
    near "$(cell stock evpi <best)" 22.5 1e-7
}

@test "named actions" {
    rows p/0.1/0.3/0.5/0.7 >p.csv
    bdadecide -u "$LAUNCH" p.csv >actions
    near "$(cell go expected_utility <actions)" -5 1e-12
    near "$(cell go p_best <actions)" 0.5 1e-12
    near "$(cell go regret <actions)" 12.5 1e-12
    [[ $(cell stop best <actions) == 1 ]]
    bdadecide -u "$LAUNCH" --format table p.csv | grep -E '^go .* 0\.50* +12\.50* '
    bdadecide -u $'# a launch\ngo = 100 *\n  p - 45\n\nstop = 0\n' p.csv | cmp - actions
    [[ $(bdadecide -l "$LAUNCH" p.csv | cell go best) == 1 ]]
    [[ $(bdadecide -u "$LAUNCH" --evpi p.csv | tail -n 1) == 7.5,* ]]
}

@test "Monte Carlo errors are those of bdadiag, and a close call is noted" {
    bdasample 'weight ~ group' "$DATA/plants.csv" --seed 1 >fit.draws
    bdadiag -V sigma fit.draws >summary
    bdadecide -u "a = sigma; b = $(cell sigma mean <summary)" fit.draws >actions 2>notes
    near "$(cell a mcse <actions)" "$(cell sigma mcse_mean <summary)" 1e-9
    grep -q 'less than two Monte Carlo errors' notes
}

@test "the value of a sample, in closed form" {
    # The count is uniform, and the posterior mean of p is (k + 1) / (n + 2).
    bdadecide -g 'p ~ uniform(0, 1)' -u "$LAUNCH" --sample 'binomial(n, p)' -n 1,2,8 --cost 'n / 2' >sizes
    near "$(cell 1 evsi <sizes)" 5.833333333 1e-8
    near "$(cell 2 evsi <sizes)" 6.666666667 1e-8
    near "$(cell 8 net_value <sizes)" 4.888888889 1e-8
    near "$(cell 8 evpi <sizes)" 10.125 1e-5
    [[ $(cell 2 best <sizes) == 1 ]]
    bdadecide -g 'p ~ uniform(0, 1)' -u "$LAUNCH" --sample 'binomial(n, p)' -n 8 --policy >policy
    [[ $(cut -d, -f2-4 policy) == "$(rows from,to,action/0,3,stop/4,8,go)" ]]

    # The posterior mean has variance 3/4.
    bdadecide -g 'm ~ normal(0, 1)' -u 'a = m; b = 0' --sample 'normal(m, 1 / sqrt(n))' -n 3 >normal
    near "$(cell 3 evsi <normal)" 0.345494149 1e-8
}

@test "a loss table, with its thresholds and an option to abstain" {
    bdadecide -l "$SCREEN" --abstain 0.5 -P 0.15 >actions
    near "$(cell flag expected_loss <actions)" 0.85 1e-12
    near "$(cell pass expected_loss <actions)" 3 1e-12
    near "$(cell abstain expected_loss <actions)" 0.5 1e-12
    [[ $(cell abstain best <actions),$(cell abstain from <actions),$(cell abstain to <actions) == 1,0.025,0.5 ]]
    near "$(bdadecide -l "$SCREEN" --thresholds | cell flag from)" 0.047619 1e-6
    [[ $(bdadecide -l "$SCREEN" --abstain 1 --thresholds | cell abstain from) == NA ]]
    rows action,well,ill/flag,1,0/pass,0,20 >losses.csv
    [[ $(bdadecide -t losses.csv --abstain 0.5 -P 0.85,0.15) == "$(<actions)" ]]
}

@test "row by row, from tables" {
    rows row,town,mean/3,x,0.01/5,y,0.15/8,z,NA/9,z,0.9 | bdadecide -l "$SCREEN" --abstain 0.5 >by-row
    [[ $(cut -d, -f1-3 by-row) == "$(rows row,action,expected_loss/3,pass,0.2/5,abstain,0.5/8,NA,NA/9,flag,0.1)" ]]
    rows action,a,b,c/first,0,1,1/last,1,1,0 >losses.csv
    [[ $(rows c,a,b/0.6,0.3,0.1 | bdadecide -t losses.csv | cell 1 action) == last ]]
    [[ $(rows '"mu[4,c]","mu[4,a]","mu[4,b]"/0.6,0.3,0.1' | bdadecide -t losses.csv | cell 4 action) == last ]]
    [[ $(rows risk/0.5 | bdadecide -l "$SCREEN" --column risk | cell 1 action) == flag ]]
    rows '"mu[1,c]"/0.3' | refuses 1 'every state' bdadecide -t losses.csv
    rows '"mu[1,"/0.3' | refuses 1 "no column 'mean'" bdadecide -l "$SCREEN"
}

@test "a lone probability goes to the state of its name" {
    rows action,yes,no/flag,0,1/pass,1,0 >losses.csv
    [[ $(rows yes/0.9 | bdadecide -t losses.csv --column yes | cell 1 action) == flag ]]
    rows y/yes/yes/yes/yes/yes/no | bdasample -E -n 20 -f bernoulli 'y ~ 1' | bdapredict -t mean >mean.draws
    [[ $(bdadecide -t losses.csv mean.draws | cell 1 action) == flag ]]
}

@test "row by row, from predictions as draws or summarised" {
    head -n 40 "$DATA/wells.csv" >few.csv
    bdasample 'switched ~ dist' -f bernoulli few.csv --seed 1 >fit.draws
    for summary in '' --summary; do
        bdapredict fit.draws --type mean $summary |
            bdadecide -l 'visit = [0, 1]; skip = [4, 0]' --format table >"actions$summary"
    done
    cmp actions actions--summary
    [[ $(wc -l <actions) == 40 ]]
    refuses 1 'bdapredict --type mean' bdadecide -l "$SCREEN" fit.draws
    bdapredict fit.draws --type link --summary | refuses 1 'not probabilities' bdadecide -l "$SCREEN"
}

@test "nonsense is refused" {
    rows x,a/1,2/3,4 >xa.csv
    rows x/1/-1 >x.csv
    refuses 2 '--action' bdadecide -l '(a - x)^2' xa.csv
    refuses 1 '--range' bdadecide -u 'a + x' x.csv
    refuses 2 'does not depend on the action' bdadecide -u 'x^2' x.csv
    refuses 2 'between 0 and 1' bdadecide -l 'quantile(90)' x.csv
    refuses 2 'not both' bdadecide -l 'a = x' -u 'b = 0' x.csv
    refuses 2 'two actions or more' bdadecide -u 'go = x' x.csv
    refuses 1 "two actions are named 'go'" bdadecide -u 'go = x; go = 0' x.csv
    refuses 1 'draw or state 2' bdadecide -u 'go = log(x); stop = 0' x.csv
    refuses 1 'in draw 2' bdadecide -u 'go = x; stop = 0' --sample 'poisson(x)' x.csv
    refuses 2 '--cost has no effect' bdadecide -u 'go = x; stop = 0' --cost n x.csv
    refuses 2 'not a probability' bdadecide -l "$SCREEN" -P 15
    refuses 2 'add up to 0.9' bdadecide -l "$SCREEN" -P 0.5,0.4
    refuses 1 'as many for every action' bdadecide -l 'a = [1, 2]; b = [1, 2, 3]' -P 0.5
    refuses 1 'row 2: -1 is not a probability' bdadecide -l "$SCREEN" --column x x.csv
    refuses 2 'no file is read' bdadecide -g 'x ~ normal(0, 1)' x.csv
}

@test "a narrow loss or prize is integrated, under a distribution" {
    for loss in 'abs(p - a) > 1e-4' '1 - exp(-((p - a) / 1e-4)^2)'; do
        near "$(bdadecide -g 'p ~ beta(3, 9)' -l "$loss" | cell a estimate)" 0.2 1e-4
    done
    prize() { bdadecide -g 'x ~ normal(0, 1)' -u "go = $1; stop = 0" | cell go "${2:-expected_utility}"; }
    near "$(prize '5e5 * (abs(x - 1) < 1e-6)')" 0.2419707 1e-7
    near "$(prize 'exp(normal_lpdf(x, 1, 1e-6))')" 0.2419707 1e-7
    near "$(prize '5e27 * (abs(x - 10.2) < 1e-5)')" 1.020731 1e-5
    near "$(prize 'x - 0.3' p_best)" 0.3820886 1e-7
    refuses 1 'is level' bdadecide -g 'x ~ normal(0, 1)' -l 'a != x'
}

@test "draws that are too far apart for a narrow loss are smoothed" {
    bdadist 'beta(3, 9)' -q 0.000125:0.999875:4000 | cut -d, -f2 | sed 1s/.*/p/ >p.csv
    near "$(bdadecide -l 'abs(p - a) > 1e-6' p.csv | cell a estimate)" 0.2 0.004
    near "$(bdadecide -u 'go = 5e5 * (abs(p - 0.3) < 1e-6); stop = 0' p.csv | cell go expected_utility)" 2.568 0.02
}

@test "a steep loss goes as far into the tails as it needs" {
    near "$(bdadecide -g 'x ~ normal(0, 1)' -l 'exp(20 * (a - x)) - 20 * (a - x)' | cell a estimate)" -10 1e-5
    near "$(bdadecide -g 'k ~ poisson(2)' -u 'go = exp(3 * k - 38); stop = 0' | cell go expected_utility)" 1.186578 1e-6
    near "$(bdadecide -g 'x ~ student_t(2.5, 0, 1)' -l '(a - x)^2' | cell a expected_loss)" 5 1e-6
    near "$(bdadecide -g 'x ~ pareto(1, 1.01)' -l absolute | cell x expected_loss)" 99.61845 1e-5
}

# With x known, the best action is the trough of the sine that is nearest to it, or nearly so.
@test "perfect information finds the lowest of a rugged loss's dips" {
    rows x/0.3/2/-7.1/40 >x.csv
    bdadecide -l '1e-4 * (a - x)^2 + 5 * sin(7 * a)' x.csv >out
    near "$(cell a expected_loss <out)" "$(awk "BEGIN { print $(cell a evpi <out) - 5 }")" 3e-5
    near "$(bdadecide -u 'abs(a - 3 * x) < 1e-4' x.csv | cell a evpi)" 0.75 0
}

@test "an expected loss that the draws' tails rule out is no number" {
    bdadist 'cauchy(0, 1)' -n 4000 --seed 1 >cauchy
    [[ $(bdadecide cauchy | tail -n 1) == x,NA,NA,NA,NA ]]
    [[ $(bdadecide -l absolute cauchy | tail -n 1) == x,*[0-9],NA,NA ]]
    refuses 1 'has no mean' bdadecide -l '(a - x)^2' cauchy
    refuses 1 "'go' has no mean" bdadecide -u 'go = x; stop = 0' cauchy
}
