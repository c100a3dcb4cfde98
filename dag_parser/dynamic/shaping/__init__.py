"""What shapes a DAG's runs: the `@dag` form, params, partitions and timetables."""

__all__: list[str] = []
