.PHONY: reproduce test-reproduction

# The page in docs also holds the real sets' tables, so it is not rewritten without them.
reproduce: $(READY)
	$(BIN)/hissgear reproduce --out $(if $(HISSGEAR_DATA),docs,hissgear-reproduction)

test-reproduction: $(READY)
	$(BIN)/pytest -q -m slow tests/trainer/test_reproduction.py
