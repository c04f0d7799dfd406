PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = --quiet --no-deps $(PIP_ARGS)
PINS = --universal --python-version 3.11 --no-header --no-annotate --quiet

define CHECK_PYTHON
import sys
if not (3, 11) <= sys.version_info < (3, 15):
    sys.exit("Gatehouse needs Python 3.11 to 3.14, and $(PYTHON) is %d.%d. Name another: make run PYTHON=python3.12"
             % sys.version_info[:2])
try:
    import ensurepip, venv
except ImportError:
    sys.exit("$(PYTHON) cannot make a virtual environment. On Debian or Ubuntu: sudo apt install python%d.%d-venv"
             % sys.version_info[:2])
endef
export CHECK_PYTHON

.PHONY: run init reference test lint pins

run: $(VENV)/.run
	@$(BIN)/gatehouse run

init: $(VENV)/.run
	@$(BIN)/gatehouse init $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest -n 4 --dist loadfile $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# After a change to a model of settings.
reference: $(VENV)/.run
	$(BIN)/gatehouse config schema > docs/gatehouse.schema.json
	$(BIN)/gatehouse config reference > docs/reference.md

# After a change to the dependencies in pyproject.toml. It needs uv, which repeats `environments` on every line;
# sed takes that out again. Versions that are already pinned stay as they are.
pins:
	uv pip compile $(PINS) pyproject.toml --group build -o requirements.txt
	uv pip compile $(PINS) --group dev -c requirements.txt -o requirements-dev.txt
	sed -i.bak -E -e "s/ and (platform_python_implementation == 'CPython'|sys_platform != 'emscripten')//g" \
		-e "s/python_full_version < '3.15' and | (;|and) python_full_version < '3.15'$$//" requirements.txt requirements-dev.txt
	rm requirements.txt.bak requirements-dev.txt.bak

$(VENV)/.run: pyproject.toml requirements.txt
	@test -x $(BIN)/pip || { $(PYTHON) -c "$$CHECK_PYTHON" && $(PYTHON) -m venv $(VENV); }
	@echo "Installing into $(VENV). The first time takes a few minutes."
	$(BIN)/pip install $(INSTALL) -r requirements.txt
	$(BIN)/pip install $(INSTALL) --no-build-isolation --editable .
	@touch $@

$(VENV)/.dev: $(VENV)/.run requirements-dev.txt
	$(BIN)/pip install $(INSTALL) -r requirements-dev.txt
	@touch $@
