"""Scheduling from demand (Tide, Wave, Pulse, Tap). Start with `graph`, then `propagation`."""
