"""Variables and connections."""

__all__: list[str] = []
