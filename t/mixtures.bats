#!/usr/bin/env bats
# bdamix under its defaults, on clusters of awkward shapes.

load helpers

fit() {
    echo "$@"
    bdamix --seed 1 -c 1 -n 60 "$@" d.csv >fit 2>/dev/null
}

gibbs() {
    fit --thin 1 --warmup 40 "$@"
}

median() {
    bdadiag -s median fit 2>/dev/null | cell "$1" median
}

@test "a few tight rows are found inside a wide cluster, with their own sd" {
    simulate x 'for (i = 0; i < 400; i++) print i < 20 ? 1 + 0.0003 * (i % 10 - 4.5) : 2 * z()'
    for method in gibbs 'fit -m cavi' 'fit -m svi'; do
        $method x
        near "$(median 'sigma[2]')" 0.00088 0.0002
        near "$(median 'weight[2]')" 0.05 0.015
    done
    gibbs --process mfm x
    near "$(median n_clusters)" 2 0
}

@test "thin tilted clusters side by side keep their width" {
    simulate x,y 'for (i = 0; i < 180; i++) { t = z(); print t, t + i % 3 / 10 + 0.005 * z() }'
    for method in gibbs 'fit -m cavi' 'gibbs --covariance shared'; do
        $method -k 3 'x + y; width = sigma_y[1] * sqrt(1 - cor_x__y[1]^2)'
        near "$(median width)" 0.005 0.0012
    done
}

@test "clusters are found in many columns, and none are made up" {
    for gap in 3 0; do
        simulate a,b,c,d,e,f,g,h,i,j "for (i = 0; i < 1000; i++)
            printf \"%.9g%s\", z() + $gap * (i < 500), i % 10 == 9 ? \"\\n\" : \",\""
        for method in 'gibbs --process mfm' 'fit --process dp -m cavi'; do
            $method .
            near "$(median n_clusters)" $((1 + gap / 3)) 0
        done
    done
}

@test "an outlier and far counts leave the other clusters alone" {
    simulate x 'for (i = 0; i < 200; i++) print z() + i % 2 * 6; print 1e6'
    gibbs -k 3 x
    near "$(median 'mu[2]')" 6 0.3
    near "$(median 'sigma[2]')" 1 0.2
    simulate x 'for (i = 0; i < 200; i++) { m = 20 ^ (i % 4 + 1); print int(m + sqrt(m) * z()) }'
    fit -f poisson -k 4 -m cavi x
    near "$(median 'mu[1]')" 19.5 2
}

@test "rounded values make no clusters, and bias no sd or correlation" {
    simulate x,y 'for (i = 0; i < 500; i++) { t = 25 + 1.5 * z(); print int(t), 2.54 * int(t + 0.3 * z()) }'
    for method in gibbs 'fit -m cavi'; do
        $method -k 1 'x + y'
        grep -qx '# design-grid: 1,2.54' fit
        near "$(median 'cor_x__y[1]')" 0.981 0.008 # as recorded, 0.947
    done
    near "$(bdapredict -t log_lik fit | bdascore | cell log_score estimate)" -3.51 0.15 # minus the entropy
    for column in x 'log(x)'; do
        fit --process dp -m cavi "$column"
        near "$(median n_clusters)" 1 0
    done
    grep -qx '# design-grid: uneven' fit
    gibbs --process mfm x
    near "$(median n_clusters)" 1 0
}

@test "a column of two values does not outweigh real clusters" {
    simulate x,flag 'for (i = 0; i < 200; i++) print z() + i % 2 * 8, int(2 * u())'
    gibbs .
    near "$(median 'mu_x[2]')" 8 0.3
}

@test "chains pass between groupings that are equally good" {
    # By symmetry the middle cluster is as often with the one as with the other.
    simulate x 'for (i = 0; i < 30; i++) { t = z(); print t - 12; print 12 - t; if (i % 2) { print t; print -t } }'
    bdamix --seed 1 -n 250 --relabel order x d.csv >fit
    near "$(bdadiag --check -s mean fit | cell 'weight[1]' mean)" 0.5 0.03
}

@test "a damaged prior or grid is refused" {
    simulate x 'for (i = 0; i < 50; i++) print int(9 + z())'
    gibbs x
    refuses 1 design-covariance bdapredict <(sed 's/^# design-covariance: 3/&,1/' fit)
    refuses 1 design-grid bdapredict <(sed 's/^# design-grid: 1/&,1/' fit)
}

@test "values that tie by chance in their last digit are not heaps" {
    simulate y 'for (i = 0; i < 20000; i++) printf "%.5f\n", z()'
    bdamix -k 1 -c 1 -n 10 y d.csv >fit.draws 2>/dev/null
    fails grep design-grid fit.draws
}
