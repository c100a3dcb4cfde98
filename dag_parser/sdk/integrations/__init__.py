"""Operators and hooks that reach other systems, one module or folder each. Start at `exports`."""
