#!/usr/bin/env bats

load helpers

# groups COUNT:MEAN:SD... prints a column x of evenly spread quantiles of normals, and their group.
groups() {
    echo "$@" | awk '{ print "x,group"
        for (g = 1; g <= NF; g++) {
            split($g, a, ":")
            for (i = 1; i <= a[1]; i++) {
                p = (i - 0.5) / a[1]
                printf "%.17g,%d\n", a[2] + a[3] * 4.91 * (p ^ 0.14 - (1 - p) ^ 0.14), g
            } } }'
}

mix() {
    bdamix --seed 1 -c 2 -n 200 "$@" 2>/dev/null
}

mean() {
    bdadiag -s mean "$2" 2>/dev/null | cell "$1" mean
}

@test "every method and covariance finds the two kinds of eruption" {
    for options in '-m gibbs' '-m cavi' '-m svi' '--covariance shared' '--covariance diagonal' \
        '-m cavi --covariance shared' '-p sigma~exponential(0.2)'; do
        echo "$options"
        # shellcheck disable=SC2086
        mix $options 'eruptions + waiting' "$DATA/faithful.csv" >fit
        near "$(mean 'mu_eruptions[1]' fit)" 2.04 0.02
        near "$(mean 'mu_waiting[2]' fit)" 80 0.2
        near "$(mean 'weight[1]' fit)" 0.357 0.01
    done
}

@test "the defaults suit far clusters at any scale" {
    for unit in 1e-9 1 1e9; do
        groups "60:0:$unit" "40:$(awk "BEGIN { print 1e4 * $unit }"):$unit" >d.csv
        mix "x; ratio = sigma[2] / $unit" d.csv >fit
        near "$(mean ratio fit)" 1 0.05
    done
}

@test "chains that run apart have a joint run's rows, whatever the threads" {
    groups 200:0:1 200:0:8 >d.csv
    for options in -k2 --process=py -mcavi; do
        bdamix --seed 1 -c 2 -n 30 -j 2 $options x d.csv >joint
        for k in 1 2; do bdamix --seed 1 -n 30 -j 1 --chain $k $options x d.csv; done >apart
        same <(grep '^[0-9]' joint) <(grep '^[0-9]' apart)
        bdadiag apart >/dev/null
    done
}

@test "labels agree between seeds where components differ only in spread" {
    groups 200:0:1 200:0:8 >d.csv
    for k in 1 2 3 4; do bdamix --seed $k --chain $k -n 200 x d.csv; done >fit
    near "$(bdadiag -s rhat fit | cell 'sigma[1]' rhat)" 1 0.05
    mix --relabel order x d.csv >ordered
    near "$(bdadiag -s sd ordered | cell 'sigma[1]' sd)" 3.5 0.5
}

@test "spare components empty, and come last" {
    groups 100:0:1 100:9:1 >d.csv
    mix -k 6 --min-size 5 'x; alpha ~ constant(0.005)' d.csv >fit
    near "$(mean n_large fit)" 2 0.1
    near "$(mean 'mu[2]' fit)" 9 0.1
    near "$(mean 'weight[6]' fit)" 0 0.01
}

@test "variational inference drops spare sticks, and finds a rare cluster among many rows" {
    groups 12000:0:1 8000:6:1 3:60:1 >d.csv
    mix --process dp -m cavi x d.csv >fit
    [[ $(mean n_clusters fit) == 3 ]]
    grep -q '^# target: approximation' fit
}

@test "a process has room for more clusters than its prior expects" {
    # shellcheck disable=SC2046
    groups $(seq -f '4:%g:1' 0 100 4900) >d.csv
    bdamix --seed 1 -c 1 -n 6 --warmup 100 --process dp 'x; sigma ~ constant(1)' d.csv >fit
    near "$(mean n_clusters fit)" 50.5 0.5
}

@test "counts, and columns of two labels" {
    groups 80:4:1.5 40:30:5 | awk -F, 'NR > 1 { $1 = int($1 + 0.5) } { print $1 }' >d.csv
    mix -f poisson x d.csv >fit
    near "$(mean 'mu[2]' fit)" 30 0.3
    near "$(bdamix --show density fit | awk -F, '{ sum += $3 } END { print sum }')" 1 0.02
    awk 'BEGIN { print "a,b,c"; for (i = 0; i < 90; i++) print (i < 30 ? "no,0,1" : "yes,1,0") }' >d.csv
    mix -f bernoulli . d.csv >fit
    near "$(mean 'mu_a[1]' fit)" 0.031 0.01
    near "$(mean 'weight[1]' fit)" 0.337 0.01
}

@test "the reports of a process" {
    groups 30:0:1 20:12:1 >d.csv
    mix --process mfm '. - group' d.csv >fit
    bdamix --show clusters fit >found
    same <(cut -d, -f2 found | sed 1d) <(cut -d, -f2 d.csv | sed 1d)
    near "$(bdamix --show counts --min-size 20 fit | cell 2 n_large)" 0.9 0.1
    near "$(bdamix --show pairs fit | sed -n 's/^1,50,//p')" 0 0.01
    near "$(bdamix --show density fit |
        awk -F, 'NR > 2 { sum += $3 * ($2 - last) } { last = $2 } END { print sum }')" 1 0.02
}

@test "a process predicts what its posterior says of one more row" {
    # After x = 0: half normal(0, sqrt(1.8)), and half normal(0, sqrt(5)).
    bdamix --seed 1 --process dp -v x=0 'x; mu ~ normal(0, 2); sigma ~ constant(1); alpha ~ constant(1)' >fit
    bdapredict -v x=3 --type log_lik fit | bdacalc 'density = exp(log_lik[1])' >new
    near "$(mean density new)" 0.04847 0.003
    near "$(bdapredict --summary fit | cell 1 sd)" 1.844 0.08
}

@test "the other tools serve a mixture" {
    cp "$DATA/faithful.csv" .
    mix -k 1 'log(waiting)' faithful.csv >one
    mix 'log(waiting)' faithful.csv >two
    mix --process dp waiting faithful.csv >many
    bdaloo one two many >loo
    near "$(cell many elpd_loo <loo)" "$(cell two elpd_loo <loo)" 4
    [[ $(sed -n '4s/,.*//p' loo) == one ]]
    near "$(bdaloo --kfold 2 two | cell two elpd_kfold)" "$(cell two elpd_loo <loo)" 8
    mix -m cavi 'log(waiting)' faithful.csv >fast
    near "$(bdaloo --kfold 2 fast | cell fast elpd_kfold)" "$(cell two elpd_loo <loo)" 8
    near "$(bdacheck many | cell sd observed)" 13.595 0.001
    bdapredict two | bdaplot-ascii ppc-dens >/dev/null
    bdasens two | grep -q '^weight'
    bdasens -p 'alpha ~ constant(3)' two >/dev/null
    refuses 1 'cannot be weighed' bdasens many
}

@test "the prior has the urn's number of clusters" {
    groups 10:0:1 >d.csv
    bdamix --seed 1 --prior-only --process dp 'x; alpha ~ constant(1)' d.csv >prior
    near "$(mean n_clusters prior)" 2.929 0.07
}

@test "columns that do not vary leave the clusters alone" {
    groups 30:0:1 30:6:1 | sed '1s/$/,a,b,c/; 2,$s/$/,7,0,1/' >d.csv
    mix '. - group' d.csv >fit
    near "$(mean 'mu[2]' fit)" 6 0.05
}

@test "one row, a constant column, and missing cells" {
    rows 'x,y/3,5/NA,5/4,5/9,5' >d.csv
    for options in -k5 --process=dp --process=mfm -mcavi -msvi; do
        mix $options 'x + y' d.csv | bdamix --show clusters | cut -d, -f1 | paste -s >numbers
        [[ $(<numbers) == $'row\t1\t3\t4' ]]
        mix $options -v x=2 x | bdapredict --summary >/dev/null
    done
}

@test "refusals" {
    groups 40:0:1 40:5:0 >d.csv
    refuses 1 'has collapsed' bdamix 'x; sigma ~ exponential(1)' d.csv
    refuses 1 'raise --max-clusters' bdamix --process dp --max-clusters 3 'x; sigma ~ constant(0.01)' d.csv
    refuses 1 improper bdamix 'x; mu ~ flat' d.csv
    refuses 1 'must be normal' bdamix 'x; mu ~ cauchy(0, 1)' d.csv
    refuses 1 "no parameter 'discount'" bdamix --process dp 'x; discount ~ beta(1, 1)' d.csv
    refuses 1 'needs a conjugate prior' bdamix -m cavi 'x; sigma ~ exponential(1)' d.csv
    refuses 1 'positive definite' bdamix '.; sigma ~ constant(1); cor ~ constant(1)' d.csv
    refuses 1 'd.csv:2: x is' bdamix -f poisson x d.csv
    refuses 1 'columns and priors' bdamix 'x ~ group' d.csv
    refuses 1 'in parentheses' bdamix 'x - group' d.csv
    refuses 1 'named twice' bdamix 'x + X' d.csv
    refuses 2 '--components has no effect' bdamix -k 2 --process dp x d.csv
    refuses 2 '--warmup has no effect' bdamix -m cavi --warmup 5 x d.csv
    refuses 2 'use -m gibbs' bdamix -m svi --process mfm x d.csv
    refuses 2 'from 1 to 100' bdamix -k 101 x d.csv
    bdasample -n 10 'x ~ 1' d.csv >other
    refuses 1 'not of a mixture model' bdamix --show counts other
    refuses 2 '--thin has no effect' bdamix --show counts --thin 2 other
}
