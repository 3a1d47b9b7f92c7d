# Short cuts that also install missing Debian packages. The build itself is CMake's.
BUILD ?= build
# The one that sees the packages below.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
BUILD_PACKAGES = cmake gcc libc6-dev zlib1g-dev libjson-c-dev libkissfft-dev libsndfile1-dev libstb-dev
TEST_PACKAGES = g++ libcmocka-dev pkgconf python3-pytest python3-markdown-it locales sox zip python3-yaml
TEST_PACKAGES += libyaml-dev python3-dev python3-numpy python3-distributed
MAKEFLAGS += --no-print-directory

.PHONY: all install demo test test-programs example bench clean

all:
	@scripts/need-packages $(BUILD_PACKAGES)
	@cmake -S . -B $(BUILD) --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF
	@echo "Building in $(BUILD)/; the first time takes a minute or two."
	@cmake --build $(BUILD) --parallel $(JOBS) --target wick wick_shared

install: all
	@cmake --install $(BUILD) --prefix "$(PREFIX)"

demo: all
	@demo/show $(BUILD)/wick

test-programs:
	@scripts/need-packages $(BUILD_PACKAGES) $(TEST_PACKAGES)
	@cmake -S . -B $(BUILD) --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF -DWICK_TESTS=ON -DWICK_WERROR=ON \
	  -DWICK_PYTHON=ON -DPython_EXECUTABLE=$(PYTHON)
	@cmake --build $(BUILD) --parallel $(JOBS)

test: test-programs
	@ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure

example: all
	@cmake --build $(BUILD) --target silero_vad
	$(BUILD)/examples/silero_vad "$$(scripts/fetch-silero)/silero_vad.jit" demo/clip.wav

bench: all
	bench/silero
	bench/run

clean:
	rm -rf $(BUILD)
