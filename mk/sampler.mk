# libcsspgo-sampler.so, which is preloaded into programs for x86-64, and its tests and benchmark.

ifneq ($(filter x86_64-%,$(shell $(GCC) -dumpmachine)),)

# A compiler with a sysroot of its own has neither Zydis nor this system's libc.
SAMPLER_CC = $(eval SAMPLER_CC := $(shell \
  $(GCC) $(CPPFLAGS) -include Zydis/Zydis.h -include sys/platform/x86.h -E -x c /dev/null \
  >/dev/null 2>&1 && echo '$(GCC)' || echo '$(CC)'))$(SAMPLER_CC)
SAMPLER_OBJECTS := $(call objects,$(wildcard runtime/sampler/*.c))
SAMPLER_ASSEMBLED := $(call objects,$(wildcard runtime/sampler/*.S))
# The look-ahead keeps the program's values in the vector registers, and switches stacks.
SAMPLER_FLAGS := -std=c11 -I. -D_GNU_SOURCE $(CPPFLAGS) $(WARNINGS) \
  $(filter-out -fsanitize=%,$(CFLAGS)) -O2 -fPIC -fvisibility=hidden -mgeneral-regs-only \
  -fno-tree-loop-distribute-patterns -fcf-protection=none -ftls-model=initial-exec -fno-lto
# Binding a symbol lazily is not safe in a signal handler.
LINK_SAMPLER = $(SAMPLER_CC) $(filter-out -fsanitize=%,$(CFLAGS) $(LDFLAGS)) \
  -Wl,--as-needed,-z,now,-z,defs $^ -lZydis -o $@
ENGINE_OBJECTS := $(call objects,$(patsubst %,runtime/sampler/%.c,cfi engine files lookahead \
  machine mappings modules notes perf_text snapshot translate unwind vet))
ENGINE_TESTS := $(call objects,$(addprefix testsuite/sampler/,step_checker.c random_code.c))

all: $(BUILD)/libcsspgo-sampler.so
test-programs: $(BUILD)/step-checker.so $(BUILD)/random-code

$(SAMPLER_OBJECTS) $(ENGINE_TESTS): $(BUILD)/obj/%.o: %.c | dependencies
	@mkdir -p $(@D)
	$(SAMPLER_CC) $(SAMPLER_FLAGS) -MMD -MP -x c -c $< -o $@

$(SAMPLER_ASSEMBLED): $(BUILD)/obj/%.o: %.S | dependencies
	@mkdir -p $(@D)
	$(SAMPLER_CC) -I. $(CPPFLAGS) -fcf-protection=none -MMD -MP -c $< -o $@

$(BUILD)/libcsspgo-sampler.so: $(SAMPLER_OBJECTS) $(SAMPLER_ASSEMBLED)
	$(LINK_SAMPLER) -shared -Wl,-z,nodelete

$(BUILD)/step-checker.so: $(filter %/step_checker.o,$(ENGINE_TESTS)) $(ENGINE_OBJECTS)
	$(LINK_SAMPLER) -shared

$(BUILD)/random-code: $(filter %/random_code.o,$(ENGINE_TESTS)) $(ENGINE_OBJECTS)
	$(LINK_SAMPLER)

# These are compiled as the fuzzer is linked, so that they get its compiler and sanitizers.
$(BUILD)/unwind_tables_fuzz: $(addprefix runtime/sampler/,cfi.c mappings.c modules.c snapshot.c)
$(BUILD)/unwind_tables_fuzz: private override CFLAGS += -std=c11 -I. -D_GNU_SOURCE

.PHONY: bench-sampler
bench-sampler: all bench-tools
	CSSPGO_BUILD='$(abspath $(BUILD))' CSSPGO_GCC='$(GCC)' testsuite/bench/sampler

endif
