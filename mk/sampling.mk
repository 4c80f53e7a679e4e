# The tools of the tests and benchmarks that make profiles from samples.

ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
test-programs: $(BUILD)/sampling/stepper
endif

$(BUILD)/sampling/stepper: $(BUILD)/obj/testsuite/sampling/stepper.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(CORE_LIBS) -o $@

.PHONY: bench-samples
bench-samples: all $(BUILD)/sampling/stepper
	@CSSPGO_BUILD='$(abspath $(BUILD))' CSSPGO_GCC='$(GCC)' testsuite/bench/samples
