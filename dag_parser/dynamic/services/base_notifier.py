"""The base class of callbacks whose fields are templates."""

import copy
import logging
from collections.abc import Sequence

from dag_parser.dynamic.task_arguments import Context


class BaseNotifier:
    """Subclass it and write `notify(self, context)`. Its `template_fields` are rendered first."""

    template_fields: Sequence[str] = ()
    template_ext: Sequence[str] = ()

    def __init__(self, context: Context | None = None) -> None:
        self.context = context

    @property
    def log(self) -> logging.Logger:
        return logging.getLogger(type(self).__name__)

    def notify(self, context: Context) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define notify(self, context).")

    def __call__(self, context: Context) -> None:
        from dag_parser.running.templates import render_value

        # A copy, since one notifier may serve twice, and rendered text is no template.
        rendered = copy.copy(self)
        for name in dict.fromkeys(self.template_fields):
            suffixes = () if name == "files" else tuple(self.template_ext)
            setattr(rendered, name, render_value(getattr(self, name), context, suffixes, what=name))
        rendered.notify(context)
