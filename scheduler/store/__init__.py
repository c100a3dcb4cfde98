"""All of the scheduler's SQL, by subject. Most functions take a connection and never commit.

Start with `db.schema` for the tables, and `db.database` for connections and transactions.
"""
