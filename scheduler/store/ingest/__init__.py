"""Stored DAGs, their versions and their code. `catalog` writes them, and `dags` reads them."""
