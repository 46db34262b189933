PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Every target depends on READY, so each works on a fresh machine.
READY := $(VENV)/.ready

.PHONY: demo test lint bench bench-wide accuracy prior stock

demo: $(READY)
	$(BIN)/hissgear demo

test: $(READY)
	$(BIN)/pytest -q -n 2

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# One thread, and whichever BLAS kernel suits this processor.
BENCH := env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE OPENBLAS_NUM_THREADS=1 $(BIN)/python -m

bench: $(READY)
	$(BENCH) tests.benchmarks.bench_window
	$(BENCH) tests.benchmarks.bench_estimators
	$(BENCH) tests.benchmarks.bench_monitor

bench-wide: $(READY)
	$(BENCH) tests.benchmarks.bench_commands
	$(BENCH) tests.benchmarks.bench_readers
	$(BENCH) tests.benchmarks.bench_survey

accuracy: $(READY)
	$(BIN)/python -m tests.benchmarks.bench_accuracy

# More threads would round sums differently, and so change the models' ids.
ONE_THREAD := OPENBLAS_NUM_THREADS=1

prior: $(READY)
	$(ONE_THREAD) $(BIN)/python -m hissgear_trainer.pretraining trainer/hissgear_trainer/training/prior.npz

stock: $(READY)
	$(ONE_THREAD) $(BIN)/python -m hissgear_trainer.stock ultrasonic models/hissgear_models/ultrasonic.onnx
	$(ONE_THREAD) $(BIN)/python -m hissgear_trainer.stock accelerometer models/hissgear_models/accelerometer.onnx

$(READY): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

# Slow checks keep their targets beside their subject.
include $(wildcard firmware_bridge/*.mk edge/deploy/*.mk trainer/*.mk tests/*/*.mk)
