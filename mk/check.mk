# `make check` runs every test; `make check-unit`, or TESTS=FILE..., runs some.

UNIT_SOURCES := $(wildcard testsuite/unit/*_test.c)
UNIT_SUPPORT := $(filter-out $(UNIT_SOURCES),$(wildcard testsuite/unit/*.c))
UNIT_TESTS := $(patsubst testsuite/unit/%.c,$(BUILD)/unit/%,$(UNIT_SOURCES))
SANITIZED_TESTS := $(patsubst $(BUILD)/%,$(BUILD)/sanitized/%,$(UNIT_TESTS))
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
TESTS ?= $(UNIT_TESTS) $(SANITIZED_TESTS) $(sort $(wildcard testsuite/*/*.bats))
RUN_TESTS := CSSPGO_BUILD='$(abspath $(BUILD))' CSSPGO_GCC='$(GCC)' testsuite/run

.PHONY: check check-unit unit-tests sanitized-tests test-programs
check: all test-programs $(if $(filter $(SANITIZED_TESTS),$(TESTS)),sanitized-tests)
	@$(RUN_TESTS) $(TESTS)

check-unit: unit-tests
	@$(RUN_TESTS) $(UNIT_TESTS)

# Other fragments add the programs that their tests need.
test-programs: $(filter $(UNIT_TESTS),$(TESTS))
unit-tests: $(UNIT_TESTS)

sanitized-tests:
	@$(MAKE) --no-print-directory BUILD='$(BUILD)/sanitized' CFLAGS='$(SANITIZE)' unit-tests

$(BUILD)/obj/unit-support.a: $(call objects,$(UNIT_SUPPORT))
	$(RM) $@
	$(AR) rcsD $@ $^

$(UNIT_TESTS): $(BUILD)/unit/%: $(BUILD)/obj/testsuite/unit/%.o $(BUILD)/obj/unit-support.a $(BUILD)/obj/core.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(CORE_LIBS) $$($(PKG_CONFIG) --libs check) -o $@
