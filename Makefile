PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Every target depends on READY, so each works on a fresh machine.
READY := $(VENV)/.ready

.PHONY: demo test lint

demo: $(READY)
	$(BIN)/hissgear demo

test: $(READY)
	$(BIN)/pytest -q -n 2

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(READY): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# Slow checks keep their targets beside their subject.
include $(wildcard firmware_bridge/*.mk edge/deploy/*.mk trainer/*.mk tests/*/*.mk)
