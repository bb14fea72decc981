"""Score the adaptive model, its parts and its peers on the everyday tables. The Accuracy page shows the results.

Usage: python benchmarks/everyday.py [--model NAME]... [--table NAME]... [--jobs N]

Each finished fit is appended to results/everyday.csv and never repeated, so a run can be interrupted.
Delete a model's rows to measure it again.
"""

import argparse
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from catboost import CatBoostRegressor
from contenders import PARTS, prepared, warm_up, with_recipe
from everyday_tables import TABLES, for_trees, set_aside, split
from joblib import Parallel, delayed
from lightgbm import LGBMRegressor, early_stopping
from sklearn.linear_model import RidgeCV
from threadpoolctl import threadpool_limits

from mlm_mtr import AdaptiveEMLMRegressor, arrmse

RESULTS = Path(__file__).parent / "results" / "everyday.csv"


def adaptive(X, Y, X_new, table):
    return AdaptiveEMLMRegressor(random_state=0).fit(X, Y, time=table.time).predict(X_new)


def part(name, X, Y, X_new, table):
    with with_recipe(PARTS[name]):
        return adaptive(X, Y, X_new, table)


def catboost(X, Y, X_new, table):
    labels = list(for_trees(X).select_dtypes("category"))
    train, test = for_trees(X), for_trees(X_new)
    for frame in (train, test):
        frame[labels] = frame[labels].astype(object).fillna("").astype(str)
    model = CatBoostRegressor(cat_features=labels, thread_count=1, verbose=False, allow_writing_files=False)
    return np.column_stack([model.fit(train, y).predict(test) for _, y in Y.items()])


def lightgbm(X, Y, X_new, table):
    model = LGBMRegressor(n_jobs=1, verbose=-1)
    return np.column_stack([model.fit(for_trees(X), y).predict(for_trees(X_new)) for _, y in Y.items()])


def lightgbm_stopped(X, Y, X_new, table):
    """Slow learning, with the number of trees found on 15% of the rows, and a tenth more for the refit on all."""
    small_leaves = {"min_child_samples": 10, "cat_smooth": 10, "min_data_per_group": 10}
    model = LGBMRegressor(learning_rate=0.05, colsample_bytree=0.7, n_jobs=1, verbose=-1, **small_leaves)
    train, held, columns = for_trees(X), set_aside(len(X), 0.15, table), []
    for _, y in Y.items():
        stopping = {"eval_set": [(train[held], y[held])], "callbacks": [early_stopping(40, verbose=False)]}
        model.set_params(n_estimators=1500).fit(train[~held], y[~held], **stopping)
        model.set_params(n_estimators=int(1.1 * model.best_iteration_) + 1).fit(train, y)
        columns.append(model.predict(for_trees(X_new)))
    return np.column_stack(columns)


def ridge(X, Y, X_new, table):
    model = prepared(RidgeCV(np.logspace(-3, 4, 8), alpha_per_target=True), for_trees(X), scale_labels=False)
    return model.fit(for_trees(X), Y).predict(for_trees(X_new)).reshape(len(X_new), -1)


MODELS = {model.__name__: model for model in (adaptive, catboost, lightgbm, lightgbm_stopped, ridge)}
MODELS |= {name: partial(part, name) for name in PARTS}


def score(name, model):
    X, Y, X_new, Y_new = split(TABLES[name])
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        warm_up()
        start = time.process_time()
        predicted = MODELS[model](X, Y, X_new, TABLES[name])
        seconds = time.process_time() - start
    return {"table": name, "model": model, "rows": len(X), "arrmse": arrmse(Y_new, predicted, Y), "seconds": seconds}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", action="append", choices=MODELS)
    parser.add_argument("--table", action="append", choices=TABLES)
    parser.add_argument("--jobs", type=int, default=1, help="fits side by side, one thread each")
    args = parser.parse_args()
    done = set(pd.read_csv(RESULTS, index_col=["table", "model"]).index) if RESULTS.exists() else set()
    jobs = [(name, model) for name in args.table or TABLES for model in args.model or MODELS]
    run = Parallel(args.jobs, return_as="generator_unordered", batch_size=1)
    for row in run(delayed(score)(*job) for job in jobs if job not in done):
        pd.DataFrame([row]).to_csv(RESULTS, mode="a", header=not RESULTS.exists(), index=False, float_format="%.5g")
        print("{table} {model} {arrmse:.4f} {seconds:.1f} s".format(**row), flush=True)


if __name__ == "__main__":
    main()
