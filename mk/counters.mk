# libcsspgo-rt.a, which instrumented programs link.

COUNTERS_OBJECTS := $(call objects,$(wildcard runtime/counters/*.c))
# It calls none of libc's string functions, which a program may replace with instrumented ones, and
# nothing that only glibc has.  On x86-64 its callers count on their vector registers.
COUNTERS_FLAGS := -std=c11 -I. -D_GNU_SOURCE $(WARNINGS) -O2 -g -fPIC -fno-strict-aliasing \
  -fno-tree-loop-distribute-patterns -fno-stack-protector -U_FORTIFY_SOURCE \
  $(if $(filter x86_64%,$(shell $(GCC) -dumpmachine)),-mgeneral-regs-only)

all: $(BUILD)/libcsspgo-rt.a

$(COUNTERS_OBJECTS): $(BUILD)/obj/%.o: %.c $(COMPILER_STAMP)
	@mkdir -p $(@D)
	$(GCC) $(COUNTERS_FLAGS) -MMD -MP -x c -c $< -o $@

# library.c carries the others as a shared library.
COUNTERS_CARRIER := $(BUILD)/obj/runtime/counters/library.o
COUNTERS_COMMON := $(BUILD)/obj/csspgo-rt.so
$(COUNTERS_COMMON): $(filter-out $(COUNTERS_CARRIER),$(COUNTERS_OBJECTS))
	$(GCC) -shared -s -pthread $^ -o $@

$(COUNTERS_CARRIER): $(COUNTERS_COMMON)
$(COUNTERS_CARRIER): private COUNTERS_FLAGS += -Wa,-I$(dir $(COUNTERS_COMMON))

# One object whose inner names are local, so that they cannot clash with the program's.
# Without the names of its sources, which `profgen-lite staleness` would take for the program's.
$(BUILD)/obj/csspgo-rt.o: $(COUNTERS_OBJECTS)
	$(GCC) -r -nostdlib $^ -o $@
	$$($(GCC) -print-prog-name=objcopy) --localize-hidden --wildcard --strip-symbol='*.c' $@

$(BUILD)/libcsspgo-rt.a: $(BUILD)/obj/csspgo-rt.o
	$(RM) $@
	$(AR) rcsD $@ $^
