"""Which scheduler leads (start with `election`), and how other processes reach it."""
