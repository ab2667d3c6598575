# Each target sets up what it needs in .venv, at the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip
INSTALL := $(PIP) install --quiet --constraint constraints.txt --editable

.PHONY: demo demo-quarantine check test lint constraints release-fixtures

demo: .venv/local.ok
	$(BIN)/pairwise run examples/demo/tournament.yaml

# A judge that is too weak for the anchors. Exit status 3, a quarantine, is the right outcome.
demo-quarantine: .venv/local.ok
	$(BIN)/pairwise run examples/demo/weak-judge.yaml; test $$? -eq 3

# Before each commit: the tests that need no Ray, model, browser or PostgreSQL.
check: lint
	$(BIN)/python -m pytest --quick --numprocesses 2 --dist loadfile --no-loadscope-reorder

# Three processes keep two cores busy while one of them waits for a server or a cluster.
test: .venv/dev.ok .venv/axe.ok
	$(BIN)/python -m pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

lint: .venv/dev.ok
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# After a release: make release-fixtures COMMIT=v0.2.0. Needs PostgreSQL.
COMMIT ?= HEAD
release-fixtures: .venv/dev.ok
	$(BIN)/python -m tests.releases.add $(COMMIT)

# After a change to the dependencies in pyproject.toml. Needs uv, and keeps the other pins.
constraints:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt

.venv/axe.ok: | $(BIN)/python
	-npm install --silent --no-audit --no-save --prefix .venv axe-core@4.14.1 && touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "pairwise needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/local.ok: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, which takes a few minutes the first time."
	$(INSTALL) '.[local]'
	@touch $@

.venv/dev.ok: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, which takes a few minutes the first time."
	$(INSTALL) '.[local,postgres,server,dev]'
	@touch .venv/local.ok $@
