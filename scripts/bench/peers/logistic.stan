// The first column of x is ones, and the others are about standard.
data { int N, K; matrix[N, K] x; array[N] int y; }
parameters { vector[K] b; }
model { b ~ normal(0, 2.5); y ~ bernoulli_logit_glm(x, 0, b); }
