# The tools of the tests and benchmarks that make profiles from samples.

ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
test-programs: $(BUILD)/sampling/stepper $(BUILD)/sampling/perf-writer
endif

$(BUILD)/sampling/stepper: $(BUILD)/obj/testsuite/sampling/stepper.o
$(BUILD)/sampling/perf-writer: $(BUILD)/obj/testsuite/sampling/perf_writer.o $(BUILD)/obj/core.a
$(BUILD)/sampling/stepper $(BUILD)/sampling/perf-writer:
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(CORE_LIBS) -o $@

.PHONY: check-perf bench-samples
check-perf: all test-programs
	@CSSPGO_BUILD='$(abspath $(BUILD))' CSSPGO_GCC='$(GCC)' scripts/check-perf

bench-samples: all $(BUILD)/sampling/stepper
	@CSSPGO_BUILD='$(abspath $(BUILD))' CSSPGO_GCC='$(GCC)' testsuite/bench/samples
