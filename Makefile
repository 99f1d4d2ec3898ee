# Needs only Python 3.11 or later. Everything is installed into .venv, from the hashed locks.
PYTHON ?= $(shell for each in python3.11 python3; do $$each -V >/dev/null 2>&1 && echo $$each && break; done)
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps
COMPILE := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --generate-hashes \
	--group build --custom-compile-command "make lock"

.PHONY: run cluster setup test lint bench lock

# Options go in ARGS: make run ARGS="--port 8080"
run: .venv/runtime.installed
	$(BIN)/swarm serve $(ARGS)

# Adds what PostgreSQL and Redis need.
cluster: .venv/cluster.installed

setup: .venv/dev.installed

# Whole files go to each process, since a file's tests share a server.
# There is one process more than two cores, since many tests wait on a clock.
test: PYTEST := -n 3 --dist loadfile
test: export OPENBLAS_NUM_THREADS := 1
test: export PYTHONDONTWRITEBYTECODE :=
test: lint
	DATABASE_URL= $(BIN)/pytest $(PYTEST) $(ARGS)
	$(BIN)/python -m tests.on_postgres $(PYTEST) $(ARGS)

# In a scratch data folder, so that checking the code never touches yours.
lint: export SWARM_HOME := $(CURDIR)/build/lint-home
lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	rm -rf "$(SWARM_HOME)"
	DATABASE_URL= $(BIN)/python manage.py makemigrations --check --dry-run
	DATABASE_URL= $(BIN)/swarm models validate fixtures/registry.json

bench: setup
	$(BIN)/python -m benchmarks $(ARGS)

# Needs uv. Keeps the versions that are locked, unless ARGS=--upgrade.
lock:
	$(COMPILE) $(ARGS) --output-file requirements/runtime.txt
	$(COMPILE) $(ARGS) --extra cluster --constraint requirements/runtime.txt --output-file requirements/cluster.txt
	$(COMPILE) $(ARGS) --all-extras --group dev --constraint requirements/cluster.txt --output-file requirements/dev.txt

.venv/%.installed: requirements/%.txt pyproject.toml | $(BIN)/python
	@echo "Installing $< into .venv. The first time takes a minute or two."
	@$(PIP) --require-hashes --requirement $<
	@$(PIP) --no-build-isolation --editable .
	@$(BIN)/python -m compileall -q swarm_site dispatch router
	@touch $@

$(BIN)/python:
	@$(or $(PYTHON),python3) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed.")'
	$(PYTHON) -m venv .venv
