#!/usr/bin/python3
"""usage: tables.py read|write FILE.  The fastest of pandas and, if it is there, pyarrow."""

import sys
import time
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec

import pandas


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


job, path = sys.argv[1:]
if find_spec("pyarrow"):
    arrow = import_module("pyarrow.csv")
    options = arrow.ReadOptions(use_threads=False)
    table = arrow.read_csv(path, options)
    read, write = lambda: arrow.read_csv(path, options), lambda: arrow.write_csv(table, "/dev/null")
else:
    frame = pandas.read_csv(path)
    read, write = lambda: pandas.read_csv(path), lambda: frame.to_csv("/dev/null")
print("seconds", min(seconds(read if job == "read" else write) for _ in range(2)))
