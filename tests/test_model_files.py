import io
import json
import pickle
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, RepeatedKFold, StratifiedKFold

import mlm_mtr
from mlm_mtr import (
    DOBSCV,
    AdaptiveEMLMRegressor,
    EMLMRegressor,
    EnsembleOfChains,
    MLMRegressor,
    SingleTarget,
    SparseMLMRegressor,
    StackedSingleTarget,
    save,
)

VERSION_1 = Path(__file__).parent / "version1"
MODELS = {
    "emlm": EMLMRegressor(5, selection="random", random_state=np.random.RandomState(0)),
    "mlm": MLMRegressor(),
    "sparse_mlm": SparseMLMRegressor(),
    "single_target": SingleTarget(MLMRegressor(4, output_references="paired")),
    "stack": StackedSingleTarget(EMLMRegressor(), cv=RepeatedKFold(n_splits=2, n_repeats=2, random_state=0)),
    "chains": EnsembleOfChains(MLMRegressor(), orders=np.array([[1, 0], [0, 1]]), cv=DOBSCV(3, random_state=0)),
    "adaptive": AdaptiveEMLMRegressor(cv=list(KFold(3).split(range(12))), random_state=0),
    "wrapped_adaptive": SingleTarget(AdaptiveEMLMRegressor(cv=2, random_state=0)),
    "constant": EMLMRegressor(),
}


def table(name, shift=0.0):
    """Twelve rows that suit the named model. The version 1 files were fitted on them, so they must not change."""
    i = np.arange(12)
    X = pd.DataFrame({"a": np.sin(i + shift), "größe": (i * 5 % 7) + shift}) * (name != "constant")
    if "adaptive" in name:
        X = X.assign(a=X.a.where(i != 3), soil=list("xyz") * 4, day=pd.date_range("2024-01-01", periods=12, freq="60D"))
    return X, pd.DataFrame({"u": np.cos(i), "v": i**2 / 3})


def answers(model, name):
    X = table(name, 0.3)[0]
    found = {"predictions": model.predict(X)}
    if name == "adaptive":
        found |= {"bounds": model.predict_interval(X, 0.7, joint=True), "importances": model.feature_importances_}
    return {key: np.array(value).tolist() for key, value in found.items()}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_comes_back_whole(name, tmp_path):
    model = clone(MODELS[name]).fit(*table(name))
    save(model, tmp_path / "model")
    loaded = mlm_mtr.load(str(tmp_path / "model"))
    assert answers(loaded, name) == answers(model, name)
    assert type(loaded) is type(model) and vars(loaded).keys() == vars(model).keys()
    assert name == "emlm" or answers(clone(loaded).fit(*table(name)), name) == answers(model, name)


@pytest.mark.parametrize("name", MODELS)
def test_version_1_files_still_open(name):
    model = mlm_mtr.load(VERSION_1 / f"{name}.mlm")
    for key, expected in json.loads((VERSION_1 / "expected.json").read_text())[name].items():
        np.testing.assert_allclose(answers(model, name)[key], expected, rtol=1e-6, atol=1e-7)


def changed(entry, content):
    """The bytes of a version 1 file with one entry replaced, or left out."""
    with ZipFile(VERSION_1 / "mlm.mlm") as old, ZipFile(buffer := io.BytesIO(), "w") as new:
        for name in old.namelist():
            if (data := content(old.read(name)) if name == entry else old.read(name)) is not None:
                new.writestr(name, data)
    return buffer.getvalue()


def array_bytes(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "verdict"),
    [
        (lambda good: b"", "damaged"),
        (lambda good: good[: len(good) // 2], "damaged"),
        (lambda good: good[:-1500] + bytes(100) + good[-1400:], "damaged"),
        (lambda good: changed("arrays/3.npy", lambda _: None), "damaged"),
        (lambda good: changed("arrays/6.npy", lambda _: array_bytes(np.ones((3, 3)))), "damaged"),
        (
            lambda good: changed("arrays/0.npy", lambda _: array_bytes(np.array([print], object))),
            "damaged.*allow_pickle",
        ),
        (lambda good: changed("model.json", lambda text: text.replace(b'"scaling"', b'"eval"')), "damaged"),
        (lambda good: changed("model.json", lambda text: text.replace(b'"version": 1', b'"version": 2')), "newer"),
        (lambda good: changed("model.json", lambda _: b"[1]"), "not an mlm_mtr model"),
        (lambda good: changed("model.json", lambda _: None), "not an mlm_mtr model"),
        (lambda good: pickle.dumps(Ridge()), "not an mlm_mtr model"),
    ],
)
def test_a_bad_file_is_named(content, verdict, tmp_path):
    (tmp_path / "m").write_bytes(content((VERSION_1 / "mlm.mlm").read_bytes()))
    with pytest.raises(ValueError, match=verdict):
        mlm_mtr.load(tmp_path / "m")


def test_a_refused_save_leaves_the_old_file(tmp_path):
    (path := tmp_path / "m").write_text("old")
    with pytest.raises(ValueError, match=r"Ridge.*joblib"):
        save(SingleTarget(Ridge()).fit(*table("")), path)
    with pytest.raises(ValueError, match="set_params"):
        save(StackedSingleTarget(EMLMRegressor()).fit(*table("")).set_params(cv=StratifiedKFold()), path)
    with pytest.raises(NotFittedError):
        save(EMLMRegressor(), path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
