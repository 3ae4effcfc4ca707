#!/usr/bin/env Rscript
# usage: mix-gibbs.R bayesm|bayesm-dp|jags COMPONENTS ITERATIONS DATA OUT
# Times one chain, and writes its draws of the first column's means and of the weights, sorted by
# those means, or of the number of clusters. Priors are conjugate, with bdamix's scales.
arguments <- commandArgs(trailingOnly = TRUE)
k <- as.integer(arguments[2])
n_draws <- as.integer(arguments[3])
y <- as.matrix(read.csv(arguments[4]))
d <- ncol(y)
warmup <- 250
kept <- warmup + seq_len(n_draws)
suppressMessages({ library(bayesm); library(rjags) })
set.seed(1)

sorted <- function(means, weights) {
    rows <- t(sapply(seq_len(nrow(means)), function(i) {
        by_mean <- order(means[i, ])
        c(means[i, by_mean], weights[i, by_mean])
    }))
    colnames(rows) <- paste0(rep(c("mu", "weight"), each = k), "[", 1:k, "]")
    rows
}

timed <- function(expression) {
    capture.output(spent <- system.time(result <- expression))
    cat("seconds", spent[["user.self"]] + spent[["sys.self"]], "\n")
    result
}

by_bayesm <- function() {
    prior <- list(ncomp = k, Mubar = matrix(0, 1, d), A = matrix(0.04), nu = d + 2, V = diag(d), a = rep(1, k))
    fit <- timed(rnmixGibbs(list(y = y), prior, list(R = max(kept), nprint = 0)))$nmix
    means <- t(sapply(fit$compdraw[kept], function(draw) sapply(draw, function(part) part$mu[1])))
    sorted(means, fit$probdraw[kept, ])
}

by_bayesm_dp <- function() {
    narrow <- function(value) value * c(0.999, 1.001)
    prior <- list(lambda_hyper = list(alim = narrow(0.04), nulim = narrow(log(3)), vlim = narrow(1 / (d + 2))),
                  Prioralpha = list(Istarmin = 1, Istarmax = 10, power = 0.8))
    fit <- timed(rDPGibbs(prior, list(y = y), list(R = max(kept), nprint = 0, SCALE = FALSE)))
    cbind(n_clusters = fit$Istardraw[kept])
}

by_jags <- function() {
    text <- "model {
        for (i in 1:length(y)) { z[i] ~ dcat(weight); y[i] ~ dnorm(mu[z[i]], tau[z[i]]) }
        for (j in 1:length(ones)) { mu[j] ~ dnorm(0, 0.04); tau[j] ~ dgamma(1.5, 0.5) }
        weight ~ ddirch(ones) }"
    start <- list(mu = unname(quantile(y, (1:k - 0.5) / k)))
    fit <- timed({
        model <- jags.model(textConnection(text), list(y = y[, 1], ones = rep(1, k)), start, n.adapt = 0, quiet = TRUE)
        update(model, warmup, progress.bar = "none")
        as.matrix(coda.samples(model, c("mu", "weight"), n_draws, progress.bar = "none"))
    })
    sorted(fit[, 1:k], fit[, k + 1:k])
}

draws <- switch(arguments[1], bayesm = by_bayesm(), "bayesm-dp" = by_bayesm_dp(), jags = by_jags())
write.csv(draws, arguments[5], row.names = FALSE)
