"""Compares the counts that the plugin gives GCC with those that GCC reads from its .gcda files."""
