"""Checks a DAG's templates at ingest, without rendering them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from jinja2 import Environment, StrictUndefined, meta, nodes

from dag_parser.sdk.context import CONTEXT_KEYS
from dag_parser.sdk.definition.collector import warn
from dag_parser.sdk.definition.source_locations import LocatedError
from dag_parser.sdk.templates import fields, macros
from dag_parser.sdk.templates.fields import FieldTemplate
from dag_parser.sdk.templates.jinja import as_definition_errors, environment_of
from dag_parser.sdk.templates.shell_injection import unquoted_source
from dag_parser.sdk.templates.template_files import disk_reader, template_text
from dag_parser.spec.errors import DefinitionError, did_you_mean

if TYPE_CHECKING:
    from dag_parser.sdk.dag.dag import DAG


# A name inside these nodes may be undefined, since it may never be evaluated.
_PERHAPS_SKIPPED = (nodes.If, nodes.CondExpr, nodes.For, nodes.And, nodes.Or, nodes.Macro)
_PERHAPS_UNUSED = (nodes.Assign, nodes.With, nodes.CallBlock, nodes.Test)
_GUARDS = ("default", "d", "defined", "undefined")
_MACROS = nodes.Name("macros", "load")
_RENDERING = {"render_template_fields", "render_template", "get_template_env"}
_SHELL_FIELD = "bash_command"


class _Finding(NamedTuple):
    message: str
    certain: bool


def check_templates(dag: DAG, templates: Iterable[FieldTemplate]) -> None:
    """Raise `LocatedError` for a template that cannot work, and warn of one that may not."""
    read_pinned = disk_reader(dag)
    try:
        environment = environment_of(dag, read_pinned)
    except DefinitionError as error:
        raise LocatedError(str(error), *dag.source_location) from None
    known: dict[tuple[str, bool, frozenset[str]], list[_Finding]] = {}
    for owner, field, text, owner_name, location, names, only_warns in templates:
        where = f"In the {field} of {owner_name}"
        operator = owner if isinstance(owner, type) else type(owner)
        renderers = [
            base.__module__
            for base in operator.__mro__
            if _RENDERING & vars(base).keys() and not base.__module__.startswith("dag_parser.")
        ]
        if any(module.startswith("airflow.providers.") for module in renderers):
            continue  # it has names and filters of its own
        try:
            if text.endswith(fields.suffixes_of(owner, field)):
                text = template_text(dag, text, read_pinned)
        except (DefinitionError, OSError, UnicodeDecodeError) as error:
            warn(f"{where}, {error}", location)  # a task may yet write the file
            continue
        if (key := (text, field == _SHELL_FIELD, names)) not in known:
            known[key] = list(_findings(dag, environment, *key))
        for message, certain in known[key]:
            if certain and not (renderers or only_warns):
                raise LocatedError(f"{where}, {message}", *location)
            warn(f"{where}, {message}", location)


def _findings(
    dag: DAG, environment: Environment, text: str, is_shell: bool, more_names: frozenset[str]
) -> Iterator[_Finding]:
    if not fields.has_markers(text, dag):
        return
    try:
        with as_definition_errors({}):
            tree = environment.parse(text)
            free = meta.find_undeclared_variables(tree)  # which also looks up the filters
    except DefinitionError as error:
        yield _Finding(str(error), certain=True)
        return
    except RecursionError:
        yield _Finding("the template is nested too deeply. Simplify it.", certain=False)
        return
    names = CONTEXT_KEYS | more_names | dag.user_defined_macros.keys()
    if issubclass(environment.undefined, StrictUndefined):
        guarded = {
            node.node.name
            for node in tree.find_all((nodes.Filter, nodes.Test))
            if isinstance(node, nodes.Filter | nodes.Test) and isinstance(node.node, nodes.Name)
            if node.name in _GUARDS
        }
        bound = {node.name for node in tree.find_all(nodes.Name) if node.ctx != "load"}
        needed = set(_always_read(tree)) - bound
        for name in sorted(free - names - guarded, key=lambda name: (name not in needed, name)):
            yield _Finding(
                f"{name!r} is undefined.{did_you_mean(name, names)} Use a name of the context or "
                "of user_defined_macros, or put braces that are meant for another program "
                "between {% raw %} and {% endraw %}.",
                certain=name in needed,
            )
        for node in tree.find_all(nodes.Getattr) if "macros" not in dag.user_defined_macros else ():
            if "macros" in free and node.node == _MACROS and not macros.offers(node.attr):
                message = f"there is no macros.{node.attr}. Give it in user_defined_macros."
                yield _Finding(message, certain=False)
    if is_shell and (source := unquoted_source(tree, dag)):
        yield _Finding(
            f"text from {source} goes into the command unquoted, so whoever supplies it can run "
            "any command. Write {{ ... | quote }}, or pass it through env=.",
            certain=False,
        )


def _always_read(node: nodes.Node) -> Iterator[str]:
    if isinstance(node, nodes.Name):
        yield node.name
    elif isinstance(node, nodes.Call | nodes.Filter):
        is_guard = isinstance(node, nodes.Filter) and node.name in _GUARDS
        yield from _always_read(node.node) if node.node and not is_guard else ()
    elif not isinstance(node, _PERHAPS_SKIPPED + _PERHAPS_UNUSED):
        for child in node.iter_child_nodes():
            yield from _always_read(child)
