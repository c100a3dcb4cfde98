"""Sets up Jinja's sandbox with dagbeat's filters. By default, an undefined name is an error."""

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import jinja2
from jinja2 import FunctionLoader, StrictUndefined, TemplateError, TemplateNotFound
from jinja2.exceptions import TemplateSyntaxError, UndefinedError
from jinja2.nativetypes import NativeEnvironment
from jinja2.sandbox import SandboxedEnvironment

from dag_parser.sdk.templates import macros
from dag_parser.sdk.templates.go_syntax import as_jinja
from dag_parser.sdk.templates.template_files import ReadPinned, read_template
from dag_parser.sdk.templates.var_and_conn import Lookup, NoSuchName
from dag_parser.spec.errors import DefinitionError, did_you_mean

if TYPE_CHECKING:
    from dag_parser.sdk.dag.dag import DAG


def _or_none(to_text: Callable[[Any], str]) -> Callable[[Any], str | None]:
    """Let a filter pass None through, which `prev_start_date_success` is in a first run."""
    return lambda moment: None if moment is None else to_text(moment)


_FUNCTIONS: dict[str, Any] = {
    "ds_add": macros.ds_add,
    "ds_format": macros.ds_format,
    "ts_add": macros.ts_add,
}
_FILTERS = {
    **_FUNCTIONS,
    "ds": _or_none(macros.ds),
    "ds_nodash": _or_none(macros.ds_nodash),
    "ts": _or_none(macros.ts),
    "ts_nodash": _or_none(macros.ts_nodash),
    "ts_nodash_with_tz": _or_none(macros.ts_nodash_with_tz),
    "quote": macros.quote,
}


def _defined(value: Any) -> Any:
    """Refuse an undefined name, which native rendering would hand to the task as an object."""
    if isinstance(value, StrictUndefined):
        value._fail_with_undefined_error()
    return value


_OPTIONS: dict[str, Any] = {
    "undefined": StrictUndefined,
    "finalize": _defined,
    "optimized": False,
    "extensions": ["jinja2.ext.do"],
}


class _TextEnvironment(SandboxedEnvironment):
    def __init__(self, **options: Any) -> None:
        super().__init__(**_OPTIONS | options)
        self.globals.update(_FUNCTIONS)
        self.filters.update(_FILTERS)

    def preprocess(self, source: str, name: str | None = None, filename: str | None = None) -> str:
        usual = (self.variable_start_string, self.comment_start_string) == ("{{", "{#")
        return super().preprocess(as_jinja(source) if usual else source, name, filename)

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, Lookup) and attribute != "get":
            return self.getitem(obj, attribute)
        return super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if not isinstance(obj, Lookup):
            return super().getitem(obj, argument)
        try:
            return obj[argument]
        except NoSuchName as error:  # its message has the remedy, and `| default` must still work
            return self.undefined(hint=str(error))


class _NativeEnvironment(_TextEnvironment, NativeEnvironment):
    pass


def environment_of(dag: "DAG", read_pinned: ReadPinned, native: bool = False) -> jinja2.Environment:
    """Return a Jinja environment with the DAG's options, filters and template files."""
    undefined = dag.template_undefined
    options = {
        "undefined": getattr(jinja2, undefined) if isinstance(undefined, str) else undefined,
        "loader": FunctionLoader(lambda name: read_template(dag, name, read_pinned)),
        "keep_trailing_newline": dag.dialect.keep_trailing_newline,
        **dag.jinja_environment_kwargs,
    }
    try:
        environment = (_NativeEnvironment if native else _TextEnvironment)(**options)
    except (AssertionError, AttributeError, ImportError, TypeError) as error:
        raise DefinitionError(f"jinja_environment_kwargs cannot be used: {error}") from None
    environment.filters.update(dag.user_defined_filters)
    return environment


@contextmanager
def as_definition_errors(names: Mapping[str, Any]) -> Iterator[None]:
    """Turn Jinja's errors into `DefinitionError`s, with suggestions from the defined `names`."""
    try:
        yield
    except TemplateSyntaxError as error:
        raise DefinitionError(f"line {error.lineno} of the template: {error.message}") from None
    except TemplateNotFound as error:
        raise DefinitionError(f"there is no file {error.name!r} to include.") from None
    except UndefinedError as error:
        name = str(error).removesuffix(" is undefined")
        hint = did_you_mean(name.strip("'"), names) if name != str(error) else ""
        if name.startswith("'dict object' has no"):
            hint = did_you_mean(name.rpartition(" ")[2].strip("'"), names.get("params") or ())
            hint += " Give it in the run's conf or in params, or add `| default(...)`."
        raise DefinitionError(f"{str(error).removesuffix('.')}.{hint}") from None
    except TemplateError as error:
        raise DefinitionError(str(error)) from None


def render(environment: jinja2.Environment, text: str, *scopes: Any) -> Any:
    """Render a template, looking each name up in the scopes in order."""
    names = ChainMap(*scopes, environment.globals)
    with as_definition_errors(names):
        template = environment.from_string(text)
        # `Template.render` would copy the context, and so compute every value in it.
        context = template.new_context(names, shared=True)  # type: ignore[arg-type]
        return environment.concat(template.root_render_func(context))


def warm_jinja() -> None:
    """Build the lexer ahead of time. All environments with these settings share it."""
    _TextEnvironment().from_string("{{ ds_add .DS 1 | quote }}").render(ds="2000-01-01")
