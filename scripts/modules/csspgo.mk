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
CSSPGO_GCC ?= $(CC)

ifeq ($(filter extra-prereqs,$(.FEATURES)),)
$(error csspgo.mk needs GNU Make 4.3 or later)
else ifeq ($(CSSPGO_PROGRAM),)
$(error set CSSPGO_PROGRAM before including csspgo.mk)
endif

csspgo_folder := $(csspgo_prefix)/lib/csspgo/$(shell $(CSSPGO_GCC) -dumpmachine)-$(shell \
  $(CSSPGO_GCC) -dumpversion)
csspgo_flags = $(if $(wildcard $(csspgo_folder)/csspgo.so),,$(error csspgo is not installed for \
  $(CSSPGO_GCC); in its sources, run: make install GCC=$(CSSPGO_GCC) PREFIX=$(csspgo_prefix))) \
  -fplugin=$(csspgo_folder)/csspgo.so $(addprefix -fplugin-arg-csspgo-,$(1)) \
  -idirafter $(csspgo_prefix)/include

ifeq ($(CSSPGO_MODE),use)
CSSPGO_CFLAGS = $(call csspgo_flags,profile=$(abspath $(CSSPGO_PROFILE)) persist-staleness \
  $(CSSPGO_OPTIONS))
# The linker takes it only for a program that calls csspgo_reset or csspgo_dump.
override LDLIBS += $(csspgo_folder)/libcsspgo-rt.a
$(CSSPGO_STAMP): $(CSSPGO_PROFILE)
$(CSSPGO_PROFILE):
	$(if $(wildcard $@),,$(error $@ does not exist; run 'make csspgo-profile', or set CSSPGO_MODE=off))
else ifeq ($(CSSPGO_MODE),instrument)
CSSPGO_CFLAGS = $(call csspgo_flags,instrument)
CSSPGO_LDFLAGS = -L$(csspgo_folder) -Wl,-u,__csspgo_load -lcsspgo-rt
else ifneq ($(CSSPGO_MODE),off)
$(error CSSPGO_MODE takes off, instrument or use, not '$(CSSPGO_MODE)')
endif

override CFLAGS += $(CSSPGO_CFLAGS)
override CXXFLAGS += $(CSSPGO_CFLAGS)
override LDFLAGS += $(CSSPGO_LDFLAGS)

.PHONY: csspgo-profile csspgo-staleness csspgo-always
# Not a plain prerequisite, which $^ would hand to the compiler.
$(CSSPGO_OBJECTS): .EXTRA_PREREQS += $(CSSPGO_STAMP)
$(CSSPGO_STAMP): csspgo-always
	@flags='$(CSSPGO_CFLAGS)'; \
	[ -z '$(filter-out csspgo-always,$?)' ] && echo "$$flags" | cmp -s - $@ || echo "$$flags" >$@

# If CFLAGS is exported, the inner make must not inherit this mode's flags.
csspgo-profile: CSSPGO_CFLAGS =
csspgo-profile:
	$(MAKE) CSSPGO_MODE=instrument $(CSSPGO_PROGRAM)
	$(csspgo_prefix)/bin/profgen-lite record -o $(CSSPGO_PROFILE) -- $(CSSPGO_TRAIN)

csspgo-staleness: $(CSSPGO_PROGRAM)
	$(csspgo_prefix)/bin/profgen-lite staleness --profile $(CSSPGO_PROFILE) \
	  $(addprefix --max-stale ,$(CSSPGO_MAX_STALE)) $(CSSPGO_PROGRAM)

.DEFAULT_GOAL := $(csspgo_default_goal)
