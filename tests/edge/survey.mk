.PHONY: kill-test

# Kills `monitor` and `serve` 200 times each, at random moments.
kill-test: $(READY)
	$(BIN)/pytest -q -s -m slow tests/edge/survey/test_kills.py
