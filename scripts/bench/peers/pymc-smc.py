"""PyMC's SMC on the logistic regression in data.csv. A first small run leaves compiling out of the time."""

import resource

import numpy as np
import pymc as pm


def seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


data = np.genfromtxt("data.csv", delimiter=",", names=True)
x = np.column_stack([np.ones(len(data))] + [data[name] for name in data.dtype.names if name != "y"])
with pm.Model():
    b = pm.Normal("b", 0, 3, shape=x.shape[1])
    pm.Bernoulli("y", logit_p=x @ b, observed=data["y"])
    for draws in 50, 1000:
        start = seconds()
        trace = pm.sample_smc(draws, chains=1, cores=1, random_seed=1, progressbar=False,
                              compute_convergence_checks=False)
print("seconds", seconds() - start)
print("log_evidence", np.ravel(np.array(trace.sample_stats.log_marginal_likelihood.values.tolist(), float))[-1])
