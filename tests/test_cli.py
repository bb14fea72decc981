import signal
import subprocess
import sys
import time
import warnings

import duckdb
import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

import mlm_mtr
from mlm_mtr.cli.main import main

COMMAND = [sys.executable, "-c", "from mlm_mtr.cli.main import main; main()"]


def samples(n):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"id": [f"{i:03}" for i in range(n)], "a": rng.random(n), "soil": rng.choice(["clay", "sand"], n)}
    )
    return frame.assign(site=np.arange(n) % 6, y=frame.a + (frame.soil == "clay"), luck=rng.normal(size=n))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in a folder that holds data.csv, and return its status and all that it said."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    samples(60).to_csv("data.csv", index=False)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["mlm-mtr", *line.split()])
        with warnings.catch_warnings(action="always"), pytest.raises(SystemExit) as stop:
            main()
        status = stop.value.code
        return (1, status) if isinstance(status, str) else (status, "".join(capsys.readouterr()))

    return run


@pytest.fixture
def fitted(run):
    assert run("fit data.csv --targets y,luck --drop id --groups site -o m")[0] == 0
    return mlm_mtr.load("m")


def test_evaluate_says_what_cannot_be_predicted(run, tmp_path):
    samples(60).rename(columns={"a": "<script>", "y": "=$y^$"}).to_csv("data.csv", index=False)
    status, said = run("evaluate data.csv --targets =$y^$,luck --groups site --time id --report r.html")
    assert status == 0 and "'luck' cannot be predicted" in said and "later rows" in said
    page = (tmp_path / "r.html").read_text()
    assert page.count("data:image/png") == 2 and "&lt;script&gt;" in page and "<script" not in page


@pytest.mark.parametrize("name", ["ST-MLM", "sst-emlm", "erc-mlm", "mlm", "emlm", "rmf-mlm"])
def test_the_papers_methods(run, name):
    assert "'soil' is not numeric" in run(f"fit data.csv --targets y -o m --model {name}")[1]
    assert run(f"fit data.csv --targets y,luck -o m --model {name} --drop soil --time id")[0] == 0
    assert "give no intervals" in run("predict m data.csv -o out.csv --interval 0.9")[1]
    assert run("predict m data.csv -o out.csv")[0] == 0 and pd.read_csv("out.csv").shape == (60, 2)


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_predict_matches_columns_by_name(run, fitted, ending):
    new = pd.DataFrame(
        {"soil": ["peat", "clay", None], "extra": "<0.5", "=id": ["007", "=1+1", None], "a": [0.5, 40, None]}
    )
    new.to_csv("new.csv", index=False)
    status, said = run(f"predict m new.csv -o out.{ending} --interval 0.8 --keep =id --verbatim")
    assert status == 0 and "40 in row 3" in said and "'peat' in row 2" in said
    if ending == "parquet":
        out = duckdb.read_parquet("out.parquet").df()
    else:
        out = (pd.read_csv if ending == "csv" else pd.read_excel)(f"out.{ending}", dtype={"=id": str})
    assert list(out) == ["=id", "y", "y_lower", "y_upper", "luck", "luck_lower", "luck_upper"]
    assert out["=id"].fillna("").tolist() == ["007", "=1+1", ""]
    np.testing.assert_allclose(out[["y", "luck"]], fitted.predict(new[["a", "soil"]]))
    np.testing.assert_allclose(out[["y_upper", "luck_upper"]], fitted.predict_interval(new[["a", "soil"]], 0.8)[1])
    assert ending != "xlsx" or all(cell.data_type != "f" for cell in load_workbook("out.xlsx").active["A"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("evaluate data.csv --targets lukc", "Did you mean 'luck'"),
        ("evaluate nothing.csv --targets y", "no file nothing.csv"),
        ("evaluate data.csv --targets soil", "'soil' has .* can't be read as a number"),
        ("evaluate data.csv --targets y --time soil", "--time needs dates or numbers"),
        ("evaluate data.csv --targets y --model trees", "Choose from: adaptive"),
        ("fit data.csv --targets y --drop y -o new", "none of them in another option"),
        ("fit data.csv --targets y -o data.csv", "is an input of this command"),
        ("fit data.csv --targets y -o no/where", "folder .* is missing"),
        ("fit data.csv --targets y -o new --encoding klingon", "--encoding klingon is not known"),
        ("predict data.csv data.csv -o out.csv", "not an mlm_mtr model file"),
        ("predict m short.csv -o out.csv", "no column 'soil'"),
        ("predict m data.csv -o out.csv --interval 90", "between 0 and 1"),
        ("predict m data.csv -o out.csv --keep a,a", "two columns named 'a'"),
        ("predict m data.csv -o out.doc", "End it with .csv"),
        ("demo --dataset iris", "Choose from: jura"),
        ("reproduce smith --out results", "Choose from: hamalainen2020"),
    ],
)
def test_a_mistake_gets_one_message(run, line, message, tmp_path):
    mlm_mtr.save(mlm_mtr.EMLMRegressor().fit(pd.DataFrame({"a": [0, 1], "soil": 1}), pd.Series([0, 1], name="y")), "m")
    (tmp_path / "short.csv").write_text("a\n1\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, said = run(line)
    assert status == 1 and "\n" not in said and pd.Series([said]).str.contains(message)[0], said
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_long_file_streams_in_order_and_a_late_fault_spares_the_old_output(run, tmp_path, ending):
    mlm_mtr.save(mlm_mtr.EMLMRegressor().fit(pd.DataFrame({"a": [0, 3e4]}), pd.Series([0, 3e4], name="y")), "m")
    text = "a" + "".join(f",c{j}" for j in range(99)) + "\n" + "".join(f"{i}{',' * 99}\n" for i in range(25_000))
    (tmp_path / "long.csv").write_text(text)
    assert run(f"predict m long.csv -o out.{ending} --keep c0")[0] == 0
    np.testing.assert_allclose(duckdb.sql(f"FROM 'out.{ending}'").df().y, np.arange(25_000), atol=1e-6)
    before = (tmp_path / f"out.{ending}").read_bytes()
    (tmp_path / "long.csv").write_text(text + "oops\n")
    assert "'oops' (row 25002)" in run(f"predict m long.csv -o out.{ending}")[1]
    assert (tmp_path / f"out.{ending}").read_bytes() == before and not list(tmp_path.glob(".draft*"))


def test_an_interruption_spares_the_old_output(fitted, tmp_path):
    (tmp_path / "long.csv").write_text("a,soil\n" + "0.5,clay\n" * 3_000_000)
    (tmp_path / "out.csv").write_text("old")
    with subprocess.Popen([*COMMAND, "predict", "m", "long.csv", "-o", "out.csv"], stderr=subprocess.PIPE) as process:
        while process.poll() is None and not list(tmp_path.glob(".draft*/*")):
            time.sleep(0.02)
        process.terminate()
        assert b"Traceback" not in process.communicate()[1] and process.returncode != 0
    assert (tmp_path / "out.csv").read_text() == "old" and not list(tmp_path.glob(".draft*"))
