# `make torture` runs GCC's own tests in each of the plugin's modes; see docs/internals/testing.md.

.PHONY: torture
torture: all
	@CSSPGO_BUILD='$(abspath $(BUILD))' CSSPGO_GCC='$(GCC)' testsuite/torture/run
