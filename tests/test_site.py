"""The site shows stored outputs, so those that are computed from files must be current."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from fastcore.nbio import read_nb

ROOT = Path(__file__).parent.parent
PAGES = re.search("^PAGES := (.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)[1].split("|")
RUN = "import sys; from execnb.shell import CaptureShell; CaptureShell().execute(*sys.argv[1:], exc_stop=True)"


def computed_text(path):
    outputs = (output for cell in read_nb(path).cells for output in cell.get("outputs", []))
    return ["".join(output["data"]["text/markdown"]) for output in outputs if "text/markdown" in output.get("data", {})]


@pytest.mark.parametrize("page", PAGES)
def test_stored_tables_are_current(page, load, tmp_path):
    for name in ["motorcycle", "auto_mpg", "housing", "concrete", "forestfires"] if "dias" in page else []:
        load(name)
    (path,) = (path for path in (ROOT / "nbs").rglob(f"{page}.ipynb") if ".ipynb_checkpoints" not in path.parts)
    subprocess.run([sys.executable, "-c", RUN, path, tmp_path / "fresh.ipynb"], cwd=path.parent, check=True)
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
