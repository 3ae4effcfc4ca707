data { int N; array[N] int n, y; }
parameters { real<lower=0, upper=1> m; real<lower=0.1> k; vector<lower=0, upper=1>[N] p; }
model { k ~ pareto(0.1, 1.5); p ~ beta(m * k, (1 - m) * k); y ~ binomial(n, p); }
