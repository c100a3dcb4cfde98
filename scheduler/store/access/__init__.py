"""Credentials and permissions: API keys, variables, connections and, first of all, `grants`."""
