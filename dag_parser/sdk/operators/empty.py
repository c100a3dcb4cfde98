"""A task that does nothing."""

from dag_parser.sdk.context import Context
from dag_parser.sdk.tasks.base_operator import BaseOperator


class EmptyOperator(BaseOperator):
    """A task that does nothing, as a point where edges meet. It succeeds without a process."""

    def execute(self, context: Context) -> None:
        """Do nothing. The scheduler usually marks the task a success without calling this."""

    def _has_nothing_to_run_(self) -> bool:
        hooks = ("pre_execute", "execute", "post_execute")
        overridden = any(getattr(type(self), h) is not getattr(EmptyOperator, h) for h in hooks)
        # A spec holds URIs alone, so only a process can attach an outlet's extra.
        return not overridden and not any(outlet.extra for outlet in self.outlets)
