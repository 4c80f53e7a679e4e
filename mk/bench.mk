# `make bench` measures csspgo against its peers on real version pairs;
# see docs/internals/running-benchmarks.md.

BENCH_TOOLS := $(BUILD)/bench-race $(BUILD)/bench-report
RUN_BENCH := CSSPGO_BUILD='$(abspath $(BUILD))' CSSPGO_GCC='$(GCC)' testsuite/bench/run
bench_objects = $(call objects,$(addprefix testsuite/bench/tools/,$(1)))

.PHONY: bench bench-overlap bench-lines bench-afdo bench-large bench-large-report bench-tune bench-tools
bench: all bench-tools
	@$(RUN_BENCH)

bench-overlap: all bench-tools
	@MEASURES=overlap VARIANTS="$${VARIANTS:-stale stale-lcs stale-offset stale-none}" $(RUN_BENCH)

bench-lines: all bench-tools
	@CASES="$${CASES:-padded_demangler}" MEASURES="$${MEASURES:-time instructions}" \
	  VARIANTS="$${VARIANTS:-gcc-fresh gcc-stale lines-fresh lines-stale \
	  lines-lcs=lines-stale,@matcher=lcs lines-offset=lines-stale,@matcher=offset \
	  lines-none=lines-stale,@matcher=none}" $(RUN_BENCH)

bench-afdo: all bench-tools
	@MEASURES="$${MEASURES:-time instructions}" VARIANTS="$${VARIANTS:-gcc-afdo-fresh gcc-afdo-stale \
	  gcc-afdo-exported afdo-fresh afdo-stale}" $(RUN_BENCH)

LARGE_CASES := sqlite libxml2 re2 lua postgresql llvm_tblgen
LARGE_VARIANTS := gcc-fresh gcc-tuned fresh stale gcc-fresh-lto gcc-tuned-lto fresh-lto stale-lto \
  clang-fresh-lto clang-cs-lto context-free-lto bolt
RESUME_BENCH := RESUME=1 CSSPGO_BENCH_OUT="$${CSSPGO_BENCH_OUT:-$(abspath $(BUILD))/bench-large}" \
  $(RUN_BENCH)
LARGE_BENCH := CASES="$${CASES:-$(LARGE_CASES)}" $(RESUME_BENCH)

bench-large: all bench-tools
	@VARIANTS="$${VARIANTS:-$(LARGE_VARIANTS)}" MEASURES="$${MEASURES:-output time training}" \
	  $(LARGE_BENCH)

bench-large-report: bench-tools
	@VARIANTS="$${VARIANTS:-$(LARGE_VARIANTS) gcc-instrumented instrumented}" MEASURES=size \
	  BUILT_ONLY=1 $(LARGE_BENCH)

# $(call limits,CALLEE,SPEEDUP,UNIT,FUNCTION): a candidate for gcc-tuned-lto.
limits = $(subst $() ,$(comma),limits-$(1)-$(2)-$(3)-$(4)=gcc-fresh-lto $(addprefix --param=, \
  max-inline-insns-auto=$(1) max-inline-insns-single=$(1) inline-min-speedup=$(2) \
  inline-unit-growth=$(3) large-function-growth=$(4)))
comma := ,
CANDIDATE_LIMITS := $(call limits,100,15,40,100) $(call limits,400,1,60,400) \
  $(call limits,1600,1,60,400) $(call limits,400,1,200,1600)

bench-tune: bench-tools
	@CASES="$${CASES:-sqlite libxml2}" VARIANTS="$${VARIANTS:-gcc-fresh-lto $(CANDIDATE_LIMITS)}" \
	  MEASURES=time ROUNDS="$${ROUNDS:-2}" $(RESUME_BENCH)

bench-tools: $(BENCH_TOOLS)
test-programs: $(BENCH_TOOLS)

$(BUILD)/bench-race: $(call bench_objects,race)
$(BUILD)/bench-report: $(call bench_objects,overview report results statistics summary)
$(BENCH_TOOLS):
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(CORE_LIBS) -o $@

$(BUILD)/unit/bench_statistics_test: $(call bench_objects,statistics)
