# Tests that are too slow for `make check`, or need more than it does;
# see docs/internals/testing.md.

SLOW_CHECKS := $(patsubst testsuite/builds/slow/%.bats,check-%,$(wildcard testsuite/builds/slow/*.bats))

.PHONY: $(SLOW_CHECKS) check-compilers bench-compilers
$(SLOW_CHECKS): check-%: all
	@scripts/packages $(notdir $(wildcard scripts/packages.d/slow-$*)) check check-builds
	@$(RUN_TESTS) testsuite/builds/slow/$*.bats

check-compilers:
	@BUILD='$(BUILD)' scripts/check-compilers $(COMPILERS)

# For a GCC and a BUILD other than the system's.
bench-compilers: all bench-tools
	@$(MAKE) -s GCC=gcc BUILD=build all bench-tools
	@CSSPGO_SYSTEM_BUILD='$(abspath build)' CSSPGO_BUILD='$(abspath $(BUILD))' CSSPGO_GCC='$(GCC)' \
	  testsuite/bench/compilers
