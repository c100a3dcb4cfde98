"""Who may do what: the grants of runs (start with `grants`), and callers over HTTP."""
