PYTHON ?= python3
BIN := .venv/bin

# The demo's clock is fixed, so that it shows the same five weeks of catchup on any day.
DEMO := DAGBEAT_HOME=.demo DAGBEAT_DATABASE_URL= DAGBEAT_NOW=2026-02-05T12:00Z $(BIN)/dagbeat

.PHONY: demo test test-install lint

demo: .venv/.installed
	rm -rf .demo
	$(DEMO) serve dags --until-idle
	$(DEMO) runs list --limit 100
	$(DEMO) logs revenue_report latest report

test: .venv/.dev-installed
	$(BIN)/pytest -q -n auto --maxprocesses 4

test-install: .venv/.dev-installed
	$(BIN)/pytest -q -m install tests/test_install.py

lint: .venv/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/.dev-installed: .venv/.installed
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@
