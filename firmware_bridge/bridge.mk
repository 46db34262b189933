RP2040 := firmware_bridge/rp2040
DEBIAN_SDK := $(abspath build/pico-sdk/usr/src/pico-sdk)
PICO_SDK_PATH ?= $(DEBIAN_SDK)
FIRMWARE_TOOLS := cmake gcc-arm-none-eabi libnewlib-arm-none-eabi libstdc++-arm-none-eabi-newlib
FUZZ_SECONDS ?= 600

.PHONY: firmware firmware-test fuzz soak

firmware: $(PICO_SDK_PATH)/pico_sdk_init.cmake
	@command -v cmake >/dev/null && command -v arm-none-eabi-gcc >/dev/null \
		|| { echo "First run: sudo apt install $(FIRMWARE_TOOLS)" >&2; exit 1; }
	cmake -S $(RP2040) -B build/firmware -DPICO_SDK_PATH=$(PICO_SDK_PATH) --log-level=WARNING
	cmake --build build/firmware --parallel 2 -- --no-print-directory --quiet
	@echo "Flash build/firmware/hissgear.uf2"

firmware-test: firmware $(READY) $(RP2040)/emulated/node_modules/.ready
	$(BIN)/pytest -q -m slow tests/bridge/test_firmware.py

fuzz: $(READY)
	$(BIN)/pip install --quiet atheris
	mkdir -p build/fuzz
	$(BIN)/python -m tests.bridge.fuzz_decoder -max_total_time=$(FUZZ_SECONDS) -max_len=600 \
		-artifact_prefix=build/fuzz/

soak: $(READY)
	$(BIN)/python -m tests.benchmarks.soak

$(DEBIAN_SDK)/pico_sdk_init.cmake:
	$(RP2040)/fetch-sdk.sh build/pico-sdk

$(RP2040)/emulated/node_modules/.ready: $(RP2040)/emulated/package.json
	cd $(RP2040)/emulated && npm install --no-package-lock --no-audit --no-fund
	touch $@
