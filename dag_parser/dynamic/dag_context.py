"""A public import path for the whole SDK."""

from typing import TYPE_CHECKING, Any

from dag_parser import dynamic

if TYPE_CHECKING:
    from dag_parser.dynamic import *  # noqa: F403
    from dag_parser.sdk.integrations.exports import *  # noqa: F403
    from dag_parser.sdk.operators.date_branching import *  # noqa: F403
    from dag_parser.sdk.sensors.exports import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        if (
            name == "__all__"
            or name in dynamic._LOADED
            or (name[0] != "_" and name in dynamic.__all__)
        ):
            return getattr(dynamic, name)
        raise AttributeError(f"The SDK has no {name!r}.")

    def __dir__() -> list[str]:
        return dynamic.__all__
