# Each target does its own set-up. `make demo PYTHON=/path/to/python` chooses the interpreter.
BIN := .venv/bin
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile
CANDIDATES = $(or $(PYTHON),python3 python3.13 python3.12 python3.11 python3.14 python)
FOUND = $(shell for python in $(CANDIDATES); do \
	"$$python" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))' 2>/dev/null \
	&& echo "$$python" && break; done)
SET_UP = $(or $(FOUND),$(error Python 3.11 to 3.14 was not found. Install one, or name it \
	with PYTHON=/path/to/python)) scripts/set_up.py

.PHONY: help demo quick test lint install install-dev
.NOTPARALLEL:
.SILENT:

help:
	echo "make demo     open the demo on a real model"
	echo "make quick    run about a minute of tests, which download no model"
	echo "make test     run all the tests"
	echo "make lint     run ruff, mypy and import-linter"
	echo "make install  only install, as $(BIN)/robust-icl-tui"
	echo
	echo "The first run sets up .venv and compiles llama.cpp, which takes 5 to 20 minutes"
	echo "(longer for CUDA). Later runs skip that."

demo: install
	echo "==> Opening the demo. It offers to download its model, the first time."
	$(BIN)/robust-icl-tui demo

quick: install-dev
	$(PYTEST) tests/test_doctests.py $(addprefix tests/,agreement codebook files method values voters)

test: install-dev
	echo "==> Fetching the test model and the embedder, if they are missing: about a minute."
	$(BIN)/robust-icl-tui models pull smollm2-135m
	echo "==> Running the tests: about ten minutes. The first run downloads 1.3 GB more."
	$(PYTEST)

lint: install-dev
	echo "==> Checking style, types and imports: about a minute."
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install:
	$(SET_UP)

install-dev:
	$(SET_UP) --dev
