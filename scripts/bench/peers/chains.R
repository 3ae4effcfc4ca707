#!/usr/bin/env Rscript
# chains.R PEER MODEL ITERATIONS THIN: sample data.csv, write peer.draws, and print the CPU seconds.
# Loading, compiling and MCMCpack's own search for a mode are left out.
arguments <- commandArgs(TRUE)
model <- arguments[2]
iterations <- as.integer(arguments[3])
thin <- as.integer(arguments[4])
data <- read.csv("data.csv")
cpu <- function(expression) sum(system.time(expression)[1:2])

by_mcmcpack <- function() {
    suppressMessages(library(MCMCpack))
    best <- 2.38 / sqrt(ncol(data))
    fit <- function(burnin, mcmc) {
        common <- list(y ~ ., data, burnin = burnin, mcmc = mcmc, thin = thin, B0 = 0.01)
        switch(model,
            gaussian = do.call(MCMCregress, common),
            bernoulli = do.call(MCMClogit, c(common, tune = best)),
            poisson = do.call(MCMCpoisson, c(common, tune = best)))
    }
    fit(0, thin)
    start_up <- cpu(fit(0, thin))
    seconds <- cpu(draws <- fit(200, iterations))
    list(draws = draws, seconds = seconds - start_up)
}

slopes <- "for (j in 1:p) { b[j] ~ dnorm(0, 0.01) }"
noise <- "tau ~ dgamma(0.001, 0.001)"
jags_models <- list(
    gaussian = c("y[i] ~ dnorm(inprod(x[i, ], b), tau)", slopes, noise),
    bernoulli = c("y[i] ~ dbern(mu[i]); logit(mu[i]) <- inprod(x[i, ], b)", slopes),
    groups = c("y[i] ~ dnorm(inprod(x[i, ], b) + u[g[i]], tau)", slopes, noise,
               "for (k in 1:max(g)) { u[k] ~ dnorm(0, between) }", "between ~ dgamma(0.001, 0.001)"),
    rates = c("y[i] ~ dpois(t[i] * u[i]); u[i] ~ dgamma(b[1], b[2])",
              "for (j in 1:2) { b[j] ~ dexp(0.5) }"))

by_jags <- function() {
    suppressMessages(library(rjags))
    load.module("glm", quiet = TRUE)
    text <- jags_models[[model]]
    text <- paste("model { for (i in 1:n) {", text[1], "}", paste(text[-1], collapse = "\n"), "}")
    x <- cbind(1, as.matrix(data[startsWith(names(data), "x")]))
    values <- list(y = data$y, g = data$g, t = data$t, x = x, n = nrow(x), p = ncol(x))
    chain <- suppressWarnings(
        jags.model(textConnection(text), Filter(length, values), n.adapt = 0, quiet = TRUE))
    watched <- intersect(c("b", "tau", "between"), variable.names(chain))
    seconds <- cpu({
        adapt(chain, 100, progress.bar = "none", end.adaptation = TRUE)
        draws <- coda.samples(chain, watched, iterations, thin, progress.bar = "none")
    })
    list(draws = draws, seconds = seconds)
}

result <- if (arguments[1] == "JAGS") by_jags() else by_mcmcpack()
write.csv(as.matrix(result$draws), "peer.draws", row.names = FALSE)
cat("seconds", result$seconds, "\n")
