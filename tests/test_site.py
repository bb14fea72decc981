"""The site shows stored outputs, so those that are computed from files must be current."""

import os
import re
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest
from execnb.shell import CaptureShell
from fastcore.nbio import read_nb

ROOT = Path(__file__).parent.parent
PAGES = re.search("^PAGES := (.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)[1].split("|")


def computed_text(path):
    outputs = (output for cell in read_nb(path).cells for output in cell.get("outputs", []))
    return ["".join(output["data"]["text/markdown"]) for output in outputs if "text/markdown" in output.get("data", {})]


def execute(path, fresh):
    os.chdir(path.parent)
    CaptureShell().execute(path, fresh, exc_stop=True)


@pytest.fixture(scope="module")
def kernel():
    """One process for all pages, so that the libraries are imported once."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        yield process


@pytest.mark.parametrize("page", PAGES)
def test_stored_tables_are_current(page, kernel, load, tmp_path):
    for name in ["motorcycle", "auto_mpg", "housing", "concrete", "forestfires"] if "dias" in page else []:
        load(name)
    (path,) = (path for path in (ROOT / "nbs").rglob(f"{page}.ipynb") if ".ipynb_checkpoints" not in path.parts)
    kernel.submit(execute, path, tmp_path / "fresh.ipynb").result()
    assert computed_text(path) == computed_text(tmp_path / "fresh.ipynb") != [], "Run 'make pages'."


@pytest.mark.parametrize(
    ("html", "fault"),
    [
        ('<a href="other.html#part"></a><a href="https://example.org"></a>', ""),
        ('<a href="absent.html"></a>', "broken link to absent.html"),
        ('<a href="other.html#absent"></a>', "broken link to other.html#absent"),
        ('<script src="https://example.org/a.js"></script>', "loads https://example.org/a.js"),
    ],
)
def test_the_link_check(html, fault, tmp_path):
    (tmp_path / "index.html").write_text(html)
    (tmp_path / "other.html").write_text('<p id="part">')
    done = subprocess.run([sys.executable, ROOT / ".ci/check_site.py", tmp_path], capture_output=True, text=True)
    assert fault in done.stderr and bool(done.returncode) == bool(fault)
