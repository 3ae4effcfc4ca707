#!/usr/bin/env bats
# Matrices in written-out models, and mixtures as priors.

load helpers

# prior_has VARIABLE MEAN SD PRIOR expects those from direct draws, and from the density.
prior_has() {
    local model=(-v y=1 "y ~ normal(a, 1); a ~ normal(0, 1); $4")
    has_moments "$1" "$2" "$3" --prior-only "${model[@]}"
    has_moments "$1" "$2" "$3" "${model[@]}"
}

@test "products take columns, vectors and files" {
    rows 'x1,x2,y/1,0,1/0,1,2/2,1,3' >d.csv
    rows 'p,q/1,2/3,4' >a.csv
    has_moments 'b[1]' 0.785714 0.46291 'y ~ normal([x1:x2] %*% b, 1); b[1:2] ~ normal(0, 1)
        A = matrix("a.csv"); v = A %*% b; w = b %*% A; S = A %*% t(A)
        one = inverse(S) %*% chol(S) %*% t(chol(S)) + 0 * b[1]' d.csv
    near "$(of mean 'v[2]' <fit.draws)" 6.928571 0.15
    near "$(of mean 'w[2]' <fit.draws)" 6.142857 0.15
    near "$(bdacalc 'miss = abs(one[1,1] - 1) + abs(one[2,1])' <fit.draws | of mean miss)" 0 1e-9
}

@test "LKJ and the Wisharts have their moments" {
    local last='last = R[3, 2]'
    prior_has last 0 0.377964 "R[1:4, 1:4] ~ lkj(2); $last"
    prior_has last 2.5 3.354102 "R[1:3, 1:3] ~ wishart(5, [[2, 1, 0], [1, 2, 0.5], [0, 0.5, 1]]); $last"
    prior_has last 0.250000 0.195807 "R[1:3, 1:3] ~ inv_wishart(20, [[16, 8, 0], [8, 16, 4], [0, 4, 8]]); $last"
}

@test "an inverse Wishart is conjugate to a covariance" {
    rows 'a,b/1,2/-2,-1/0,3' >d.csv
    has_moments c 0.416667 0.300818 '(a, b) ~ multi_normal(0, S); c = S[1, 2]
        S[1:2, 1:2] ~ inv_wishart(12, [[2, 1], [1, 2]])' d.csv
}

@test "a mixture as a prior weighs its components by the data" {
    prior_has c 15 22.980426 'b ~ mixture([3, 7], normal(-20, 1), normal(30, 2)); c = b'
    has_moments a 1.103467 1.043939 -v y=2 'y ~ normal(a, 1); a ~ mixture([1, 1], normal(0, 0.1), normal(0, 2))'
    has_moments p 0.733558 0.139977 -v y=8 'y ~ binomial(10, p); p ~ mixture([0.8, 0.2], beta(4, 16), beta(1, 1))'
}

@test "matrices that do not fit together are refused" {
    refused() { refuses 1 "$1" bdasample -v x=1,2 -v y=1,2 "b[1:2] ~ normal(0, 1); y ~ normal($2, 1); ${3:-}"; }
    refused '1 x 3 cannot be multiplied by 2 x 1' '[x, 1, 2] %*% b'
    refused 'expected a vector' 'x %*% b'
    refused 'where 1 is wanted' 'diag(b) %*% b'
    refused 'where a number is wanted' 'diag(b)'
    refused 'only by %*%' '(diag(b) * b)[1, 1]'
    refused 'positive definite' 'b %*% inverse([[1, 2], [2, 1]]) %*% b'
    refused 'must be square' 'b[1] * R[1, 2]' 'R[1:2, 1:3] ~ lkj(1)'
    refused 'such as S[1:3, 1:3]' 'b[1] * R' 'R ~ lkj(1)'
    refused 'must be above 1' 'b[1] * S[1, 2]' 'S[1:2, 1:2] ~ wishart(1, diag([1, 1]))'
    refused 'all on the whole line' 'b[1] * m' 'm ~ mixture([1, 1], normal(0, 1), gamma(1, 1))'
    refuses 1 'only a written-out model' bdasample -v x=1,2 -v y=1,2 'y ~ I(x %*% x)'
}
