# `make bench` measures csspgo against its peers on real version pairs; see docs/benchmarks.md.

BENCH_TOOLS := $(BUILD)/bench-race $(BUILD)/bench-report
RUN_BENCH := CSSPGO_BUILD='$(abspath $(BUILD))' CSSPGO_GCC='$(GCC)' testsuite/bench/run
bench_objects = $(call objects,$(addprefix testsuite/bench/tools/,$(1)))

.PHONY: bench bench-overlap bench-lines bench-tools
bench: all bench-tools
	@$(RUN_BENCH)

bench-overlap: all bench-tools
	@MEASURES=overlap VARIANTS="$${VARIANTS:-stale stale-lcs stale-offset stale-none}" $(RUN_BENCH)

bench-lines: all bench-tools
	@CASES="$${CASES:-padded_demangler}" MEASURES="$${MEASURES:-time instructions}" \
	  VARIANTS="$${VARIANTS:-gcc-fresh gcc-stale lines-fresh lines-stale \
	  lines-lcs=lines-stale,@matcher=lcs lines-offset=lines-stale,@matcher=offset \
	  lines-none=lines-stale,@matcher=none}" $(RUN_BENCH)

bench-tools: $(BENCH_TOOLS)
test-programs: $(BENCH_TOOLS)

$(BUILD)/bench-race: $(call bench_objects,race)
$(BUILD)/bench-report: $(call bench_objects,report results statistics summary)
$(BENCH_TOOLS):
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(CORE_LIBS) -o $@

$(BUILD)/unit/bench_statistics_test: $(call bench_objects,statistics)
