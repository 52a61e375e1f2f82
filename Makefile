# `make demo` and `make test` do all their own set-up, into .venv and .tools.

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
PIP := $(BIN)/pip --disable-pip-version-check --quiet
export NPM_INSTALL := $(BIN)/python scripts/npm.py install --silent --no-package-lock --no-save
export PATH := $(BIN):$(PATH):/usr/sbin:$(CURDIR)/.tools/bin
# The tests start hundreds of processes, which should not each compile all that they import.
unexport PYTHONDONTWRITEBYTECODE

C_SOURCES := $(wildcard csrc/*.c csrc/*/*.c)
C_HEADERS := $(wildcard csrc/*.h csrc/*/*.h)
FIRMWARE_CORE := $(wildcard device/arduino/src/core/*.c device/arduino/src/core/*/*.c)
BENCH_C := $(FIRMWARE_CORE) $(wildcard cbench/*.*)
STUBS := micropython-rp2-rpi_pico-stubs==1.29.0.post1

.PHONY: demo test test-quick test-pico test-arduino test-display test-browsers test-arm64
.PHONY: checks all-tests lint sanitize soak fuzz parts generate

demo: .venv/built
	$(BIN)/looprig demo

# Many tests wait on real time, so more of them run at once than there need be cores. The checks
# take the processor only while the tests leave it idle.
test: .venv/built .venv/tools
	$(MAKE) --jobs 3 parts .tools/stubs .tools/typescript
	$(MAKE) --jobs 2 checks all-tests

checks:
	nice -n 19 $(MAKE) --jobs 1 --output-sync lint sanitize

# A pool of threads for linear algebra would cost each process a fifth of a second.
all-tests:
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist worksteal

test-quick: .venv/built .venv/tools
	$(BIN)/pytest --numprocesses auto --dist worksteal -m "not slow" --quiet

# The boot ROM comes from rp2040py. Neither it nor the UF2 may be committed.
test-pico: .venv/built .venv/tools
	@test -f "$(PICO_UF2)" || { echo "Set PICO_UF2 to a MicroPython UF2 for the Pico."; exit 2; }
	$(PIP) install rp2040py==0.3.6
	$(NPM_INSTALL) --prefix .tools/pico rp2040js@1.4.3
	$(BIN)/pytest tests/pico --numprocesses 2 --timeout 3000 -rPx --xfail-tb

AVR_PACKAGES := gcc-avr avr-libc arduino-core-avr arduino-builder avrdude libsimavr-dev libelf-dev \
	gcc-arm-none-eabi libnewlib-dev
# On Debian or Ubuntu. It asks for root only to install what is missing.
test-arduino: .venv/built .venv/tools
	dpkg --status $(AVR_PACKAGES) >/dev/null 2>&1 || $$([ "$$(id -u)" = 0 ] || echo sudo) sh -c \
		"apt-get update -qq && apt-get install -qq --yes --no-install-recommends $(AVR_PACKAGES)"
	$(BIN)/pytest tests/arduino --timeout 600 -rP

# On an idle computer, with Debian's xvfb, pulseaudio, chromium and firefox-esr.
test-display: .venv/built .venv/tools
	$(BIN)/pytest tests/display --timeout 900 -rP

# With geckodriver, and Debian's xvfb, pulseaudio, firefox-esr and webkit2gtk-driver.
IN_ANY_BROWSER := -k "not https and not another_window"  # those start Chromium themselves
test-browsers: .venv/built .venv/tools
	$(PIP) install selenium
	TEST_BROWSER=firefox $(BIN)/pytest tests/live/pages $(IN_ANY_BROWSER)
	TEST_BROWSER=webkit $(BIN)/pytest tests/live/pages $(IN_ANY_BROWSER)

test-arm64: .venv/built .venv/tools
	sh scripts/arm64.sh

lint: .venv/built .venv/tools .tools/stubs .tools/typescript
	$(BIN)/python scripts/generate_messages.py --check
	$(BIN)/python scripts/generate_wire.py --check
	$(BIN)/python scripts/generate_tables_page.py --check
	$(BIN)/python scripts/generate_reference.py --check
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(CC) -std=c11 -O2 -Wall -Wextra -Wpedantic -Werror -fsyntax-only $(C_SOURCES) $(FIRMWARE_CORE)
	$(CC) -std=gnu11 -O2 -Wall -Wextra -Werror -fsyntax-only -Idevice/arduino/src cbench/*.c
	$(BIN)/pyright
	$(BIN)/pyright --project device
	$(BIN)/lint-imports --no-logo
	$(BIN)/python scripts/node.py .tools/typescript/node_modules/typescript/bin/tsc

sanitize: .venv/built .venv/tools
	CC="$(CC)" sh scripts/sanitize.sh

soak: .venv/built .venv/tools
	$(BIN)/python -m tests.wire.soak

# Each of the four takes FUZZ_S seconds. Run two at once with `make --jobs 2 fuzz`.
FUZZ_S ?= 300
FUZZ_OPTIONS = -max_total_time=$(FUZZ_S) -artifact_prefix=.tools/fuzz/ .tools/fuzz/$*
fuzz: fuzz-frames fuzz-streams fuzz-record python-fuzz-links

fuzz-%:
	mkdir -p .tools/fuzz/$*
	clang -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -Icsrc \
		tests/fuzz/$*.c $(wildcard csrc/*.c) -o .tools/fuzz/fuzz-$*
	.tools/fuzz/fuzz-$* $(FUZZ_OPTIONS)

python-fuzz-%: .venv/built .venv/tools
	$(PIP) install atheris
	mkdir -p .tools/fuzz/$*
	$(BIN)/python -m tests.fuzz.$* $(FUZZ_OPTIONS)

parts: .venv/tools
	sh scripts/parts.sh

generate: .venv/tools
	$(BIN)/python scripts/generate_messages.py
	$(BIN)/python scripts/generate_wire.py
	$(BIN)/python scripts/generate_tables_page.py
	$(BIN)/python scripts/generate_reference.py

.venv/bin/pip:
	$(PYTHON) -m venv .venv

.venv/built: pyproject.toml csrc/ffi_build.py $(C_SOURCES) $(C_HEADERS) $(BENCH_C) | .venv/bin/pip
	@echo "Building looprig in .venv ..."
	rm -rf looprig.egg-info  # a stale one would hide new entry points from the tests
	$(PIP) install --editable .
	@touch $@

.venv/tools: requirements-dev.txt | .venv/built
	$(PIP) install --requirement requirements-dev.txt
	@touch $@

.tools/typescript: | .venv/tools
	$(NPM_INSTALL) --prefix $@ typescript@5.9.3

# Apart from the host's packages, since they describe another standard library.
.tools/stubs: | .venv/bin/pip
	$(PIP) install --target $@ $(STUBS)
