"""What the leader asks of a kind of trigger."""

from datetime import datetime
from typing import Generic, TypeVar, cast

from dag_parser.spec.trigger_base import TriggerSpec
from scheduler.loop.passes import Pass
from scheduler.loop.state import Dag, State, Trigger
from scheduler.store.containment.trigger_positions import TriggerPosition

S = TypeVar("S", bound=TriggerSpec)


class TriggerKind(Generic[S]):
    """Handles all triggers of one kind, and holds what the leader remembers about them.

    It is made anew at each rebuild, so whatever must outlast the leader belongs in a trigger's
    stored state. A kind overrides only the methods that it has something to do in.
    """

    def __init__(self, state: State) -> None:
        self.state = state

    def spec_of(self, trigger: Trigger) -> S:
        """Return the trigger's spec, typed as this kind's."""
        return cast(S, trigger.row.spec)

    def dag_of(self, trigger: Trigger) -> Dag:
        """Return the DAG that the trigger starts, which need not be the one that declares it."""
        return self.state.dags[trigger.row.dag_id]

    def check_added(self, trigger: Trigger) -> None:
        """Raise `UserError` if a trigger that a person adds or updates cannot be accepted."""

    def load(self, p: Pass, trigger: Trigger) -> None:
        """Take a trigger into memory, whether it is on or off."""

    def unload(self, trigger: Trigger) -> None:
        """Forget a trigger. When a DAG changes, its triggers are all unloaded and loaded again."""

    def on_edit(self, p: Pass, trigger: Trigger) -> None:
        """Act on a change to the trigger or to its DAG, after `load`. A rebuild is no change."""

    def set_timer(self, trigger: Trigger, now: datetime) -> None:
        """Set the timer of a trigger that has been loaded, or whose DAG has been unpaused."""

    def on_timer(self, p: Pass, trigger: Trigger) -> None:
        """Act on the trigger's timer. The trigger may have been turned off since it was set."""

    def on_unpause(self, p: Pass, trigger: Trigger, at: datetime) -> None:
        """Act on the end of a pause, while the DAG still counts as paused."""

    def rewind(self, p: Pass, trigger: Trigger) -> None:
        """Bring back to the present what a wrong clock has left in the future."""

    def can_replay(self, trigger: Trigger) -> bool:
        """Return whether the trigger is told of what it missed while it was set aside."""
        return False

    def replay(self, p: Pass, trigger: Trigger, position: TriggerPosition) -> bool:
        """Tell it of some of that, and move `position` on. Return whether more may be left."""
        return False
