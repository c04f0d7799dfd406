PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PINS = --universal --python-version 3.11 --no-header --no-annotate --quiet

.PHONY: run test lint pins

run: $(VENV)/.run
	@$(BIN)/gatehouse run

test: $(VENV)/.dev
	$(BIN)/pytest -n auto --maxprocesses 4 $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# After a change to the dependencies in pyproject.toml. It needs uv.
pins:
	uv pip compile $(PINS) pyproject.toml --group build -o requirements.txt
	uv pip compile $(PINS) --group dev -c requirements.txt -o requirements-dev.txt

$(VENV)/.run: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: try make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@echo "Installing into $(VENV). The first time takes a few minutes."
	$(BIN)/pip install --quiet --no-deps -r requirements.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	@touch $@

$(VENV)/.dev: $(VENV)/.run requirements-dev.txt
	$(BIN)/pip install --quiet --no-deps -r requirements-dev.txt
	@touch $@
