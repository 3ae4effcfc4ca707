data { int N; vector[N] x; array[N] int n, y; }
transformed data { matrix[2,2] L = cholesky_decompose([[4, 12], [12, 100]]); }
parameters { real a; real b; }
model { [a, b]' ~ multi_normal_cholesky([0, 10]', L); y ~ binomial_logit(n, a + b * x); }
