"""Where a job's time goes, and how many operations its kernels do. It wraps the package's functions in this process."""

import sys
import time
from collections import Counter
from functools import wraps
from threading import Lock, current_thread, main_thread

import numpy as np

from mlm_mtr.linalg import dense, packed, products, tiles
from mlm_mtr.solvers import system
from mlm_mtr.theory.distances import DistancesTo
from mlm_mtr.theory.outputs import DistanceMap

PHASES = ["distances", "factoring", "solving", "predicting"]


def cube(S):
    return S.spans[-1].stop ** 3 / 3, S.dtype


def solve(factor, V, starts=None):
    lengths = np.full(V.shape[1], len(V)) if starts is None else len(V) - starts
    return 2 * np.sum(lengths**2.0), factor.L.dtype


def packed_product(packing, tile, V, dtype, own=False):
    columns = V.shape[-1] if own else V[0].size
    return 2 * len(V) ** 2 * columns, dtype


# The owner and name of a function, its phase, and how to get its operations and their type from its arguments.
METERED = [
    (DistancesTo, "__call__", "distances", None),
    (system, "distance_triangle", "distances", None),
    (tiles.Triangle, "map", "distances", None),
    (packed.AppendedDistances, "__init__", "distances", None),
    (tiles, "factor_in_place", "factoring", cube),
    (tiles, "invert_in_place", "factoring", cube),
    (dense, "cholesky", "factoring", lambda S, overwrite=False: (len(S) ** 3 / 3, S.dtype)),
    (products, "lower_gram", "factoring", lambda A: (A.size * A.shape[1], A.dtype)),
    (tiles.Cholesky, "__call__", "solving", solve),
    (tiles.CholeskyInverse, "__call__", "solving", lambda factor, V: (2 * len(V) * V.size, factor.J.dtype)),
    (tiles, "symmetric_product", "solving", lambda S, V: (2 * len(V) * V.size, S.dtype)),
    (packed, "packed_product", "solving", packed_product),
    (DistanceMap, "__call__", "predicting", None),
    (products, "matmul", None, lambda A, B: (2 * A.size * B.shape[1], np.result_type(A, B))),
]


class Meter:
    """Seconds in each phase, on the main thread and by the outermost function, and operations on all threads."""

    def __init__(self):
        self.totals = Counter()
        self.lock = Lock()
        self.in_phase = False
        modules = [module for name, module in sys.modules.items() if name.startswith("mlm_mtr.")]
        for owner, name, phase, count in METERED:
            original = getattr(owner, name)
            metered = self.metered(original, phase, count)
            for holder in [owner, *modules]:  # a module that imported the function holds it too
                if vars(holder).get(name) is original:
                    setattr(holder, name, metered)

    def metered(self, function, phase, count):
        @wraps(function)
        def call(*arguments, **keywords):
            if count:
                operations, dtype = count(*arguments, **keywords)
                with self.lock:
                    self.totals[f"gflop_{np.dtype(dtype)}"] += operations / 1e9
            if phase is None or self.in_phase or current_thread() is not main_thread():
                return function(*arguments, **keywords)
            self.in_phase = True
            start = time.perf_counter()
            try:
                return function(*arguments, **keywords)
            finally:
                self.totals[phase] += time.perf_counter() - start
                self.in_phase = False

        return call

    def measure(self, work):
        """The seconds of `work()`, each phase's share of them, its operations, and the figures that it returns."""
        self.totals.clear()
        start = time.perf_counter()
        found = work() or {}
        seconds = time.perf_counter() - start
        shares = {phase: self.totals[phase] / seconds for phase in PHASES}
        operations = {name: self.totals[name] for name in ("gflop_float32", "gflop_float64")}
        return {"seconds": seconds} | shares | operations | found
