# `make install`, `uninstall` and `dist`; see docs/reference/install.md.

PREFIX ?= /usr/local
DIST_DIR ?= .
DIST_FILES := .ci .clang-format .clang-tidy .gitignore COPYING Makefile README.md ruff.toml \
  docs examples mk plugin profile runtime scripts testsuite

.PHONY: install uninstall dist
install: all
# Through the environment, so that no path needs quoting.
install uninstall: export CSSPGO_PREFIX = $(PREFIX)
install uninstall: export CSSPGO_DESTDIR = $(DESTDIR)
install uninstall:
	@scripts/install $@ '$(BUILD)' '$(GCC)' $(VERSION)

dist:
	tar -czf '$(DIST_DIR)/csspgo-$(VERSION).tar.gz' --sort=name --owner=0 --group=0 --numeric-owner \
	  --exclude='examples/*/build' --transform='flags=rh;s,^,csspgo-$(VERSION)/,' $(DIST_FILES)
