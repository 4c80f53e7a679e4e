"""The benchmark's harness; docs/benchmarks.md describes what it does."""
