#!/usr/bin/env Rscript
# coverage.R DATA METHOD REPLICATES: the coverage of a logistic regression's 90% intervals, when
# every coefficient is 0.5. METHOD is mcmc or glm.
arguments <- commandArgs(TRUE)
suppressPackageStartupMessages(library(MCMCpack))
x <- cbind(1, as.matrix(subset(read.csv(arguments[1]), select = -y)))
chance <- plogis(drop(x %*% rep(0.5, ncol(x))))

interval <- list(
    mcmc = function(y) {
        # About as many effective draws as a chain of 1000 by NUTS.
        draws <- MCMClogit(y ~ 0 + x, burnin = 200, mcmc = 10000, tune = 1.3, B0 = 1 / 4)
        quantile(draws[, 2], c(0.05, 0.95))
    },
    glm = function(y) {
        fit <- glm.fit(x, y, family = binomial())
        fit$coefficients[2] + qnorm(c(0.05, 0.95)) * sqrt(chol2inv(fit$R)[2, 2])
    }
)[[arguments[2]]]

set.seed(1)
time <- system.time(
    ends <- replicate(as.integer(arguments[3]), interval(rbinom(nrow(x), 1, chance)))
)
cat("seconds", time[["user.self"]] + time[["sys.self"]], "\n")
cat("coverage", mean(ends[1, ] <= 0.5 & 0.5 <= ends[2, ]), "\n")
