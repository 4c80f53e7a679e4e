"""The benchmark's harness; docs/internals/benchmarks.md describes what it does."""
