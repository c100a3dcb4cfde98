"""Stores permissions, API keys, variables, connections and the audit. Start at `grants`."""
