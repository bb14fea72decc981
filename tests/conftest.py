import importlib
import os
import pkgutil
import signal
import sys
import warnings

os.environ.setdefault("SCIPY_ARRAY_API", "1")  # or scikit-learn skips its array API check

import pytest
from hypothesis import settings

import mlm_mtr
from mlm_mtr import datasets
from mlm_mtr.cli.main import main

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
# Hypothesis draws on the constants of the modules that are loaded. With all of them, the order of tests can't matter.
for module in pkgutil.walk_packages(mlm_mtr.__path__, "mlm_mtr."):
    importlib.import_module(module.name)


@pytest.fixture(scope="session")
def load():
    """`datasets.load`, which skips the test when the data set can't be had."""

    def load_or_skip(name):
        try:
            return datasets.load(name)
        except OSError as error:
            pytest.skip(str(error))

    return load_or_skip


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in this process and in an empty folder, and return its status and all that it said."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["mlm-mtr", *(line.split() if isinstance(line, str) else line)])
        with warnings.catch_warnings(action="always"), pytest.raises(SystemExit) as stop:
            main()
        status = stop.value.code
        said = "".join(capsys.readouterr())
        return (1, status) if isinstance(status, str) else (status, said)

    return run
