#!/usr/bin/env Rscript
# workflow.R DATA JOB...: what rstanarm and loo take for each job on a logistic regression's 4000
# draws. Draws from the normal approximation stand in for the fit, which is not timed.
arguments <- commandArgs(TRUE)
suppressPackageStartupMessages(library(rstanarm))
data <- read.csv(arguments[1])
fit_to <- function(...) {
    stan_glm(y ~ ., binomial(), data, prior = normal(0, 2), prior_intercept = normal(0, 2),
             refresh = 0, seed = 1, ...)
}
fit <- if ("kfold" %in% arguments) fit_to() else fit_to(algorithm = "optimizing", draws = 4000)

jobs <- list(
    predict = function() {
        means <- posterior_epred(fit)
        summary <- apply(means, 2, function(x) c(mean(x), sd(x), quantile(x, c(0.05, 0.95))))
        summary[1, 1]
    },
    check = function() mean(rowMeans(posterior_predict(fit)) >= mean(data$y)),
    # Power-scaling starts from these sums, so this is the least that it can cost.
    sensitivity = function() mean(rowSums(log_lik(fit))),
    kfold = function() suppressMessages(kfold(fit, K = 5, cores = 1))$estimates[1, 1]
)
for (name in arguments[-1]) {
    time <- system.time(value <- jobs[[name]]())
    cat(name, time[["user.self"]] + time[["sys.self"]], "\n")
    cat(paste0(name, "_value"), value, "\n")
}
