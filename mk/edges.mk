# `make bench-edges` compares the counts that the plugin gives GCC with those that GCC reads from its
# own .gcda files; see docs/internals/optimization.md.

.PHONY: bench-edges
bench-edges: all $(BUILD)/edges.so $(BUILD)/edges-steady.so
	@CSSPGO_BUILD='$(abspath $(BUILD))' CSSPGO_GCC='$(GCC)' testsuite/bench/compare-edges

$(BUILD)/edges.so: $(BUILD)/obj/testsuite/bench/edges/dump.o
	$(CXX) -shared $(CXXFLAGS) $(LDFLAGS) $^ -o $@

# It must come before libstdc++, which starts the heap.
$(BUILD)/edges-steady.so: testsuite/bench/edges/steady.c
	$(CC) -shared -fPIC -D_GNU_SOURCE $(WARNINGS) $(CFLAGS) $(LDFLAGS) -Wl,-z,initfirst $< -o $@

test-programs: $(BUILD)/edges.so $(BUILD)/edges-steady.so
$(BUILD)/tidy/testsuite/bench/edges/%.cc.ok: TIDY_LANGUAGE = $(PLUGIN_FLAGS)
