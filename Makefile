PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
SCANNER := $(wildcard $(addprefix service/ctxstream/text/compiled/*.,pyx pxi))

.PHONY: install dev demo test lint bench clean

install: .venv/.test  ## The package and what its tests need, in .venv

dev: .venv/.dev  ## The same with every extra, the linters and the browser drivers

demo: install  ## FILE= and Q= choose another file and query
	@$(BIN)/python examples/demo.py

test: install
	$(BIN)/python -m pytest -q --numprocesses logical --dist worksteal

lint: dev node_modules/.installed  ## Needs Node 22
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run lint

bench: .venv/.bench  ## CORPUS= chooses a folder of text; see docs/performance.md
	$(BIN)/python -m loadtest.bench $(if $(CORPUS),--corpus "$$CORPUS")

clean:
	rm -rf .venv node_modules build dist service/*.egg-info service/ctxstream/text/compiled/*.so

node_modules/.installed: package.json
	npm install --include=dev --no-package-lock --no-audit --no-fund
	@touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.%: pyproject.toml setup.py constraints.txt $(SCANNER) | $(BIN)/python
	$(INSTALL) '.[$*]'
	@touch $@ $(if $(filter dev,$*),.venv/.test)
