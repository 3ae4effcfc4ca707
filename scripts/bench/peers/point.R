#!/usr/bin/env Rscript
# Write the data of one example from a package's manual to data.csv, and time that package's own fit.
for (package in c("lme4", "glmmTMB", "mgcv")) suppressMessages(suppressWarnings(library(package, character.only = TRUE)))
set.seed(7)

example <- function(data, fit) list(data = substitute(data), fit = substitute(fit))
examples <- list(
    herds = example(cbpp, glmer(cbind(incidence, size - incidence) ~ period + (1 | herd), d, binomial)),
    cakes = example(cake, lmer(angle ~ recipe * temperature + (1 | recipe:replicate), d)),
    jaws = example(as.data.frame(nlme::Orthodont), lmer(distance ~ age + (age | Subject), d)),
    fruits = example(Arabidopsis, glmmTMB(total.fruits ~ nutrient * amd + rack + status + (1 | popu) + (1 | gen), d, nbinom2)),
    owls = example(Owls, glmmTMB(SiblingNegotiation ~ FoodTreatment * SexParent + offset(logBroodSize) + (1 | Nest),
                                 d, nbinom2, zi = ~1)),
    streams = example(Salamanders, glmmTMB(count ~ mined + (1 | site), d, poisson, zi = ~mined)),
    bacteria = example(transform(MASS::bacteria, y = as.integer(y == "y")),
                       glmmTMB(y ~ trt + I(week > 2) + (1 | ID), d, binomial)),
    helmets = example(MASS::mcycle, gam(accel ~ s(times, k = 20, bs = "cr"), data = d, method = "REML")),
    levels = example(gamSim(4, verbose = FALSE),
                     bam(y ~ fac + s(x2, by = fac, k = 20, bs = "cr") + s(x0, k = 20, bs = "cr"), data = d)),
    blocks = example(gamSim(6, 2000, verbose = FALSE),
                     bam(y ~ s(x0, k = 20, bs = "cr") + s(x1, k = 20, bs = "cr") + s(x2, k = 20, bs = "cr") + s(fac, bs = "re"),
                         data = d)))

chosen <- examples[[commandArgs(TRUE)]]
invisible(capture.output(d <- eval(chosen$data)))
write.csv(d, "data.csv", row.names = FALSE)
seconds <- sapply(1:5, function(i) sum(system.time(suppressMessages(suppressWarnings(eval(chosen$fit))))[1:2]))
cat("seconds", min(seconds), "\n")
