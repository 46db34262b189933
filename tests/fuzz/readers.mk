FUZZ_SECONDS ?= 600
READER_TARGETS := $(addprefix fuzz-reader-,text manifest lecroy keysight isf riff numpy)

.PHONY: fuzz-readers $(READER_TARGETS)

fuzz-readers: $(READER_TARGETS)

# atheris has wheels only for x86-64 Linux, so it is not in the dev extra.
$(READER_TARGETS): fuzz-reader-%: $(READY)
	$(BIN)/pip install --quiet atheris
	$(BIN)/python -m tests.fuzz.fuzz_readers $* $(FUZZ_SECONDS)

.PHONY: test-large-files

# Needs Linux, and 2 GB of room for temporary files.
test-large-files: $(READY)
	$(BIN)/pytest -q -s -m slow tests/edge/recordings
