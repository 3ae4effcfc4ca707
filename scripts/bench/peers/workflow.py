"""workflow.py DATA DRAWS: what NumPy takes for each job on a logistic regression, once its data and its
coefficients are in memory."""

import sys
import time

import numpy as np
import pandas as pd

data = pd.read_csv(sys.argv[1])
y = data.pop("y").to_numpy(float)
x = np.column_stack([np.ones(len(y)), data])
b = pd.read_csv(sys.argv[2], comment="#").filter(regex="^b_").to_numpy()
rng = np.random.default_rng(1)
BLOCKS = [slice(start, start + 32) for start in range(0, len(y), 32)]  # of rows, to stay in the cache


def means(rows: slice) -> np.ndarray:
    return 1 / (1 + np.exp(-x[rows] @ b.T))


def predict() -> float:
    parts = [(m.mean(1), m.std(1), np.quantile(m, (0.05, 0.95), axis=1)) for m in map(means, BLOCKS)]
    return float(parts[0][0][0])


def check() -> float:
    return float(np.mean(sum((rng.random(m.shape) < m).sum(0) for m in map(means, BLOCKS)) >= y.sum()))


def sensitivity() -> float:
    """Power-scaling starts from these sums, so this is the least that it can cost."""
    signed = x * (1 - 2 * y)[:, None]
    return float(-np.mean(sum(np.log1p(np.exp(signed[rows] @ b.T)).sum(0) for rows in BLOCKS)))


for job in predict, check, sensitivity:
    start = time.process_time()
    value = job()
    print(job.__name__, time.process_time() - start)
    print(f"{job.__name__}_value", value)
