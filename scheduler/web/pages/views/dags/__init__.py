"""The list of DAGs, and the tabs and dialogs of one. Start with `overview`, then `dag`."""
