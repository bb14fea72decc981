"""Time each model beside its peer, and measure its peak memory. The Performance page shows the results.

Usage: python benchmarks/speed.py [GROUP]...

Every job runs in a fresh process, one at a time. A group holds its own peers, and replaces its rows of
results/speed.csv when it is done. Run it on an idle machine. "stack" is the quick check of the main job.
"""

import cProfile
import os
import platform
import pstats
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from jobs import GROUPS
from threadpoolctl import threadpool_info

RESULTS = Path(__file__).parent / "results" / "speed.csv"
# Where the time goes: the time inside these functions, as (module, function).
PHASES = {
    "distances": [("distances.py", "__call__")],
    "factoring": [("tiles.py", "__init__"), ("tiles.py", "block"), ("least_squares.py", "normal_sums")],
    "solving": [("tiles.py", "__call__"), ("tiles.py", "symmetric_product"), ("links.py", "__call__")],
}


def phase_shares(profile, seconds):
    """Each phase's share of the time. A function called by another of its phase isn't counted twice.

    For chains, also the number of conjugate gradient steps.
    """
    shares = dict.fromkeys(PHASES, 0.0)
    for (file, _, function), (calls, *_, callers) in pstats.Stats(profile).stats.items():
        if (Path(file).name, function) == ("links.py", "__call__"):
            shares["iterations"] = calls
        for phase, members in PHASES.items():
            if "mlm_mtr" in file and (Path(file).name, function) in members:
                outer = [spent[3] for (by, _, name), spent in callers.items() if (Path(by).name, name) not in members]
                shares[phase] += sum(outer) / seconds
    return shares


def measure(group, number):
    """Run one job in this process: the best of its repeats, and the peak memory of the whole process."""
    job = GROUPS[group][number]
    work, runs = job.prepare(), []
    for _ in range(job.repeats):
        start = time.perf_counter()
        with cProfile.Profile() as profile:
            found = work() or {}
        seconds = time.perf_counter() - start
        runs.append({"seconds": seconds} | phase_shares(profile, seconds) | found)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    row = {"group": group, "model": job.model, "data": job.data, "rows": job.rows, "references": job.references}
    return row | {"peak_gb": peak / 1e9} | min(runs, key=lambda run: run["seconds"])


def machine():
    blas = next(pool for pool in threadpool_info() if pool["user_api"] == "blas")
    kernel = f"{blas['internal_api']}, {blas.get('architecture')} kernel, {blas['num_threads']} threads"
    return f"{os.cpu_count()} cores, {platform.machine()}, NumPy {np.__version__}, {kernel}"


def main():
    for group in sys.argv[1:] or [name for name in GROUPS if name != "stack"]:
        rows = []
        for number in range(len(GROUPS[group])):
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                rows.append(row := fresh.submit(measure, group, number).result())
            line = "{model:<24}{data:<12}{rows:>9,} rows{seconds:>10.4g} s{peak_gb:>6.2f} GB".format(**row)
            print(line, f" error {row['error']:.4f}" if "error" in row else "", flush=True)
        if group != "stack":
            others = [pd.read_csv(RESULTS).query("group != @group")] if RESULTS.exists() else []
            pd.concat([*others, pd.DataFrame(rows).assign(machine=machine())]).to_csv(
                RESULTS, index=False, float_format="%.5g"
            )


if __name__ == "__main__":
    main()
