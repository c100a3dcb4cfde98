PYTHON ?= python3
BIN := .venv/bin
unexport PYTHONDONTWRITEBYTECODE # the tests and benchmarks start many interpreters

# Into the target's environment. With UV=uv it is many times quicker, but reads no pip.conf.
INSTALL = $(if $(UV),$(UV) pip install -q --python $(@D),$(@D)/bin/pip install -q --no-compile)

# The demo's clock is fixed, so that it shows the same five weeks of catchup on any day.
DEMO := DAGBEAT_HOME=.demo DAGBEAT_DATABASE_URL= DAGBEAT_NOW=2026-02-05T12:00Z $(BIN)/dagbeat

.PHONY: demo faults test test-all test-generated test-histories test-install test-lowest \
	test-providers lint bench bench-scale

demo: .venv/.installed
	rm -rf .demo
	$(DEMO) serve dags --until-idle
	$(DEMO) runs list --limit 100
	$(DEMO) logs revenue_report latest report

test: .venv/.dev-installed
	$(BIN)/pytest -q -n 3 --quick

test-all: .venv/.dev-installed
	$(BIN)/pytest -q -n 4

test-install: .venv/.dev-installed
	$(BIN)/pytest -q -m install tests/test_install.py

# With each dependency at the lowest version that pyproject.toml allows.
test-lowest: .venv-lowest/.installed
	REQUIRE_LOWEST=1 .venv-lowest/bin/pytest -q @tests/lowest.txt

# Airflow's real providers against servers on loopback. It needs Postgres, sshd and vault.
test-providers: .venv-providers/.installed
	.venv-providers/bin/pytest -q tests/providers

ROUNDS ?= 200
SEED ?= 1

faults: .venv/.dev-installed
	$(BIN)/python -m tests.faults.long_suite --rounds $(ROUNDS) --seed $(SEED)

lint: .venv/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# For example: make bench ARGS="chain fanout --rounds 5". An AIRFLOW_VENV or a LIBRARIES_VENV of
# yours is used as it is.
AIRFLOW_VENV ?= .venv-airflow
AIRFLOW := $(filter .venv-airflow/.installed,$(AIRFLOW_VENV)/.installed)
LIBRARIES_VENV ?= .venv-libraries
LIBRARIES := $(filter .venv-libraries/.installed,$(LIBRARIES_VENV)/.installed)

bench: .venv/.dev-installed $(AIRFLOW) $(LIBRARIES)
	$(BIN)/python -m tests.benchmarks.compare --airflow-venv $(AIRFLOW_VENV) \
		--libraries-venv $(LIBRARIES_VENV) $(ARGS)

bench-scale: .venv/.dev-installed
	$(BIN)/python -m tests.benchmarks.scale $(ARGS)

# Generated DAGs, from SEED on, on Airflow and on dagbeat. It needs Linux's `unshare` and `ip`.
COUNT ?= 500

test-generated: .venv/.dev-installed $(AIRFLOW)
	$(BIN)/python -m tests.conformance.generated $(AIRFLOW_VENV) .generated --seed $(SEED) --count $(COUNT)

# Simulated histories, from SEED on. For example: ARGS="--database postgres".
test-histories: .venv/.dev-installed
	PYTHONHASHSEED=0 $(BIN)/python -m tests.histories.long_suite --seed $(SEED) --count $(COUNT) $(ARGS)

.venv-airflow/.installed: tests/benchmarks/airflow-requirements.txt
	$(PYTHON) -m venv .venv-airflow
	.venv-airflow/bin/pip install -q -r $<
	touch $@

.venv-libraries/.installed: tests/benchmarks/libraries-requirements.txt \
		tests/benchmarks/airflow-requirements.txt
	$(PYTHON) -m venv .venv-libraries
	.venv-libraries/bin/pip install -q -r $<
	touch $@

.venv-lowest/.installed: pyproject.toml constraints-lowest.txt
	$(PYTHON) -m venv .venv-lowest
	$(INSTALL) -c constraints-lowest.txt -e '.[celery]' \
		aiosmtpd hypothesis pandas polars pyarrow pytest
	touch $@

.venv-providers/.installed: pyproject.toml tests/providers/requirements.txt tests/providers/constraints.txt
	$(PYTHON) -m venv .venv-providers
	$(INSTALL) -c tests/providers/constraints.txt \
		-r tests/providers/requirements.txt -e .
	touch $@

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/.dev-installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) -c constraints.txt -e '.[dev]'
	touch $@ .venv/.installed
