# `make lint` checks formatting, clang-tidy's findings, the direction of includes, the scripts and
# the Python; `make format` fixes the formatting.

LINT_FILES := $(shell find examples plugin profile runtime testsuite -name '*.[ch]' -o -name '*.cc')
SCRIPTS = $(shell grep -rlE '^(.!.*(sh|bats)|. shellcheck shell=.*)$$' .ci scripts testsuite)
# The benchmark's drivers include headers that only `make bench` downloads, and Clang has no nested
# functions.
TIDY_STAMPS := $(patsubst %,$(BUILD)/tidy/%.ok, \
  $(filter-out testsuite/bench/cases/% testsuite/torture/awkward/jumps.c,$(filter %.c %.cc,$(LINT_FILES))))
PYTHON_FILES := testsuite/bench/run testsuite/bench/compare-edges \
  $(shell find scripts testsuite -name '*.py')
# Debian 12 has no ruff.
RUFF_VERSION := 0.16.9
FETCHED_RUFF := $(or $(CSSPGO_CACHE),.cache)/ruff-$(RUFF_VERSION)/bin/ruff
RUFF := $(or $(shell command -v ruff),$(if $(shell command -v micromamba),$(FETCHED_RUFF)))
ruff = $(if $(RUFF),$(RUFF) $(1) --quiet --no-cache $(PYTHON_FILES), \
  @echo "Skipped ruff $(1), which needs ruff or micromamba on the PATH.")

.PHONY: lint lint-layers lint-python format
lint: $(TIDY_STAMPS) lint-layers lint-python
	clang-format --dry-run -Werror $(LINT_FILES)
	shellcheck --external-sources --source-path=SCRIPTDIR $(SCRIPTS)

lint-layers: $(call objects,$(CORE_SOURCES) $(TOOL_SOURCES) $(PLUGIN_SOURCES))
	@scripts/check-layers $(abspath $^)

lint-python: $(filter $(FETCHED_RUFF),$(RUFF))
	$(call ruff,check)
	$(call ruff,format --diff)
	mypy --strict --scripts-are-modules --no-error-summary --cache-dir=$(BUILD)/mypy $(PYTHON_FILES)

format: $(filter $(FETCHED_RUFF),$(RUFF))
	clang-format -i $(LINT_FILES)
	$(call ruff,format)

$(FETCHED_RUFF):
	micromamba create --quiet --yes --override-channels -c conda-forge -p '$(abspath $(@D)/..)' \
	  ruff==$(RUFF_VERSION)

# TIDY_FLAGS is set per folder by the fragment that builds it.
$(BUILD)/tidy/%.c.ok: TIDY_LANGUAGE = $(CORE_FLAGS)
$(BUILD)/tidy/%.cc.ok: TIDY_LANGUAGE = -std=gnu++20 -I.
$(BUILD)/tidy/plugin/%.cc.ok: TIDY_LANGUAGE = $(PLUGIN_FLAGS)
$(BUILD)/tidy/%.ok: % .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(TIDY_LANGUAGE) -w $(TIDY_FLAGS) 2>$@.log || { cat $@.log; false; }
	@touch $@
