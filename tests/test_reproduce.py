"""The runner, and the results files that it made."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlm_mtr import papers
from mlm_mtr.papers import hamalainen

RESULTS = Path(__file__).parent.parent / "nbs" / "papers" / "results"


@pytest.mark.parametrize(
    ("paper", "name", "repeats", "values"),
    [("hamalainen2020", "jura", 2, ["rrmse"]), ("dias2019", "motorcycle", 1, ["rmse", "alpha", "n_references"])],
)
def test_the_committed_rows_are_current(paper, name, repeats, values, load, tmp_path):
    load(name)
    fresh = papers.reproduce(paper, tmp_path, datasets=[name], repeats=repeats).drop(columns="seconds")
    keys = [column for column in fresh if column not in values]
    stored = fresh[keys].merge(pd.read_csv(RESULTS / f"{paper}.csv"), how="left")
    assert len(fresh) >= 6
    np.testing.assert_allclose(fresh[values], stored[values], rtol=1e-4)


@pytest.mark.parametrize(("name", "protocol"), [("scm20d", "random"), ("rf1", "scaled_first")])
def test_a_committed_row_of_a_large_set_is_current(name, protocol, load):
    load(name)
    key = (name, protocol, "ST-EMLM", 0)
    stored = pd.read_csv(RESULTS / "hamalainen2020.csv").set_index(hamalainen.KEY).sort_index().loc[key]
    np.testing.assert_allclose(hamalainen.run(*key).rrmse, stored.rrmse, rtol=1e-4)


@pytest.mark.parametrize(
    ("method", "p", "error", "references"), [("RMF-MLM", 0.2, 23.35, 9.7), ("FL-MLM", None, 30.77, 84.6)]
)
def test_motorcycle_gives_the_printed_values(method, p, error, references, load):
    load("motorcycle")
    means = pd.concat([papers.dias.run("motorcycle", method, p, fold) for fold in range(10)]).mean()
    assert (round(means.rmse, 2), round(means.n_references, 1)) == (error, references)


def test_an_interrupted_run_loses_and_repeats_nothing(load, tmp_path, monkeypatch):
    load("jura")
    whole = papers.reproduce("hamalainen2020", tmp_path / "whole", datasets=["jura"], repeats=1)
    run, started = hamalainen.run, []

    def interrupted(*key):
        started.append(key[2])
        if len(started) == 3:
            raise KeyboardInterrupt
        return run(*key)

    monkeypatch.setattr(hamalainen, "run", interrupted)
    with pytest.raises(KeyboardInterrupt):
        papers.reproduce("hamalainen2020", tmp_path, datasets=["jura"], repeats=1)
    resumed = papers.reproduce("hamalainen2020", tmp_path, datasets=["jura"], repeats=1)
    assert started == hamalainen.METHODS[:3] + hamalainen.METHODS[2:]
    pd.testing.assert_frame_equal(resumed.drop(columns="seconds"), whole.drop(columns="seconds"))


def test_another_file_of_the_same_name_is_spared(tmp_path):
    (path := tmp_path / "dias2019.csv").write_text("my,notes\n")
    with pytest.raises(ValueError, match="not a results file"):
        papers.reproduce("dias2019", tmp_path)
    assert path.read_text() == "my,notes\n"
