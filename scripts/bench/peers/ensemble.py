#!/usr/bin/python3
"""Train an ensemble of ReLU networks with PyTorch: TRAIN TEST WIDTH,... MEMBERS EPOCHS RATE.

The first column is the response. All members are trained at once by batched products, which spreads
PyTorch's cost for each call over them, and is its fastest way with small networks."""

import math
import sys
import time

import numpy as np
import torch

BATCH = 128


def main() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(1)
    train, test = (torch.tensor(np.loadtxt(path, delimiter=",", skiprows=1, dtype="f")) for path in sys.argv[1:3])
    widths = [train.shape[1] - 1, *map(int, sys.argv[3].split(",")), 1]
    members, epochs, rate = int(sys.argv[4]), int(sys.argv[5]), float(sys.argv[6])
    centre, scale = train.mean(0), train.std(0)
    train, test = (train - centre) / scale, (test - centre) / scale
    layers = [[((2 * torch.rand(members, rows, n_out) - 1) / math.sqrt(n_in)).requires_grad_() for rows in (n_in, 1)]
              for n_in, n_out in zip(widths, widths[1:])]

    def errors(rows: torch.Tensor) -> torch.Tensor:
        values = rows[:, 1:].expand(members, -1, -1)
        for number, (weights, biases) in enumerate(layers):
            values = torch.baddbmm(biases, values.relu_() if number else values, weights)
        return values[:, :, 0] - rows[:, 0]

    optimiser = torch.optim.Adam(sum(layers, []), rate, weight_decay=1e-5, foreach=True)
    n_steps = epochs * math.ceil(len(train) / BATCH)
    cooling = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min(1, 3 * (1 - step / n_steps)))
    start = time.process_time()
    for _ in range(epochs):
        for rows in train[torch.randperm(len(train))].split(BATCH):
            optimiser.zero_grad(set_to_none=True)
            errors(rows).square().mean(1).sum().backward()
            optimiser.step()
            cooling.step()
    print("seconds", time.process_time() - start)
    with torch.no_grad():
        print("rmse", float(errors(test).mean(0).square().mean().sqrt() * scale[0]))


main()
