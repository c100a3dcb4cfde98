"""A public import path for the whole SDK."""

from typing import TYPE_CHECKING

from dag_parser import dynamic

if TYPE_CHECKING:
    from dag_parser.dynamic import *  # noqa: F403
    from dag_parser.sdk.exports import *  # noqa: F403
    from dag_parser.sdk.integrations.exports import *  # noqa: F403
    from dag_parser.sdk.operators.date_branching import *  # noqa: F403
    from dag_parser.sdk.sensors.exports import *  # noqa: F403
else:
    __getattr__ = dynamic._exported

    def __dir__() -> list[str]:
        return dynamic.__all__
