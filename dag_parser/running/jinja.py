"""Jinja, in its sandbox, with the context's names and strict about all others."""

from collections import ChainMap
from typing import Any

from jinja2 import FunctionLoader, StrictUndefined, TemplateError, TemplateNotFound
from jinja2.exceptions import TemplateSyntaxError, UndefinedError
from jinja2.nativetypes import NativeEnvironment
from jinja2.sandbox import SandboxedEnvironment

from dag_parser.running import macros
from dag_parser.running.context import TaskContext
from dag_parser.running.go_style import as_jinja
from dag_parser.running.template_files import read_template
from dag_parser.spec.errors import DefinitionError, did_you_mean

_FUNCTIONS: dict[str, Any] = {"ds_add": macros.ds_add, "ds_format": macros.ds_format}
_FILTERS = {
    **_FUNCTIONS,
    "ds": macros.ds,
    "ds_nodash": macros.ds_nodash,
    "ts": macros.ts,
    "ts_nodash": macros.ts_nodash,
    "ts_nodash_with_tz": macros.ts_nodash_with_tz,
    "quote": macros.quote,
}


class _TextEnvironment(SandboxedEnvironment):
    def __init__(self) -> None:
        super().__init__(
            undefined=StrictUndefined,
            keep_trailing_newline=True,
            finalize=_defined,
            optimized=False,
        )
        self.globals.update(_FUNCTIONS)
        self.filters.update(_FILTERS)

    def preprocess(self, source: str, name: str | None = None, filename: str | None = None) -> str:
        return as_jinja(source)


class _NativeEnvironment(_TextEnvironment, NativeEnvironment):
    pass


def _defined(value: Any) -> Any:
    """Native rendering would otherwise hand an undefined name to the task as an object."""
    if isinstance(value, StrictUndefined):
        value._fail_with_undefined_error()
    return value


class Jinja:
    def __init__(self, context: TaskContext, native: bool) -> None:
        self._environment = _NativeEnvironment() if native else _TextEnvironment()
        self._environment.filters.update(context.dag.user_defined_filters)
        self._environment.loader = FunctionLoader(lambda name: read_template(context, name))
        self._names = ChainMap(context.dag.user_defined_macros, context, self._environment.globals)

    def render(self, text: str) -> Any:
        try:
            template = self._environment.from_string(text)
            # `Template.render` would copy the context, and so compute every value in it.
            names = template.new_context(self._names, shared=True)  # type: ignore[arg-type]
            return self._environment.concat(template.root_render_func(names))
        except TemplateSyntaxError as error:
            raise DefinitionError(f"line {error.lineno} of the template: {error.message}") from None
        except TemplateNotFound as error:
            raise DefinitionError(f"there is no file {error.name!r} to include.") from None
        except UndefinedError as error:
            name = str(error).removesuffix(" is undefined")
            hint = did_you_mean(name.strip("'"), self._names) if name != str(error) else ""
            raise DefinitionError(f"{error}.{hint}") from None
        except TemplateError as error:
            raise DefinitionError(str(error)) from None


def warm_jinja() -> None:
    """Builds the lexer, which all environments with these settings share."""
    _TextEnvironment().from_string("{{ ds_add .DS 1 | quote }}").render(ds="2000-01-01")
