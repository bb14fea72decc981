PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
PIP := .venv/bin/pip install --quiet --disable-pip-version-check --no-compile
# Quarto from the PATH, or else conda-forge's build in .tools.
QUARTO := $(if $(shell command -v quarto),,.tools/quarto)
WITH_QUARTO := $(if $(QUARTO),micromamba run -p $(CURDIR)/$(QUARTO))
# Notebooks and tests run side by side, and their matrices are small.
ONE_THREAD := OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1

# The pages that are computed from results files or docstrings.
PAGES := index|04_choosing|05_clusters|06_formats|07_api|01_accuracy|02_performance|03_trust|04_campaigns|10_hamalainen2020|11_dias2019
# tests/test_site.py runs those pages, and checks their stored tables too.
SKIP := ^[_.]|^($(PAGES))
NEED_DATA := 01_tutorial|02_your_table|03_next_recipes
define HAS_DATA
from mlm_mtr import datasets
try: [datasets.load(name) for name in ("enb", "jura", "slump")]
except OSError as error: raise SystemExit(f"Skipping the notebooks $(NEED_DATA). {error}")
endef
export HAS_DATA

.PHONY: demo test export pages readme docs lab bench accuracy

demo: .venv/has-package
	.venv/bin/mlm-mtr demo

test: .venv/has-dev
	.venv/bin/ruff check
	.venv/bin/ruff format --check --quiet
	.venv/bin/mypy
	@if .venv/bin/python -c "$$HAS_DATA"; then $(ONE_THREAD) .venv/bin/nbdev_test --skip-file-re '$(SKIP)'; \
	else $(ONE_THREAD) .venv/bin/nbdev_test --skip-file-re '$(SKIP)|$(NEED_DATA)'; fi
	$(ONE_THREAD) .venv/bin/pytest -n 2 --dist loadfile

export: .venv/has-dev
	.venv/bin/nbdev-export
	.venv/bin/nbdev-clean

# Run the computed pages again, and store their outputs.
pages: .venv/has-dev
	.venv/bin/nbdev-test --save --path-re '$(PAGES)'
	.venv/bin/nbdev-clean

readme: .venv/has-dev nbs/nbdev.yml $(QUARTO)
	$(WITH_QUARTO) .venv/bin/nbdev-readme

docs: readme
	$(WITH_QUARTO) .venv/bin/nbdev-docs
	.venv/bin/python .ci/check_site.py _docs

lab: .venv/has-dev .venv/has-lab
	.venv/bin/jupyter lab nbs

bench: .venv/has-dev
	.venv/bin/python benchmarks/speed.py
	$(MAKE) pages

accuracy: .venv/has-dev .venv/has-peers
	.venv/bin/python benchmarks/everyday.py --jobs 2
	.venv/bin/python benchmarks/accuracy.py --jobs 2
	.venv/bin/python benchmarks/trust.py
	$(MAKE) pages

.venv/has-package: settings.ini pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	$(PIP) -e .
	touch $@

.venv/has-dev: .venv/has-package
	$(PIP) -e '.[dev,dask]'
	ln -sf nbdev-test .venv/bin/nbdev_test
	touch $@

.venv/has-lab .venv/has-peers: .venv/has-%: .venv/has-package
	$(PIP) -e '.[$*]'
	touch $@

# nbdev-readme needs this file, but doesn't write it.
nbs/nbdev.yml: pyproject.toml | .venv/has-dev
	.venv/bin/python -c "from nbdev.quarto import refresh_quarto_yml; refresh_quarto_yml()"

.tools/quarto:
	@command -v micromamba >/dev/null || { echo "The site needs Quarto: install it from quarto.org, or install micromamba."; exit 1; }
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --channel conda-forge quarto
