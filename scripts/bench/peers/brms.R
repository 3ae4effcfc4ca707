#!/usr/bin/env Rscript
# Simulate one example's data into data.csv, and write brms's program and its data for CmdStan.
suppressMessages(library(brms))
set.seed(11)
n <- 400
d <- data.frame(x = rnorm(n), z = runif(n), t = 1:n, g = sample(36, n, TRUE), h = sample(36, n, TRUE),
                k = sample(0:4, n, TRUE), s = 0.5)
eta <- 0.3 + 0.5 * d$x
noise <- rnorm(n, 0, 0.5)
u <- rnorm(36, 0, 0.6)
kept <- runif(n) > 0.3
shares <- rbeta(n, 8 * plogis(eta), 8 * plogis(-eta))
grid <- expand.grid(1:6, 1:6)
W <- 1 * (as.matrix(dist(grid)) == 1)
A <- 0.5^as.matrix(dist(grid))
field <- drop(t(chol(A)) %*% u)
write.csv(which(W == 1 & upper.tri(W), arr.ind = TRUE), "edges.csv", row.names = FALSE)
write.csv(A, "relations.csv")

example <- function(y, formula, family = gaussian()) list(y = substitute(y), formula = formula, family = family)
grades <- quote(findInterval(eta + rlogis(n), c(-1, 0, 1)) + 1)
examples <- list(
    mi = example({y <- eta + noise; d$x[!kept] <- NA; y}, bf(y ~ mi(x)) + bf(x | mi() ~ 1) + set_rescor(FALSE)),
    mi_binary = example({y <- rbinom(n, 1, plogis(eta)); d$x[!kept] <- NA; y},
                        bf(y ~ mi(x), family = bernoulli()) + bf(x | mi() ~ 1, family = gaussian()) + set_rescor(FALSE)),
    me = example({d$x <- d$x + rnorm(n, 0, 0.5); eta + noise}, y ~ me(x, s)),
    responses = example({d$w <- rpois(n, exp(eta + u[d$g])); eta + u[d$g] + field[d$g] + noise},
                        bf(y ~ x + (1 | p | g), family = gaussian()) + bf(w ~ x + (1 | p | g), family = poisson()) + set_rescor(FALSE)),
    curve = example((3 + u[d$g]) * exp(-d$z) + noise, bf(y ~ a * exp(-r * z), a ~ 1 + (1 | g), r ~ 1, nl = TRUE)),
    mo = example(eta + c(0, 0.1, 0.8, 0.9, 1)[d$k + 1] + noise, y ~ x + mo(k)),
    surface = example(sin(d$x) * cos(4 * d$z) + noise, y ~ s(x, z, k = 30)),
    tensor = example(sin(d$x) * cos(4 * d$z) + noise, y ~ t2(x, z)),
    gp = example(sin(d$x) * cos(4 * d$z) + noise, y ~ gp(x, z, k = 10, c = 1.5)),
    cyclic = example(eta + sin(2 * pi * d$z) + noise, y ~ x + s(z, bs = "cc")),
    varying = example(d$x * sin(5 * d$z) + noise, y ~ s(z, by = x)),
    members = example(eta + (u[d$g] + u[d$h]) / 2 + noise, y ~ x + (1 | mm(g, h))),
    car = example(rpois(n, exp(eta + field[d$g])), y ~ x + car(W, gr = g), poisson()),
    bym2 = example(rpois(n, exp(eta + field[d$g])), y ~ x + car(W, gr = g, type = "bym2"), poisson()),
    related = example(eta + field[d$g] + noise, y ~ x + (1 | gr(g, cov = A))),
    ma = example(eta + noise + 0.6 * c(0, noise[-n]), y ~ x + ma(t)),
    hurdle_lognormal = example(kept * exp(eta + noise), y ~ x, hurdle_lognormal()),
    hurdle_gamma = example(kept * rgamma(n, 3, 3 / exp(eta)), y ~ x, hurdle_gamma()),
    zero_inflated_beta = example(kept * shares, y ~ x, zero_inflated_beta()),
    zero_one_inflated_beta = example(ifelse(kept, shares, noise > 0), y ~ x, zero_one_inflated_beta()),
    skew_normal = example(eta + abs(rnorm(n)) + noise / 2, y ~ x, skew_normal()),
    shifted_lognormal = example(0.5 + exp(eta + noise), y ~ x, shifted_lognormal()),
    asym_laplace = example(eta + rexp(n, 0.25) - rexp(n, 0.75), bf(y ~ x, quantile = 0.25), asym_laplace()),
    von_mises = example(rvon_mises(n, 2 * atan(eta), 4), y ~ x, von_mises()),
    sratio = example(eval(grades), y ~ x, sratio()),
    cratio = example(eval(grades), y ~ x, cratio()),
    acat = example(eval(grades), y ~ x, acat()),
    dirichlet = example({d$w <- (1 - shares) * rbeta(n, 2, 2); d$v <- 1 - shares - d$w; shares}, cbind(y, w, v) ~ x, dirichlet()),
    cox = example({d$k <- 1 * !kept; rweibull(n, 1.5, exp(-eta / 1.5))}, y | cens(k) ~ x, cox())
)

chosen <- examples[[commandArgs(TRUE)]]
y <- eval(chosen$y)
d$y <- y
write.csv(d, "data.csv", row.names = FALSE)
arguments <- list(chosen$formula, d, data2 = list(W = W, A = A))
if (!inherits(chosen$formula, "mvbrmsformula")) arguments$family <- chosen$family
if (commandArgs(TRUE) == "curve") arguments$prior <- prior(normal(0, 5), nlpar = a) + prior(normal(0, 5), nlpar = r)

# Stan has since changed how arrays are declared.
code <- do.call(make_stancode, arguments)
type <- "((?:int|real|vector|matrix)(?:<[^>]*>)?(?:\\[[^]]*\\])?)"
code <- gsub(paste0("(?m)^( *)", type, " (\\w+)\\[([^]]*)\\]( =|;)"), "\\1array[\\4] \\2 \\3\\5", code, perl = TRUE)
writeLines(gsub("(int|real|vector|matrix)(\\[,?\\])", "array\\2 \\1", code), "model.stan")
data <- unclass(do.call(make_standata, arguments))
scalars <- vapply(data, function(value) length(value) == 1 && is.null(dim(value)), NA)
data[scalars] <- lapply(data[scalars], jsonlite::unbox)
jsonlite::write_json(lapply(data, function(value) if (inherits(value, "scalar")) value else unname(value)),
                     "data.json", digits = NA, na = "string")
