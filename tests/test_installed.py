"""The package as users get it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def run(*command, **settings):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **settings).stdout


def test_importing_loads_no_optional_library():
    loaded = run(sys.executable, "-c", "import sys, mlm_mtr; print(*sys.modules)").split()
    assert not {"matplotlib", "duckdb", "dask", "numba", "nbdev", "fastcore"} & set(loaded)


def installed(source, tmp_path):
    """Install the package into a folder, from a wheel or from git. Returns the command, and how to run it there."""
    copy, site = tmp_path / "copy", tmp_path / "site"
    shutil.copytree(ROOT / "mlm_mtr", copy / "mlm_mtr", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "settings.ini", "MANIFEST.in", "README.md"):
        shutil.copy(ROOT / name, copy)
    if source == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", cwd=copy)  # builds the wheel from the source archive
        (package,) = (copy / "dist").glob("*.whl")
    else:
        for command in ("init -q", "add .", "-c user.name=test -c user.email=test@example.invalid commit -qm test"):
            run("git", *command.split(), cwd=copy)
        package = f"git+{copy.as_uri()}"
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--target",
        site,
        package,
    )
    for name in ("nbdev", "fastcore", "execnb", "IPython", "dask"):
        (site / f"{name}.py").write_text(f"raise ModuleNotFoundError('{name} is not installed')")

    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert str(site) in run(sys.executable, "-c", "import mlm_mtr; print(mlm_mtr.__file__)", **outside)
    return site / "bin" / "mlm-mtr", outside


def test_it_installs_from_git(tmp_path):
    command, outside = installed("git", tmp_path)
    assert "suggest" in run(command, "--help", **outside)


def test_the_demo_runs_outside_the_checkout_without_nbdev(tmp_path, load):
    load("slump")
    command, outside = installed("wheel", tmp_path)
    printed = run(command, "demo", "--dataset", "slump", **outside)
    assert "Adaptive EMLM" in printed and "ERC-MLM" in printed
    assert next(tmp_path.glob("*.png")).read_bytes().startswith(b"\x89PNG")
