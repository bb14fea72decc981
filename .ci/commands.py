"""Run each command on small, clean files. Any warning or error fails, as does a prediction that is far off."""

import os
import shlex
import warnings
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from mlm_mtr.cli.main import app

N_ROWS = 60


def run(line):
    print("$ mlm-mtr", line, flush=True)
    with warnings.catch_warnings(record=True, action="always") as caught:
        warnings.simplefilter("ignore", DeprecationWarning)  # between libraries, and hidden from users
        status = app(shlex.split(line), prog_name="mlm-mtr", standalone_mode=False)
    if status or caught:
        said = [f"{warning.filename}:{warning.lineno}: {warning.message}" for warning in caught]
        raise SystemExit("\n".join([f"That command ended with status {status or 0}, and said:", *said]))


def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "id": [f"S{i}" for i in range(N_ROWS)],
            "day": pd.date_range("2024-01-01", periods=N_ROWS, freq="3D"),
            "soil": rng.choice(["clay", "sand"], N_ROWS),
            "wet": rng.choice(["yes", "no"], N_ROWS),
            "depth": rng.uniform(size=N_ROWS),
            "note": np.where(np.arange(N_ROWS) % 7, rng.normal(size=N_ROWS), np.nan),
        }
    )
    noise = rng.uniform(-0.2, 0.2, (2, N_ROWS))
    return frame.assign(zinc=5 + 3 * frame.depth + (frame.soil == "clay") + noise[0], lead=4 - frame.depth + noise[1])


def main():
    frame = table()
    frame.to_csv("soil.csv", index=False)
    frame.to_excel("soil.xlsx", index=False)
    frame.to_parquet("soil.parquet")
    for ending, read in {"csv": pd.read_csv, "xlsx": pd.read_excel, "parquet": pd.read_parquet}.items():
        run(f"fit soil.{ending} --targets zinc,lead --drop id --bounds lead=0: -o soil.mlm")
        run(f"predict soil.mlm soil.{ending} -o out.{ending} --keep id,zinc --interval 0.9 --quantiles 0.5 --novelty")
        out = read(f"out.{ending}")
        assert out["id"].tolist() == frame["id"].tolist()
        assert np.std(out["zinc"] - out["zinc_true"]) < 0.3
        run(f"evaluate soil.{ending} --targets zinc,lead --drop id,soil,note --time day --model sst-emlm")
    run("evaluate soil.csv --targets zinc,lead --drop id --report soil.html")
    run("score soil.mlm soil.csv")
    run("suggest soil.mlm soil.csv --maximize zinc --limits lead=:3.5 -n 2")
    run("predict --help")


if __name__ == "__main__":
    start = os.getcwd()
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            main()
        finally:
            os.chdir(start)
