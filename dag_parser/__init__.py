"""Everything that DAG authors touch. Knows no database."""
