"""The tables and models behind version1_kinds.tar.xz, which release 0.1.0 wrote by running this file.

They have what tests/version1/ lacks. Neither the files nor these tables may change.
"""

import datetime
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, TimeSeriesSplit

from mlm_mtr import (
    AdaptiveEMLMRegressor,
    EMLMRegressor,
    EnsembleOfChains,
    MLMRegressor,
    SingleTarget,
    SparseMLMRegressor,
    StackedSingleTarget,
    save,
)


def table(name, new=False):
    """The named model's training rows, or new ones that are a little off."""
    i = np.arange(540 if name == "many_labels" and not new else 24)
    X = pd.DataFrame({"a": np.sin(i + 0.3 * new), "b": i * 5 % 7})
    Y = pd.DataFrame({"u": np.cos(i) + X.a, "v": i % 5 + X.b})
    if name == "zones":
        times = pd.date_range("2023-01-01", periods=len(i), freq="775h", tz="Europe/Helsinki")
        X["zoned"] = times.tz_localize(None) if new else times
        X["naive"] = times.tz_convert("Asia/Tokyo") if new else times.tz_localize(None)
        X["text"] = [time.isoformat() for time in times]
        X["day"] = times.date
        Y["u"] += times.hour
    elif name == "types":
        X["wait"] = pd.to_timedelta(i % 9, unit="min").as_unit("ms" if new else "ns")
        X["clock"] = [datetime.time(8 + k % 3) for k in i]
        X["month"] = pd.PeriodIndex([f"2024-0{1 + k % 2}" for k in i], freq="M")
        X["digits"] = [["1", "2", "?"][k % 3] for k in i // 2]
        X["answer"] = [["yes", "no", "", None, "?" if new else "no"][k % 5] for k in i]
        X["wet"] = i % 4 == 0
        X = X.assign(id=[f"S{k}" for k in i], same="x" if new else 1.0, empty=np.nan)
        Y["u"] += i % 9 + i % 3 + i // 2 % 3
    elif name == "many_labels":
        X = pd.DataFrame({"a": X.a, "shop": [f"shop {k * (12 if new else 1) % 270}" for k in i]})
        Y = Y.u
    elif name in ("gaps", "adaptive_chains", "adaptive_stack"):
        X = X.assign(a=X.a.where(i % 6 > 0), c=np.cos(i).astype(float) * np.where(i % 6, 1, np.nan))
        X["soil"] = [["clay", "sand", "peat" if new else "clay"][k % 3] for k in i]
        Y = Y.assign(u=Y.u.where(i % 2 == 0), v=Y.v.where(i % 3 > 0))
    elif name == "constant":
        X = X * 0
        Y["u"] = 3.0
    elif name.endswith("numbered"):
        X.columns = [400, 500]
    elif name.endswith("arrays"):
        return X.to_numpy(), Y.u.to_numpy()
    return X, Y


def adaptive(**parameters):
    return AdaptiveEMLMRegressor(**{"cv": 2, "random_state": 0} | parameters)


MODELS = {
    "zones": adaptive(cv=TimeSeriesSplit(3)),
    "types": adaptive(),
    "many_labels": adaptive(n_references=8),
    "gaps": adaptive(cv=GroupKFold(3), n_references=0.5),
    "constant": adaptive(),
    "adaptive_numbered": adaptive(),
    "adaptive_arrays": adaptive(random_state=np.random.RandomState(0)),
    "adaptive_chains": EnsembleOfChains(adaptive(), cv=2, random_state=0),
    "adaptive_stack": StackedSingleTarget(adaptive(), cv=2),
    "emlm_arrays": EMLMRegressor(0.5, alpha=0.1, scale=False),
    "mlm_numbered": MLMRegressor(6),
    "chains_arrays": EnsembleOfChains(MLMRegressor(8), cv=2),
    "sparse_stack": StackedSingleTarget(SparseMLMRegressor(), cv=2),
    "nested": SingleTarget(StackedSingleTarget(EMLMRegressor(), cv=2)),
}


def answers(model, name):
    """All that version 1 could say about the new rows, as one vector."""
    X = table(name, new=True)[0]
    parts = [model.predict(X)]
    if isinstance(model, AdaptiveEMLMRegressor):
        parts += [*model.predict_interval(X, 0.6), *model.predict_interval(X, 0.6, joint=True)]
        parts += [*model.predict_interval(X, 0.999), model.feature_importances_]
    return np.concatenate([part.ravel() for part in parts])


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for name, model in MODELS.items():
        model.fit(*table(name), **({"groups": np.arange(24) // 3} if name == "gaps" else {}))
        save(model, folder / f"{name}.mlm")
    np.savez_compressed(folder / "expected.npz", **{name: answers(model, name) for name, model in MODELS.items()})
