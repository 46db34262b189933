.PHONY: kill-test

# Kills `monitor` 200 times and `serve` 50 times, at random moments.
kill-test: $(READY)
	$(BIN)/pytest -q -s -m slow tests/edge/survey/test_kills.py
