# `make bench-scaling` measures how costs grow with the input; see docs/internals/scaling.md.

.PHONY: bench-scaling
bench-scaling: all
	@PYTHONPATH=testsuite/bench python3 -B -m scaling --build='$(BUILD)' --gcc='$(GCC)' \
	  --scratch='$(BUILD)/bench/scaling' $(if $(ROUNDS),--rounds='$(ROUNDS)') \
	  $(if $(GROWTHS),--growths $(GROWTHS))
