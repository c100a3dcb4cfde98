"""The base class of callbacks whose fields are templates."""

import copy
import logging
from collections import ChainMap
from collections.abc import Generator, Mapping
from typing import Any

from dag_parser.sdk import current
from dag_parser.sdk.context import Context
from dag_parser.sdk.templates.templater import Templater
from dag_parser.spec.attempt import Callback


def current_callback() -> Callback | None:
    """Return the callback that this process runs. In a task's own process, there is none."""
    return getattr(getattr(current.context, "assignment", None), "callback", None)


class BaseNotifier(Templater):
    """A callback whose `template_fields` are rendered before it runs.

    Subclass it, write `notify(self, context)`, and pass an instance as `on_failure_callback`.
    """

    def __init__(self, context: Context | None = None) -> None:
        self.context = context

    @property
    def log(self) -> logging.Logger:
        """A logger that is named after the notifier's class."""
        return logging.getLogger(type(self).__name__)

    def notify(self, context: Context) -> None:
        """Send the notification. A subclass must define this, and finds its fields rendered."""
        raise NotImplementedError(f"{type(self).__name__} must define notify(self, context).")

    async def async_notify(self, context: Context) -> None:
        """Send the notification when the notifier is awaited. By default it blocks in `notify`."""
        self.notify(context)

    def render_template_fields(self, context: Mapping[str, Any], jinja_env: Any = None) -> None:
        """Render the fields. Besides the context, they may use each other and `event`.

        `event` is `on_failure` or the like. A name in the context hides these.
        """
        from dag_parser.sdk.templates.rendering import render_value

        own = {name: getattr(self, name) for name in self.template_fields}
        event = {"event": f"on_{getattr(current_callback(), 'moment', 'execute')}"}
        names: ChainMap[str, Any] = ChainMap(context, own, event)  # type: ignore[arg-type]
        for name, value in own.items():
            suffixes = () if name == "files" else tuple(self.template_ext)
            own[name] = render_value(value, names, suffixes, name, self, jinja_env)
            setattr(self, name, own[name])

    def _rendered_copy_(self, context: Context) -> "BaseNotifier":
        """Render a copy, since a notifier may run twice and text must not be rendered again."""
        rendered = copy.copy(self)
        rendered.render_template_fields(context)
        return rendered

    def __call__(self, context: Context) -> None:
        """Render the fields of a copy of this notifier, and call that copy's `notify`."""
        self._rendered_copy_(context).notify(context)

    def __await__(self) -> Generator[Any, None, None]:
        context = getattr(self, "context", None) or current.context or {}
        return self._rendered_copy_(context).async_notify(context).__await__()
