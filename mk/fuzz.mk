# `make fuzz` runs each parser's libFuzzer target for FUZZ_SECONDS; FUZZERS=native runs one.

FUZZ_CC ?= clang-22
FUZZ_SECONDS ?= 600
FUZZERS ?= $(patsubst testsuite/fuzz/%_fuzz.c,%,$(wildcard testsuite/fuzz/*_fuzz.c))
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_CFLAGS := -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
FUZZ_RUNS := $(addprefix fuzz-,$(FUZZERS))

.PHONY: fuzz fuzz-programs $(FUZZ_RUNS)
fuzz: $(FUZZ_RUNS)

fuzz-programs:
	@$(MAKE) --no-print-directory BUILD='$(FUZZ_BUILD)' CC='$(FUZZ_CC)' CFLAGS='$(FUZZ_CFLAGS)' \
	  $(FUZZERS:%=$(FUZZ_BUILD)/%_fuzz)

# Seeds are the stored files and any in testsuite/fuzz/NAME_seeds; findings land beside the program.
$(FUZZ_RUNS): fuzz-%: fuzz-programs
	@mkdir -p $(FUZZ_BUILD)/$*_corpus
	G_SLICE=always-malloc G_DEBUG=fatal-criticals $(FUZZ_BUILD)/$*_fuzz \
	  -max_total_time=$(FUZZ_SECONDS) -timeout=10 -rss_limit_mb=2048 -verbosity=0 \
	  -print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/$*_ \
	  $(addprefix -dict=,$(wildcard testsuite/fuzz/$*.dict)) \
	  $(FUZZ_BUILD)/$*_corpus testsuite/stored $(wildcard testsuite/fuzz/$*_seeds)

$(FUZZERS:%=$(BUILD)/%_fuzz): $(BUILD)/%_fuzz: $(BUILD)/obj/testsuite/fuzz/%_fuzz.o $(BUILD)/obj/core.a
	$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ $(CORE_LIBS) -o $@
