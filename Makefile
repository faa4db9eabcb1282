# A thin front for CMake. Every target but the first installs the packages that it needs.
BUILD ?= build
PREFIX ?= /usr/local
PYTHON ?= python3
WERROR ?= OFF
JOBS ?= $(shell nproc)

MAKEFLAGS += --no-print-directory
build = cmake -S . -B $(1) --log-level=WARNING -DCAULK_WERROR=$(WERROR) $(2) >/dev/null && \
        cmake --build $(1) --parallel $(JOBS)
ctest = cd $(1) && ctest --output-on-failure --no-tests=error --parallel $(JOBS)

.PHONY: all install demo test test-slow test-vendor test-gpu test-sanitized bench lint clean

all:
	@$(call build,$(BUILD))

install: all
	@cmake --install $(BUILD) --prefix "$(PREFIX)"

# The first run has to end with 23, caulk's status for findings.
demo:
	@scripts/packages build demo
	@$(call build,$(BUILD),-DCAULK_EXAMPLES=ON) >/dev/null
	$(BUILD)/bin/caulk run -- $(BUILD)/examples/brighten-leaky; test $$? -eq 23
	@echo
	$(BUILD)/bin/caulk run -- $(BUILD)/examples/brighten-fixed

test:
	@scripts/packages build test
	@$(call build,$(BUILD),-DCAULK_TESTS=ON)
	@$(call ctest,$(BUILD)) --label-exclude 'slow|vendor'

test-slow:
	@scripts/packages build test slow
	@$(call build,$(BUILD),-DCAULK_TESTS=ON)
	@$(call ctest,$(BUILD)) --label-regex slow

test-vendor:
	@scripts/packages build test vendor
	@scripts/vendor-packages $(BUILD)
	@$(call build,$(BUILD),-DCAULK_TESTS=ON)
	@$(call ctest,$(BUILD)) --label-regex vendor

# It installs nothing, since such machines often reach no registry. PYTHON needs pytest.
test-gpu:
	@nvidia-smi -L 2>/dev/null | grep GPU || { echo "There is no NVIDIA GPU here, so nothing was tested." >&2; exit 1; }
	@test -x $(BUILD)/bin/caulk || $(MAKE) all
	CAULK_BUILD=$(BUILD) $(PYTHON) -B -m pytest -ra -s -p no:cacheprovider tests/test_gpu.py

# The quick tests again, with the command and the unit tests under ASan and UBSan.
test-sanitized:
	@scripts/packages build test
	@$(call build,$(BUILD)/sanitized,-DCAULK_TESTS=ON -DCAULK_SANITIZE=ON)
	@$(call ctest,$(BUILD)/sanitized) --label-exclude 'slow|vendor'

bench:
	@scripts/packages build bench
	@$(call build,$(BUILD),-DCAULK_BENCH=ON) >/dev/null
	@python3 bench/run.py $(BUILD)
	@python3 -B bench/allocator/compare.py $(BUILD) $(TRACES)

lint:
	@scripts/packages build test vendor bench lint
	@scripts/vendor-packages $(BUILD)
	@$(call build,$(BUILD),-DCAULK_TESTS=ON -DCAULK_EXAMPLES=ON -DCAULK_BENCH=ON) >/dev/null
	@scripts/lint $(BUILD)

clean:
	rm -rf $(BUILD)
