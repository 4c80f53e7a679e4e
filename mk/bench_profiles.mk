# `make bench-extract` and `make bench-merge` measure large profiles;
# see docs/internals/scaling.md.

.PHONY: bench-extract bench-merge
bench-extract bench-merge: bench-%: $(BUILD)/profgen-lite $(BUILD)/bench-profiles
	@CSSPGO_BUILD='$(abspath $(BUILD))' testsuite/bench/profiles $*

$(BUILD)/bench-profiles: $(call objects,testsuite/bench/tools/profiles testsuite/unit/large_profile) \
    $(BUILD)/obj/core.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(CORE_LIBS) -o $@
