# A thin front for CMake. Every target but the first installs the packages that it needs.
BUILD ?= build
PREFIX ?= /usr/local
WERROR ?= OFF
JOBS ?= $(shell nproc)

MAKEFLAGS += --no-print-directory
build = cmake -S . -B $(1) --log-level=WARNING -DCAULK_WERROR=$(WERROR) $(2) >/dev/null && \
        cmake --build $(1) --parallel $(JOBS)
ctest = cd $(1) && ctest --output-on-failure --no-tests=error --parallel $(JOBS)

.PHONY: all install demo test test-slow test-sanitized bench lint clean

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
	@$(call ctest,$(BUILD)) --label-exclude slow

test-slow:
	@scripts/packages build test slow
	@$(call build,$(BUILD),-DCAULK_TESTS=ON)
	@$(call ctest,$(BUILD)) --label-regex slow

# The quick tests again, with the command and the unit tests under ASan and UBSan.
test-sanitized:
	@scripts/packages build test
	@$(call build,$(BUILD)/sanitized,-DCAULK_TESTS=ON -DCAULK_SANITIZE=ON)
	@$(call ctest,$(BUILD)/sanitized) --label-exclude slow

bench:
	@scripts/packages build bench
	@$(call build,$(BUILD),-DCAULK_BENCH=ON) >/dev/null
	@python3 bench/run.py $(BUILD)

lint:
	@scripts/packages build test bench lint
	@$(call build,$(BUILD),-DCAULK_TESTS=ON -DCAULK_EXAMPLES=ON -DCAULK_BENCH=ON) >/dev/null
	@scripts/lint $(BUILD)

clean:
	rm -rf $(BUILD)
