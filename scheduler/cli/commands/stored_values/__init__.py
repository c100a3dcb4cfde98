"""The commands for variables, connections and pools. `shared` has what the three have in common."""
