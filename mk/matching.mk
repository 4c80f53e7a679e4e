# `make bench-matching` times the matchers on functions of 20,000 and 200,000 calls.

.PHONY: bench-matching
bench-matching: $(BUILD)/bench-matching
	@$<

$(BUILD)/bench-matching: $(call objects,testsuite/bench/tools/matching.c) $(BUILD)/obj/core.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(CORE_LIBS) -o $@
