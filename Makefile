PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
SCANNER := $(wildcard $(addprefix service/ctxstream/text/compiled/*.,pyx pxi))

.PHONY: install dev demo test lint bench clean

install: .venv/.test  ## The package and what its tests need, in .venv

dev: .venv/.dev  ## The same with every extra, the linters and the browser driver

demo: install  ## FILE= and Q= choose another file and query
	@$(BIN)/python examples/demo.py

test: install
	$(BIN)/python -m pytest -q --numprocesses logical --dist worksteal

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.bench  ## CORPUS= chooses a folder of text; see docs/performance.md
	$(BIN)/python -m loadtest.bench $(if $(CORPUS),--corpus "$$CORPUS")

clean:
	rm -rf .venv build dist service/*.egg-info service/ctxstream/text/compiled/*.so

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.%: pyproject.toml setup.py constraints.txt $(SCANNER) | $(BIN)/python
	$(INSTALL) '.[$*]'
	@touch $@ $(if $(filter dev,$*),.venv/.test)
