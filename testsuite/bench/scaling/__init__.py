"""How time and memory grow with the input; see docs/internals/scaling.md."""
