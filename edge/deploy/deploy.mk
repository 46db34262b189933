.PHONY: arm-test install-test

# Needs Debian, with qemu-user-static and systemd, and the package mirrors.
arm-test: $(READY)
	$(BIN)/pytest -q -s -m slow tests/deploy/test_arm.py

# Installs the last commit into new environments, so it needs the package index.
install-test: $(READY)
	$(BIN)/pytest -q -m slow tests/deploy/test_pip_install.py
