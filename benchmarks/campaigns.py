"""Replay campaigns of experiments on tables whose results are all known. The Campaigns page has the protocol.

Usage: python benchmarks/campaigns.py [--method NAME]... [--task NAME]... [--seeds N]

Each finished campaign is appended to results/campaigns.csv and never repeated, so a run can be interrupted.
Delete a method's rows to measure it again.
"""

import argparse
import time
import warnings
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from threadpoolctl import threadpool_limits

import mlm_mtr

RESULTS = Path(__file__).parent / "results" / "campaigns.csv"
KEY = ["task", "method", "seed"]
START = 20  # rows known at the outset
BATCH = 5  # rows revealed in each round


@dataclass(frozen=True)
class Task:
    """A table, the target to push up (sign 1) or down (sign -1), and limits on its other targets."""

    dataset: str
    target: str
    sign: int
    limits: dict = field(default_factory=dict)

    def merit(self, Y):
        """Higher is better, and a row that breaks a limit is worst."""
        merit = self.sign * Y[self.target]
        for name, (low, high) in self.limits.items():
            merit = merit.where(Y[name].between(low, high), -np.inf)
        return merit


TASKS = {
    "concrete": Task("concrete", "strength", 1),
    "enb": Task("enb", "Y2", -1, {"Y1": (-np.inf, 15)}),
    "enb_band": Task("enb", "Y2", -1, {"Y1": (25, 30)}),
    "jura": Task("jura", "Co", 1),
    "auto_mpg": Task("auto_mpg", "mpg", 1),
}


def at_random(task, X, Y, candidates, rng):
    return rng.choice(candidates.index, BATCH, replace=False)


def by_suggest(task, X, Y, candidates, rng):
    seed = int(rng.integers(2**31))
    model = mlm_mtr.AdaptiveEMLMRegressor(random_state=seed).fit(X, Y)
    goal = {"maximize" if task.sign > 0 else "minimize": task.target}
    return mlm_mtr.suggest(
        model, X, **goal, limits=task.limits, candidates=candidates, n=BATCH, random_state=seed
    ).index


def by_gaussian_process(task, X, Y, candidates, rng, scale_each):
    """The rows with the highest expected improvement, times the chance of meeting the limits."""
    everything = pd.concat([X, candidates])
    Z = ((everything - everything.mean()) / everything.std()).fillna(0)

    def forecast(name):
        lengths = np.ones(X.shape[1]) if scale_each else 1.0
        kernel = ConstantKernel() * Matern(lengths, (1e-2, 1e3), nu=2.5) + WhiteKernel(0.01, (1e-6, 1))
        process = GaussianProcessRegressor(kernel, normalize_y=True).fit(Z.loc[X.index], Y[name])
        return process.predict(Z.loc[candidates.index], return_std=True)

    score = np.ones(len(candidates))
    best = task.merit(Y).max()
    if np.isfinite(best):  # until some row meets the limits, there is nothing to improve on
        mean, std = forecast(task.target)
        z = (task.sign * mean - best) / std
        score *= std * (z * norm.cdf(z) + norm.pdf(z))
    for name, (low, high) in task.limits.items():
        mean, std = forecast(name)
        score *= norm.cdf(high, mean, std) - norm.cdf(low, mean, std)
    return candidates.index[np.argsort(-score, kind="stable")[:BATCH]]


METHODS = {
    "suggest": by_suggest,
    "gp": partial(by_gaussian_process, scale_each=False),
    "gp_ard": partial(by_gaussian_process, scale_each=True),
    "random": at_random,
}


def campaign(task, choose, seed):
    """The number of experiments, in whole rounds, until a row of the best 1% has been revealed."""
    data = mlm_mtr.datasets.load(task.dataset)
    X = data.X
    Y = data.Y[[task.target, *task.limits]]
    merit = task.merit(Y)
    place = merit.rank(ascending=False, method="min")
    is_goal = place <= np.ceil(0.01 * len(X))
    may_start = (place > 0.1 * len(X)) | np.isinf(merit)
    rng = np.random.default_rng(seed)
    known = list(rng.choice(X.index[may_start], START, replace=False))
    while not is_goal[known].any():
        known.extend(choose(task, X.loc[known], Y.loc[known], X.drop(index=known), rng))
    return len(known) - START


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", action="append", choices=METHODS)
    parser.add_argument("--task", action="append", choices=TASKS)
    parser.add_argument("--seeds", type=int, default=20)
    args = parser.parse_args()
    done = set(pd.read_csv(RESULTS)[KEY].itertuples(index=False, name=None)) if RESULTS.exists() else set()
    jobs = [(t, m, s) for m in args.method or METHODS for t in args.task or TASKS for s in range(args.seeds)]
    for task, method, seed in (job for job in jobs if job not in done):
        start = time.process_time()
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            experiments = campaign(TASKS[task], METHODS[method], seed)
        row = [task, method, seed, experiments, round(time.process_time() - start, 2)]
        frame = pd.DataFrame([row], columns=[*KEY, "experiments", "seconds"])
        frame.to_csv(RESULTS, mode="a", header=not RESULTS.exists(), index=False)
        print(*row, flush=True)


if __name__ == "__main__":
    main()
