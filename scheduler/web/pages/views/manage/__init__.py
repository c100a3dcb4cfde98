"""The pages of the section Manage: pools, variables, connections and the audit."""
