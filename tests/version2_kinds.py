"""The tables and models behind tests/version2/, which release 0.2.0 wrote by running this file.

Between them they have every part of the format. Neither the files nor these tables may change.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import version1_kinds

from mlm_mtr import (
    DOBSCV,
    AdaptiveEMLMRegressor,
    EMLMRegressor,
    EnsembleOfChains,
    MLMClassifier,
    MLMRegressor,
    SingleTarget,
    SparseMLMRegressor,
    StackedSingleTarget,
    load,
    save,
)

FOLDER = Path(__file__).parent / "version2"


def table(name, new=False):
    """The named model's training rows, or new ones that are a little off."""
    X, Y = version1_kinds.table(name, new)
    i = np.arange(len(X))
    if name == "in_time":
        X["day"] = pd.date_range("2022-01-01" if new else "2020-01-01", periods=len(i), freq="MS")
        Y = pd.DataFrame({"sales": np.exp(0.1 * i) + 0.05 * np.cos(3 * i), "stock": 2 * i + np.sin(i)})
    elif name == "bounded":
        Y = pd.DataFrame({"claim": np.maximum(Y.u, 0), "passed": Y.u > 0, "count": i % 4, "size": Y.v + 1.5})
        Y.loc[5, "size"] = -1e9
    elif name == "one_point":
        X = X[["b"]] * 0
    elif name == "single_target":
        Y["v"] = 3.0
    elif name == "classifier":
        Y = pd.Series(np.array(["low", "middle", "high"])[X.b // 3])
    return X, Y


def adaptive(**parameters):
    return AdaptiveEMLMRegressor(**{"cv": 2, "random_state": 0} | parameters)


MODELS = {
    "zones": adaptive(),
    "types": adaptive(),
    "many_labels": adaptive(n_references=8),
    "gaps": adaptive(n_references=0.5),
    "constant": adaptive(),
    "in_time": adaptive(cv=None),
    "bounded": adaptive(bounds={"size": (1, 20)}),
    "adaptive_stack": StackedSingleTarget(adaptive(), cv=2, random_state=0),
    "emlm_arrays": EMLMRegressor(0.5, alpha=0.1, scale=False),
    "mlm_numbered": MLMRegressor(6),
    "mlm_arrays": MLMRegressor(),
    "classifier": MLMClassifier(),
    "single_target": SingleTarget(SparseMLMRegressor()),
    "one_point": MLMRegressor(),
    "chains": EnsembleOfChains(MLMRegressor(8), cv=DOBSCV(3, random_state=0), random_state=0),
}
CONVERTED = ["zones", "gaps"]  # files of version 1, saved again


def answers(model, name):
    """All that the model can say about the new rows, as one vector."""
    X, Y = table(name, new=True)
    if isinstance(model, MLMClassifier):
        return model.decision_function(X).ravel()
    parts = [model.predict(X)]
    if isinstance(model, AdaptiveEMLMRegressor):
        parts += [*model.predict_interval(X, 0.6), *model.predict_interval(X, 0.6, joint=True)]
        parts += [model.predict_quantiles(X, [0.3, 0.8]), model.predict(X, return_std=True)[1], model.novelty(X)]
        parts += [model.predict_probability(X, {0: (0.5, None)}), model.feature_importances_, model.outliers_]
    if name == "bounded":
        parts += model.predict_interval(X, 0.6, known=Y[["claim"]])
    return np.concatenate([np.ravel(part) for part in parts])


def write(version1_folder):
    FOLDER.mkdir()
    expected = {}
    for name, model in MODELS.items():
        model.fit(*table(name), **({"time": "day"} if name == "in_time" else {}))
        save(model, FOLDER / f"{name}.mlm")
        expected[name] = answers(model, name)
    for name in CONVERTED:
        model = load(version1_folder / f"{name}.mlm")
        save(model, FOLDER / f"converted_{name}.mlm")
        expected[f"converted_{name}"] = version1_kinds.answers(model, name)
    np.savez_compressed(FOLDER / "expected.npz", **expected)


if __name__ == "__main__":
    import sys

    write(Path(sys.argv[1]))  # a folder with the files of version1_kinds.tar.xz
