#!/usr/bin/python3
"""usage: sklearn_pca.py DATA RANK.  The faster of two readers, then the fastest of scikit-learn's solvers."""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy
import pandas
import sklearn
from sklearn.decomposition import PCA


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


path, rank = sys.argv[1], int(sys.argv[2])
solvers = ["full", "randomized", "arpack"]
if tuple(map(int, sklearn.__version__.split(".")[:2])) >= (1, 5):
    solvers.append("covariance_eigh")
reading, data = min(timed(lambda: pandas.read_csv(path, dtype=float).to_numpy()),
                    timed(lambda: numpy.loadtxt(path, delimiter=",", skiprows=1)), key=lambda run: run[0])
fitting, fit = min((timed(partial(PCA(rank, svd_solver=solver).fit, data)) for solver in solvers),
                   key=lambda run: run[0])
print("seconds", reading + fitting)
print("sigma", fit.noise_variance_**0.5)
