# `make lint` checks layout, clang-tidy's findings and the scripts; `make format` fixes the layout.

LINT_FILES := $(shell find examples plugin profile runtime testsuite -name '*.[ch]' -o -name '*.cc')
SCRIPTS = $(shell grep -rlE '^(.!.*(sh|bats)|. shellcheck shell=.*)$$' .ci scripts testsuite)
# The benchmark's drivers include headers that only `make bench` downloads, and Clang has no nested
# functions.
TIDY_STAMPS := $(patsubst %,$(BUILD)/tidy/%.ok, \
  $(filter-out testsuite/bench/cases/% testsuite/torture/awkward/jumps.c,$(filter %.c %.cc,$(LINT_FILES))))

.PHONY: lint format
lint: $(TIDY_STAMPS)
	clang-format --dry-run -Werror $(LINT_FILES)
	shellcheck --external-sources --source-path=SCRIPTDIR $(SCRIPTS)

format:
	clang-format -i $(LINT_FILES)

# TIDY_FLAGS is set per folder by the fragment that builds it.
$(BUILD)/tidy/%.c.ok: TIDY_LANGUAGE = $(CORE_FLAGS)
$(BUILD)/tidy/%.cc.ok: TIDY_LANGUAGE = -std=gnu++20 -I.
$(BUILD)/tidy/plugin/%.cc.ok: TIDY_LANGUAGE = $(PLUGIN_FLAGS)
$(BUILD)/tidy/%.ok: % .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(TIDY_LANGUAGE) -w $(TIDY_FLAGS) 2>$@.log || { cat $@.log; false; }
	@touch $@
