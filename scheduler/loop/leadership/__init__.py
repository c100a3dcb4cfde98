"""Leading, standing by, stalls and signals: all that surrounds the passes. Start with `term`."""
