data { int N; vector[N] x, y; }
parameters { real a; real b; real<lower=0.5, upper=1> l; real<lower=0> s; }
model { a ~ normal(0, 10); b ~ normal(0, 10); s ~ exponential(1); y ~ normal(a - b * exp(x * log(l)), s); }
