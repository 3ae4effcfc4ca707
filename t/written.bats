#!/usr/bin/env bats
# Written-out models through bdasample, against closed forms.

load helpers

@test "conjugate models have their closed forms" {
    has_moments p 0.25 0.120096 -v y=2 -v n=10 'y ~ binomial(n, p); p ~ beta(1, 1)'
    has_moments rate 2 0.57735 -v y=2,0,3,1,4 'y ~ poisson(rate); rate ~ gamma(2, 1)'
    has_moments 'p[2]' 0.4 0.14771 -v y=1,3,3 'y ~ multinomial(p); p ~ dirichlet([1, 1, 1])'
    has_moments 'q[b]' 0.4 0.2 -v y=a,b,b 'y ~ categorical(p); p ~ dirichlet(1); q = 1 - p'
    has_moments 'p[v]' 0.75 0.193649 -v y=0,1,1 -v g=u,v,v 'y ~ bernoulli(p[g]); p[g] ~ beta(1, 1)'
    has_moments t 7.7 0.773879 -v y=3,7,4 'y ~ uniform(0, t); t ~ pareto(1, 8)'
}

@test "flat and jeffreys suit the likelihood" {
    has_moments rate 2.1 0.648074 -v y=3,1,4,0,2 'y ~ poisson(rate); rate ~ jeffreys'
    has_moments rate 0.5 0.25 -v y=1,2,2,3 'y ~ exponential(rate); rate ~ jeffreys'
    has_moments p 0.227273 0.120975 -v y=2 'y ~ binomial(10, p); p ~ jeffreys'
    has_moments p 0.4 0.2 -v y=2 'y ~ binomial(5, p); p ~ beta(0, 0)'
    has_moments mu 1e9 0.5 -v y=999999999,1e9,1e9,1000000001 'y ~ normal(mu, s); mu ~ flat; s ~ constant(1)'
    refuses 1 'not known' bdasample -v y=1,2 'y ~ gamma(a, 1); a ~ jeffreys'
}

@test "supports, truncation and further terms are honoured" {
    has_moments x 0.797885 0.60281 -p 'x ~ normal(0, 1) T[0, ]' 'z = x'
    has_moments x 0.25 0.220479 'u ~ uniform(0, 1); x ~ flat T[0, u]; z = x'
    has_moments x 3 1 'x ~ flat; target += -(x - 3)^2 / 2'
    has_moments z 0 1 'v ~ normal(0, 3); x ~ normal(0, exp(v / 2)); z = x / exp(v / 2)'
    has_moments s 0.797885 0.60281 --prior-only -v y=1 'y ~ normal(0, s); s ~ normal(0, 1)'
}

@test "samples may differ in size, and a single value counts once" {
    rows 'a,b/1,4/3,5/2,6/2,NA' >two.csv
    has_moments d 3 0.763763 '(a, b) ~ normal([m, n], 1); (m, n) ~ flat; d = n - m' two.csv
    has_moments r 0.5 0.25 '(a, b) ~ exponential([r, q]); (r, q) ~ jeffreys' two.csv
    has_moments r 2 1 -v y=3 -v z=1,2,3 'y ~ poisson(r); z ~ poisson(q); (r, q) ~ gamma(1, 1)'
}

@test "the eight schools, centred, sample cleanly" {
    rows 'g,y,s/A,28,15/B,8,10/C,-3,16/D,7,11/E,-1,9/F,1,11/G,18,10/H,12,18' >schools.csv
    bdasample --seed 1 'y ~ normal(theta[g], s); theta[g] ~ normal(mu, tau)
        mu ~ normal(0, 5); tau ~ cauchy(0, 5)' schools.csv >fit.draws
    bdadiag --check fit.draws >summary.csv
    near "$(cell tau mean <summary.csv)" 3.6 0.3
    near "$(cell 'theta[A]' mean <summary.csv)" 6.2 0.45
}

@test "improper posteriors are refused" {
    refuses 1 improper bdasample -v y=5 'y ~ binomial(5, p); p ~ beta(0, 0)'
    refuses 1 improper bdasample -v y=2,5 -v g=a,b 'y ~ binomial(5, p[g]); p[g] ~ beta(0, 0)'
    refuses 1 improper bdasample -v y=0,0,1,1 -v x=1,2,3,4 \
        'y ~ bernoulli(inv_logit(a + b * x)); (a, b) ~ flat'
    for y in 1,1,1 0.1,0.1,0.1 0,0,0,0; do
        refuses 1 'fits the response exactly' bdasample -v y=$y \
            'y ~ normal(m, s); m ~ normal(0, 1); s ~ exponential(1)'
    done
    refuses 1 improper bdasample -v y=1,2 'y ~ normal(m, s); (m, s) ~ flat'
    refuses 1 improper bdasample -v y=1,2,4 'y ~ normal(a + b, 1); (a, b) ~ flat'
    refuses 1 improper bdasample -v y=1,2,4 \
        'y ~ normal(t, 1); t[1:3] ~ normal(0, tau); tau ~ jeffreys'
    refuses 1 improper bdasample --prior-only -v y=1 'y ~ normal(m, 1); m ~ flat'
}

@test "errors name the cause" {
    rows 'y,p,g/1,0.5,a/3,0.2,a' >d.csv
    refuses 1 'a column of that name' bdasample 'y ~ binomial(5, p); p ~ beta(1, 1)' d.csv
    bdasample 'y ~ binomial(5, p)' -p 'p ~ beta(1, 1)' d.csv >/dev/null
    refuses 1 "'m' has no prior" bdasample 'y ~ normal(m, 1)' d.csv
    refuses 1 "did you mean 'normal'" bdasample 'y ~ normall(m, 1); m ~ flat' d.csv
    refuses 1 'd.csv:3' bdasample 'y ~ binomial(2, q); q ~ flat' d.csv
    refuses 1 'defined twice' bdasample 'y ~ poisson(m); m ~ flat; m ~ flat' d.csv
    refuses 1 'in terms of itself' bdasample 'y ~ poisson(m); m = 2 * k; k = m' d.csv
    refuses 1 'one value for each g' bdasample 'y ~ poisson(m[g]); m[g] ~ gamma(p, 1)' d.csv
    refuses 1 'write the likelihood out' bdasample 'y ~ 1; loss += sigma' d.csv
    refuses 2 'is for a formula' bdasample -f poisson 'y ~ poisson(m); m ~ flat' d.csv
}

@test "a run continues from its draws, with fresh random numbers" {
    rows 'y/2/0/3/1/4' >d.csv
    bdasample --seed 1 'y ~ poisson(rate); rate ~ gamma(2, 1)' d.csv >old.draws
    has_moments rate 2 0.57735 <old.draws
    [[ $(grep '^# key' old.draws) != "$(grep '^# key' fit.draws)" ]]
    bdasample 'weight ~ group' "$DATA/plants.csv" | bdasample | bdadiag --check >/dev/null
    rows 'y/2/0/3/1/5' >d.csv
    refuses 1 'differ' bdasample <old.draws
}

@test "gamma effects far above their prior's start have one mode, which is found" {
    awk 'BEGIN { print "g,y"; for (g = 1; g <= 80; g++) print g "," 5 + g * g % 41 }' >counts.csv
    bdasample --seed 1 -c 2 -n 500 -p 'a ~ exponential(0.2)' -p 'b ~ exponential(1)' \
        'y ~ poisson(rate[g]); rate[g] ~ gamma(a, b)' counts.csv >draws
    fails grep -q '^# modes' draws
    near "$(bdadiag draws | cell a mean)" 3.8 0.15
}

@test "correlated slopes, and a noise for each group, show no false modes" {
    awk -v seed=1 '
        function noise(k, sum) {
            for (k = 0; k < 3; k++) sum += (seed = seed * 75 % 65537) / 32768 - 1
            return sum
        }
        BEGIN {
            OFS = ","
            print "g,t,y,h"
            for (g = 1; g <= 30; g++) {
                u = noise()
                v = noise()
                for (t = 1; t < 17; t *= 2.3)
                    print g, t, 250 + 30 * u + (10 + 5 * v) * t + 20 * noise(), 5000 + 800 * u + 100 * noise()
            }
        }' >growth.csv
    bdasample --seed 1 -c 1 -n 200 growth.csv --model /dev/stdin >draws <<END
y ~ normal(a[g] + b[g] * t, s); r ~ uniform(-1, 1); (ma, mb) ~ normal(0, 1000)
(a[g], b[g]) ~ multi_normal([ma, mb], [[sa^2, r * sa * sb], [r * sa * sb, sb^2]])
(sa, sb, s) ~ exponential(0.05)
END
    near "$(bdadiag draws | cell sa mean)" 41 4
    fails grep -q '^# modes' draws
    bdasample --seed 1 -c 1 -n 200 growth.csv --model /dev/stdin >draws <<END
h ~ normal(m[g], s[g]); m[g] ~ normal(mu, tau); s[g] ~ lognormal(ms, ss)
mu ~ normal(0, 1e4); tau ~ cauchy(0, 5); ms ~ normal(0, 10); ss ~ exponential(1)
END
    near "$(bdadiag draws | cell tau mean)" 850 80
    fails grep -q '^# modes' draws
}

@test "flat priors are proper however far a predictor is from zero" {
    has_moments b 0.9 0.316228 -v x=1,2,3,4,5 -v y=1,3,2,4,5 'y ~ normal(a + b * (x + 1e7), 1); (a, b) ~ flat'
    has_moments c 0.0714286 0.267261 -v x=2001,2002,2003,2004,2005 -v y=1,3,2,4,5 \
        'y ~ normal(a + b * x + c * x^2, 1); (a, b, c) ~ flat'
}

@test "a long recurrence is read at once, whatever ends its lines" {
    {
        printf 'y ~ normal(x60, 1) # the last\rx0 ~ flat\rx1 = x0\r\n'
        for i in {2..60}; do echo "x$i = (x$((i - 1)) + x$((i - 2))) / 2"; done
    } >model
    near "$(bdafit -m exact --summary -v y=1,2 --model model | cell x0 mean)" 1.5 1e-9
}

@test "a sum over rows takes each row's own element" {
    has_moments z 17 3 -v y=1,3,5 -v g=a,b,b -v x=1,1,3 'y ~ normal(m[g], 1); m[g] ~ flat; z = sum(x * m[g])'
}

@test "names of the stream's own are refused, and idle levels are noted" {
    refuses 1 'lp__ of their own' bdasample -v y=1 'y ~ normal(lp__, 1); lp__ ~ flat'
    refuses 1 'of their own' bdasample -v y=1 'y ~ normal(m, 1); m ~ flat; .log_weight = m'
    refuses 1 'of their own' bdasample -v y=1,2,4 'y ~ 1; energy__ = sigma'
    refuses 0 '--levels g has no effect' bdafit -v y=1,2,4 -v g=a,b,a --levels g=b,a 'y ~ 1'
    refuses 1 'leave out -m' bdafit -m exact -v y=1 'y ~ cauchy(m, 1); m ~ normal(0, 1)'
}

@test "an improper posterior is refused though its level tail ends in rounding" {
    local values=(-v 'y=1,2,4,3,2,3' -v 't=1,2,3,4,5,6') start='y ~ normal(a + u[t], s); a ~ normal(0, 3)'
    refuses 1 'confine s' bdasample "${values[@]}" "$start; u[t] ~ normal(0, tau); tau ~ exponential(1); s ~ jeffreys"
    refuses 1 'confine l' bdasample "${values[@]}" "$start; u[t] ~ normal(0, exp(l)); s ~ exponential(1); l ~ flat"
}
