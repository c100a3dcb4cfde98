"""HTTP operators, a sensor and a deferral trigger. Start at `hook`, which they all use."""
