# Include this at the end of a GNU Makefile; see "Build systems" in csspgo(7).  Set before it:
#   CSSPGO_PROGRAM   the program's target
#   CSSPGO_OBJECTS   its objects, which are rebuilt when the mode or the profile changes
#   CSSPGO_TRAIN     the workload; by default the program without arguments
# and, if you like, CSSPGO_MODE, CSSPGO_PROFILE, CSSPGO_OPTIONS and CSSPGO_MAX_STALE.

csspgo_prefix := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))..)
csspgo_default_goal := $(.DEFAULT_GOAL)

CSSPGO_MODE ?= use
CSSPGO_PROFILE ?= $(notdir $(CSSPGO_PROGRAM)).prof
CSSPGO_TRAIN ?= $(abspath $(CSSPGO_PROGRAM))
CSSPGO_OBJECTS ?= $(CSSPGO_PROGRAM)
CSSPGO_STAMP ?= .csspgo-flags

ifeq ($(filter extra-prereqs,$(.FEATURES)),)
$(error csspgo.mk needs GNU Make 4.3 or later)
else ifeq ($(CSSPGO_PROGRAM),)
$(error set CSSPGO_PROGRAM before including csspgo.mk)
endif

csspgo_installed = $(wildcard $(csspgo_prefix)/lib/csspgo/$(shell $(1) -dumpmachine \
  2>/dev/null)-$(shell $(1) -dumpversion 2>/dev/null)/csspgo.so)
# A project in C++ leaves CC as it is, which may be a compiler for another machine.
csspgo_compilers := $(if $(CSSPGO_GCC),CSSPGO_GCC,$(if $(filter default,$(origin CC)),$(if $(filter \
  default,$(origin CXX)),CC,CXX CC),CC CXX))
csspgo_plugin := $(firstword $(foreach name,$(csspgo_compilers),$(call csspgo_installed,$($(name)))))
csspgo_folder := $(patsubst %/,%,$(dir $(csspgo_plugin)))
csspgo_gcc = $($(firstword $(csspgo_compilers)))
csspgo_flags = $(if $(csspgo_plugin),,$(error csspgo is not installed for $(csspgo_gcc); in its \
  sources, run: make install GCC=$(csspgo_gcc) PREFIX=$(csspgo_prefix))) \
  -fplugin=$(csspgo_plugin) $(addprefix -fplugin-arg-csspgo-,$(1))

ifeq ($(CSSPGO_MODE),use)
# With -flto the link compiles too.
CSSPGO_LDFLAGS = $(call csspgo_flags,profile=$(abspath $(CSSPGO_PROFILE)) persist-staleness \
  $(CSSPGO_OPTIONS))
CSSPGO_CFLAGS = $(CSSPGO_LDFLAGS) -idirafter $(csspgo_prefix)/include
# The linker takes it only for a program that calls csspgo_reset or csspgo_dump.
override LDLIBS += $(csspgo_folder)/libcsspgo-rt.a
$(CSSPGO_STAMP): $(CSSPGO_PROFILE)
$(CSSPGO_PROFILE):
	$(if $(wildcard $@),,$(error $@ does not exist; run 'make csspgo-profile', or set CSSPGO_MODE=off))
else ifeq ($(CSSPGO_MODE),instrument)
CSSPGO_CFLAGS = $(call csspgo_flags,instrument) -idirafter $(csspgo_prefix)/include
CSSPGO_LDFLAGS = -L$(csspgo_folder) -Wl,-u,__csspgo_load -lcsspgo-rt
else ifneq ($(CSSPGO_MODE),off)
$(error CSSPGO_MODE takes off, instrument or use, not '$(CSSPGO_MODE)')
endif

override CFLAGS += $(CSSPGO_CFLAGS)
override CXXFLAGS += $(CSSPGO_CFLAGS)
override LDFLAGS += $(CSSPGO_LDFLAGS)

.PHONY: csspgo-profile csspgo-staleness csspgo-always
# Not a plain prerequisite, which $^ would hand to the compiler.
$(sort $(CSSPGO_OBJECTS) $(CSSPGO_PROGRAM)): .EXTRA_PREREQS += $(CSSPGO_STAMP)
$(CSSPGO_STAMP): csspgo-always
	@flags='$(CSSPGO_CFLAGS)'; \
	[ -z '$(filter-out csspgo-always,$?)' ] && echo "$$flags" | cmp -s - $@ || echo "$$flags" >$@

# If CFLAGS or LDFLAGS is exported, the inner make must not inherit this mode's flags.
csspgo-profile: CSSPGO_CFLAGS =
csspgo-profile: CSSPGO_LDFLAGS =
csspgo-profile:
	$(MAKE) CSSPGO_MODE=instrument $(CSSPGO_PROGRAM)
	$(csspgo_prefix)/bin/profgen-lite record -o $(CSSPGO_PROFILE) -- $(CSSPGO_TRAIN)

csspgo-staleness: $(CSSPGO_PROGRAM)
	$(csspgo_prefix)/bin/profgen-lite staleness --profile $(CSSPGO_PROFILE) \
	  $(addprefix --max-stale ,$(CSSPGO_MAX_STALE)) $(CSSPGO_PROGRAM)

.DEFAULT_GOAL := $(csspgo_default_goal)
