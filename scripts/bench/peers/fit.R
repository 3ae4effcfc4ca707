#!/usr/bin/env Rscript
# fit.R JOB [DRAWS]: fit data.csv, and print the CPU seconds and the mean and sd of the first slope.
# Reading the table counts, but R's start-up and the writing of draws do not.
arguments <- commandArgs(TRUE)
draws <- as.integer(arguments[2])
moments <- function(values, weights = rep(1, length(values))) {
    centre <- weighted.mean(values, weights)
    c(centre, sqrt(weighted.mean((values - centre)^2, weights)))
}
jobs <- list(
    map = function(x, y) {
        fit <- glm.fit(x, y, family = binomial())
        c(fit$coefficients[2], sqrt(chol2inv(fit$R)[2, 2]))
    },
    exact = function(x, y) {
        root <- chol(crossprod(x))
        centre <- backsolve(root, backsolve(root, crossprod(x, y), transpose = TRUE))
        sigma <- sqrt(sum((y - x %*% centre)^2) / rchisq(draws, nrow(x) - ncol(x)))
        noise <- backsolve(root, matrix(rnorm(draws * ncol(x)), ncol(x)))
        moments((c(centre) + noise * rep(sigma, each = ncol(x)))[2, ])
    },
    grid = function(x, y) {
        fit <- glm.fit(x, y, family = binomial())
        axis <- seq(-7, 7, length.out = 161)
        nodes <- fit$coefficients + backsolve(fit$R, t(expand.grid(axis, axis)))
        signed <- x * (1 - 2 * y)
        logs <- apply(nodes, 2, \(b) -sum(log1p(exp(signed %*% b)))) - colSums(nodes^2) / 12.5
        moments(nodes[2, ], exp(logs - max(logs)))
    },
    bootstrap = function(x, y) {
        start <- glm.fit(x, y, family = binomial())$coefficients
        refit <- \() glm.fit(x, y, rexp(length(y)), start, family = quasibinomial())$coefficients[2]
        moments(replicate(draws, refit()))
    },
    cavi = function(x, y) {
        capture.output(fit <- suppressWarnings(stan_lmer(
            y ~ x1 + (1 | g), data.frame(y, x), algorithm = "meanfield", output_samples = draws,
            seed = 1, refresh = 0, importance_resampling = FALSE)))
        moments(as.matrix(fit)[, "x1"])
    })
if (arguments[1] == "cavi") suppressMessages(library(rstanarm))

times <- if (file.size("data.csv") < 1e5 && arguments[1] %in% c("map", "exact")) 20 else 1
seconds <- sum(system.time(for (i in seq_len(times)) {
    table <- as.matrix(read.csv("data.csv", colClasses = "numeric"))
    found <- jobs[[arguments[1]]](cbind(1, table[, -1]), table[, 1])
})[1:2]) / times
cat(sprintf("%s %.8g\n", c("seconds", "mean", "sd"), c(seconds, found)), sep = "")
