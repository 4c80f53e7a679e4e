# libcsspgo-rt.a, which instrumented programs link.

COUNTERS_OBJECTS := $(call objects,$(wildcard runtime/counters/*.c))
# It calls none of libc's string functions, which a program may replace with instrumented ones.
COUNTERS_FLAGS := -std=c11 -I. -D_GNU_SOURCE $(WARNINGS) -O2 -g -fPIC -fno-strict-aliasing \
  -fno-tree-loop-distribute-patterns

all: $(BUILD)/libcsspgo-rt.a

$(COUNTERS_OBJECTS): $(BUILD)/obj/%.o: %.c $(COMPILER_STAMP)
	@mkdir -p $(@D)
	$(GCC) $(COUNTERS_FLAGS) -MMD -MP -x c -c $< -o $@

# One object whose inner names are local, so that they cannot clash with the program's.
$(BUILD)/obj/csspgo-rt.o: $(COUNTERS_OBJECTS)
	$(GCC) -r -nostdlib $^ -o $@
	$$($(GCC) -print-prog-name=objcopy) --localize-hidden $@

$(BUILD)/libcsspgo-rt.a: $(BUILD)/obj/csspgo-rt.o
	$(RM) $@
	$(AR) rcsD $@ $^
