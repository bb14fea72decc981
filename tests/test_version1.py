import tarfile
from pathlib import Path

import numpy as np
import pytest
from version1_kinds import MODELS, answers, table

import mlm_mtr
from mlm_mtr.data.surprises import quietly


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("version1")
    with tarfile.open(Path(__file__).parent / "version1_kinds.tar.xz") as archive:
        for member in archive:
            (folder / member.name).write_bytes(archive.extractfile(member).read())
    return folder


@pytest.mark.parametrize("name", MODELS)
def test_the_same_answers_also_after_saving_again(name, folder, tmp_path):
    model = mlm_mtr.load(folder / f"{name}.mlm")
    mlm_mtr.save(model, tmp_path / "again")
    again = mlm_mtr.load(tmp_path / "again")
    with quietly(), np.load(folder / "expected.npz") as expected:
        np.testing.assert_allclose(answers(model, name), expected[name], rtol=1e-6, atol=1e-7)
        np.testing.assert_array_equal(answers(again, name), answers(model, name))
    assert type(again) is type(MODELS[name])
    assert again.schema_ == model.schema_


@pytest.mark.parametrize("name", ["zones", "types", "gaps", "adaptive_numbered", "nested"])
def test_training_rows_surprise_no_model(name, folder):
    with quietly() as found:
        mlm_mtr.load(folder / f"{name}.mlm").predict(table(name)[0])
    assert found == []


def test_the_schema_is_recovered(folder):
    inputs = mlm_mtr.load(folder / "gaps.mlm").schema_.inputs
    assert [spec.has_gaps for spec in inputs] == [True, False, True, False]
    assert (inputs[1].low, inputs[1].high) == (0, 6)
    assert mlm_mtr.load(folder / "adaptive_chains.mlm").schema_.inputs[3].levels == ("clay", "sand")
    inputs = mlm_mtr.load(folder / "types.mlm").schema_.inputs
    assert [spec.left_out for spec in inputs[-3:]] == ["identifier", "constant", "empty"]


def test_a_far_date_is_told(folder):
    X = table("zones")[0].assign(day="2042-01-01")
    with pytest.warns(UserWarning, match="'day' has values far outside"):
        mlm_mtr.load(folder / "zones.mlm").predict(X)
