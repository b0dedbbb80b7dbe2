# Each target makes .venv for itself, with the versions in constraints.txt.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Compiling every module would double the time of an install. Python compiles those that are used, and must keep them.
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile
unexport PYTHONDONTWRITEBYTECODE
DATA ?= corpora
MODELS ?= $(DATA)/../models
DEVICE ?= cuda

.PHONY: demo test lint check check-gpu bench bench-gpu

demo: $(VENV)/.run
	$(BIN)/mt demo

test: $(VENV)/.dev
	$(BIN)/python -m pytest -n 2 --dist loadfile --no-loadscope-reorder

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

check: lint test

check-gpu: $(VENV)/.dev
	$(BIN)/python -m pytest tests -m cuda --gpu $(DEVICE)
	$(BIN)/python -m benchmarks.gpu --device $(DEVICE)

bench: $(VENV)/.peers
	$(BIN)/python -m benchmarks.speed $(DATA) --models $(MODELS) --device cpu

bench-gpu: $(VENV)/.peers
	$(BIN)/python -m benchmarks.speed $(DATA) --device cuda

$(VENV)/.torch: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "mt needs Python 3.11 or later: try make PYTHON=python3.12")'
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(PIP) $$(grep '^torch==' constraints.txt)
	touch $@

$(VENV)/.run: $(VENV)/.torch
	$(PIP) -c constraints.txt -e .
	touch $@

$(VENV)/.dev: $(VENV)/.torch
	$(PIP) -c constraints.txt -e '.[dev]'
	touch $(VENV)/.run $@

# Sockeye asks for an old torch, but runs on this one.
$(VENV)/.peers: $(VENV)/.dev
	$(PIP) --no-deps sockeye==3.1.34
	touch $@
