# `make torture` runs GCC's own tests in each of the plugin's modes; docs/testing.md has the settings.

.PHONY: torture
torture: all
	@CSSPGO_BUILD='$(abspath $(BUILD))' CSSPGO_GCC='$(GCC)' testsuite/torture/run
