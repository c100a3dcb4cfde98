"""Where attempts run, behind the one protocol that the engine knows. Start at `protocol`."""
