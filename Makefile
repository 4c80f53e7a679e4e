# Builds the plugin, profgen-lite and the runtimes into $(BUILD).  Other targets live in mk/.

VERSION := 0.1.0
BUILD ?= build
# The compiler that will load the plugin.  It also builds the runtimes, which run in its programs.
GCC ?= gcc
CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
PKG_CONFIG ?= pkg-config

PLUGIN_INCLUDE := $(shell $(GCC) -print-file-name=plugin)/include
LIBRARIES := glib-2.0 libzstd zlib libmd libxxhash libelf libdw json-c
WARNINGS := -Wall -Wextra $(WERROR)
COMMON_FLAGS := -I. -D_GNU_SOURCE -DCSSPGO_VERSION='"$(VERSION)"' $(CPPFLAGS) $(WARNINGS) \
  $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --silence-errors --cflags $(LIBRARIES)))
CORE_FLAGS := -std=c11 $(COMMON_FLAGS) -fPIC -fvisibility=hidden
PLUGIN_FLAGS := -std=gnu++17 $(COMMON_FLAGS) -isystem $(PLUGIN_INCLUDE) -fPIC -fno-rtti -fno-exceptions
CORE_LIBS := -Wl,--as-needed $(shell $(PKG_CONFIG) --silence-errors --libs $(LIBRARIES)) \
  -lZydis -liberty -lm

TOOL_SOURCES := $(sort $(shell find profile/tool -name '*.c'))
CORE_SOURCES := $(filter-out $(TOOL_SOURCES),$(sort $(shell find profile -name '*.c')))
PLUGIN_SOURCES := $(sort $(shell find plugin -name '*.cc'))
objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))

.PHONY: all clean dependencies
.DELETE_ON_ERROR:
all: $(BUILD)/csspgo.so $(BUILD)/profgen-lite

dependencies:
	@CC='$(CC)' CXX='$(CXX)' GCC='$(GCC)' CPPFLAGS='$(CPPFLAGS)' scripts/packages --verify

$(BUILD)/obj/%.o: %.c | dependencies
	@mkdir -p $(@D)
	$(CC) $(CORE_FLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# Touched only when GCC names another compiler than the last time, or that one was upgraded.
COMPILER_STAMP := $(BUILD)/obj/compiler
COMPILER_IDENTITY := cat $(addprefix $(PLUGIN_INCLUDE)/,plugin-version.h configargs.h)
$(COMPILER_STAMP): dependencies
	@mkdir -p $(@D)
	@$(COMPILER_IDENTITY) | cmp -s - $@ || $(COMPILER_IDENTITY) >$@

# Parsing GCC's headers would be most of the build, so they are precompiled.
GCC_HEADERS := $(BUILD)/obj/gcc-headers.h
$(GCC_HEADERS).gch: plugin/common/gcc.h $(COMPILER_STAMP)
	@mkdir -p $(@D)
	@echo '#include "$<"' >$(GCC_HEADERS)
	$(CXX) $(PLUGIN_FLAGS) $(CXXFLAGS) -x c++-header -c $(GCC_HEADERS) -o $@

$(BUILD)/obj/%.o: %.cc $(GCC_HEADERS).gch
	@mkdir -p $(@D)
	$(CXX) $(PLUGIN_FLAGS) $(CXXFLAGS) -include $(GCC_HEADERS) -MMD -MP -c $< -o $@

$(BUILD)/obj/core.a: $(call objects,$(CORE_SOURCES))
	$(RM) $@
	$(AR) rcsDP $@ $^

# GCC's symbols are made weak.  Otherwise another GCC, which lacks some of them, would fail in dlopen
# before the plugin could say what is wrong.
$(BUILD)/obj/plugin.o: $(call objects,$(PLUGIN_SOURCES))
	$(CXX) -r -nostdlib -flinker-output=nolto-rel $^ -o $@
	nm -DP --defined-only "$$($(GCC) -print-prog-name=lto1)" | cut -d' ' -f1 >$@.weak
	objcopy --weaken-symbols=$@.weak $@

# cc1 exports its own libiberty and zlib, so the plugin shows only what GCC looks up.
$(BUILD)/csspgo.so: $(BUILD)/obj/plugin.o $(BUILD)/obj/core.a plugin/exports.map
	$(CXX) -shared $(CXXFLAGS) $(LDFLAGS) -Wl,-soname,csspgo.so,--version-script=plugin/exports.map \
	  $(filter-out %.map,$^) $(CORE_LIBS) -o $@

$(BUILD)/profgen-lite: $(call objects,$(TOOL_SOURCES)) $(BUILD)/obj/core.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(CORE_LIBS) -o $@

clean:
	$(RM) -r $(BUILD)

include $(sort $(wildcard mk/*.mk))
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
