"""Who may do what: keys, principals, secrets and writebacks. Start with `rights`."""
