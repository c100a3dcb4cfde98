"""The rendering methods that operators and notifiers share, and that subclasses may override."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from dag_parser.sdk.templates import fields

if TYPE_CHECKING:
    from jinja2 import Environment

    from dag_parser.sdk.dag.dag import DAG


class Templater:
    """An object whose `template_fields` are rendered before it does its work.

    The methods have Airflow's names, the private ones too, because providers override them.
    """

    template_fields: Sequence[str] = ()
    template_ext: Sequence[str] = ()

    def get_template_env(self, dag: DAG | None = None) -> Environment:
        """Return a new Jinja environment with the DAG's settings."""
        from dag_parser.sdk.templates.rendering import environment_for

        return environment_for(self, dag)

    def prepare_template(self) -> None:
        """Override this to act after template files have been read, and before rendering."""

    def resolve_template_files(self) -> None:
        """Replace each field that names a template file by the file's text."""
        from dag_parser.sdk.templates.rendering import read_template_files

        read_template_files(self)
        self.prepare_template()

    def render_template(
        self,
        content: Any,
        context: Mapping[str, Any],
        jinja_env: Environment | None = None,
        seen_oids: set[int] | None = None,
    ) -> Any:
        """Render any value. A template gives text, unless `jinja_env` is a native environment."""
        from dag_parser.sdk.templates.rendering import render_value

        suffixes = fields.suffixes_of(self, "")
        return render_value(content, context, suffixes, "the template", self, jinja_env, seen_oids)

    def _do_render_template_fields(
        self,
        parent: Any,
        template_fields: Iterable[str],
        context: Mapping[str, Any],
        jinja_env: Environment | None,
        seen_oids: set[int],
    ) -> None:
        from dag_parser.sdk.templates.rendering import render_fields

        render_fields(self, parent, template_fields, context, jinja_env, seen_oids)

    def _render_nested_template_fields(
        self,
        value: Any,
        context: Mapping[str, Any],
        jinja_env: Environment | None,
        seen_oids: set[int],
    ) -> None:
        if (names := fields.nested_fields(value)) and id(value) not in seen_oids:
            seen_oids.add(id(value))
            self._do_render_template_fields(value, names, context, jinja_env, seen_oids)

    def _overrides_(self, *methods: str) -> bool:
        return any(getattr(type(self), name) is not getattr(Templater, name) for name in methods)
