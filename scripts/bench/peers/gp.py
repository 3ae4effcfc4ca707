#!/usr/bin/python3
"""Fit scikit-learn's Gaussian process to train.csv, and score test.csv. The last column is the response.

It gets one start, standardised data and a length scale for each input."""

import sys
import time
import warnings

import numpy as np
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

warnings.simplefilter("ignore")
train, test = (np.loadtxt(f"{name}.csv", delimiter=",", skiprows=1) for name in ("train", "test"))
centre, scale = train[:, :-1].mean(0), train[:, :-1].std(0)
x, new = ((rows[:, :-1] - centre) / scale for rows in (train, test))
kernel = ConstantKernel() * RBF(np.ones(x.shape[1]))
binary = sys.argv[1] == "bernoulli"
model = (GaussianProcessClassifier(kernel) if binary
         else GaussianProcessRegressor(kernel + WhiteKernel(0.1), normalize_y=True))

start = time.process_time()
model.fit(x, train[:, -1])
print("seconds", time.process_time() - start)
if binary:
    print("score", np.log(model.predict_proba(new)[np.arange(len(new)), test[:, -1].astype(int)]).mean())
else:
    mean, sd = model.predict(new, return_std=True)
    print("score", np.mean(-((test[:, -1] - mean) / sd) ** 2 / 2 - np.log(sd * np.sqrt(2 * np.pi))))
