#!/usr/bin/env bats
# Gaussian processes, sums to zero and ICAR priors, under normal noise, so that all is in closed form.

load helpers

GP='y ~ normal(f[x], 1); f[x] ~ gp(se(2, 1))'
ICAR='y ~ normal(u[area], 1); u[area] ~ icar(2, "edges.csv")'

@test "a process has its kernel's covariance, at the fit's points and at new ones" {
    rows 'x,y/0,1/1,3' >d.csv
    has_moments 'f[0]' 1.119199 0.859308 "$GP" d.csv
    bdapredict -t mean --grid x=1,2 fit.draws >new.draws
    near "$(of mean 'mu[1]' <new.draws)" 2.342162 0.07
    near "$(of mean 'mu[2]' <new.draws)" 1.531469 0.12
    near "$(of sd 'mu[2]' <new.draws)" 1.648337 0.1
    near "$(bdaloo --kfold 2 fit.draws | cell fit.draws elpd_kfold)" -4.033172 0.06
}

@test "kernels add and multiply, over several inputs" {
    rows 'x,z,y/0,0,0/1,2,0' >d.csv
    bdasample --seed 1 --prior-only 'y ~ normal(f[x, z], 1); gap = f["0:0"] - f["1:2"]
        f[x, z] ~ gp(se(2, [1, 4]) * periodic(1, 1, 4, on = x) + linear(1, 2, on = z))' d.csv >prior.draws
    near "$(of sd gap <prior.draws)" 2.724831 0.1
}

@test "a sum to zero is exact, and keeps its levels when rows are left out" {
    rows 'g,y/a,3/b,0/b,1/c,-1' >d.csv
    local model='y ~ normal(u[g], 1); u[g] ~ zero_sum_normal(1); total = sum(u)'
    has_moments 'u[a]' 1.000000 0.559017 "$model" d.csv
    near "$(of sd total <fit.draws)" 0 1e-9
    near "$(bdaloo --kfold 4 fit.draws | cell fit.draws elpd_kfold)" -7.913887 0.08
    has_moments 'u[a]' 0 0.816497 --prior-only "$model" d.csv
    refuses 1 "has no element 'd'" bdapredict --grid g=d fit.draws
}

@test "a map may have parts, islands and areas without rows, and the draws keep it" {
    rows 'from,to/a,b/b,a/b,c/d,e' >edges.csv
    rows 'area,y/a,3/c,-1/d,2/f,5' >d.csv
    has_moments 'u[b]' -0.615385 0.784465 "$ICAR" d.csv
    near "$(of mean 'u[e]' <fit.draws)" -1 0.07
    near "$(of mean 'u[f]' <fit.draws)" 4 0.09
    has_moments 'u[a]' 0 1.490712 --prior-only "$ICAR" d.csv
    bdasample "$ICAR" d.csv 2>&1 >fit.draws | grep -q 'no neighbour for f'
    rm edges.csv
    near "$(bdapredict -t mean --grid area=e fit.draws | of mean 'mu[1]')" -1 0.07
}

@test "a field that cannot be as it is written is refused" {
    rows 'area,x,y/a,1,3/b,2,1' >d.csv
    edges() { rows "$1" >edges.csv && refuses 1 "$2" bdasample "$ICAR" d.csv; }
    edges 'from,to/a,B' 'look like one area'
    edges 'from,to/p,q' 'no area of the data has a neighbour'
    edges 'a,b/b,c' 'add a header'
    edges 'from,to/a,b/b,' 'edges.csv:3'
    edges 'from/a' 'two columns'
    refuses 1 'must be positive' bdasample "${GP/2/-2}" d.csv
    refuses 1 'is not a kernel' bdasample "${GP/se/matern}" d.csv
    refuses 1 'is not an index' bdasample "${GP/1))/1, on = area))}" d.csv
    refuses 1 'used as a scale' bdasample "${GP/f\[x\], 1/0, f[x]}" d.csv
    refuses 1 'at least two elements' bdasample -v g=a -v y=1 'y ~ normal(u[g], 1); u[g] ~ zero_sum_normal(1)'
    simulate x,y 'for (i = 0; i <= 2000; i++) print i, 0'
    refuses 1 'the limit is 2000' bdasample "$GP" d.csv
}
