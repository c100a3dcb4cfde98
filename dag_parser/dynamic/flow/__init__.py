"""Flow control: TaskFlow, groups, mapping, branching, setup and teardown."""

__all__: list[str] = []
