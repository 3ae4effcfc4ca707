#!/usr/bin/python3
"""usage: mix-sklearn.py STICKS SCORE PATIENCE TRAIN TEST

The CPU time that scikit-learn's variational Dirichlet process needs to come within 0.002 of a mean
held-out log score, or to finish its usual 100 iterations. It gives up after PATIENCE seconds.
Reading and scoring are not counted."""

import sys
import time
import warnings

import numpy
from sklearn.mixture import BayesianGaussianMixture

sticks, goal, patience = int(sys.argv[1]), float(sys.argv[2]) - 0.002, float(sys.argv[3])
train, test = (numpy.loadtxt(path, delimiter=",", skiprows=1, ndmin=2) for path in sys.argv[4:])
warnings.simplefilter("ignore")
model = BayesianGaussianMixture(n_components=sticks, max_iter=2, warm_start=True, random_state=1,
                                weight_concentration_prior=1)
seconds, score, iterations = 0.0, -numpy.inf, 0
while score < goal and iterations < 100 and seconds < patience:
    # fit() ends with a further E step for the labels, which a single long fit would make only once.
    start = time.process_time()
    model.fit(train)
    middle = time.process_time()
    model.predict_proba(train)
    seconds += (middle - start) - (time.process_time() - middle)
    iterations += model.max_iter
    score = model.score(test)
print("seconds", seconds)
print("score", score)
print("iterations", iterations)
