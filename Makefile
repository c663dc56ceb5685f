# Each target sets up what it needs in .venv. Only Python 3.11 or later is required.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint bench derivations clean

demo: $(VENV)/.has-package
	$(BIN)/symbayes solve derivations/fire-department.toml
	@mkdir -p build
	$(BIN)/symbayes solve derivations/fire-department.toml -o build/fire-department.tex
	@echo "Wrote build/fire-department.tex"

test: $(VENV)/.has-test
	$(BIN)/python -m pytest -q -n auto

lint: $(VENV)/.has-test $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/.has-package
	$(BIN)/python -m compileall -q symbayes  # as an ordinary install does
	$(BIN)/python -m benchmarks

derivations: $(VENV)/.has-package
	$(BIN)/python derivations/regenerate.py

clean:
	rm -rf $(VENV) build dist *.egg-info

$(VENV)/.has-package: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.has-test $(VENV)/.has-lint: $(VENV)/.has-%: $(VENV)/.has-package
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@touch $@
