"""Renders users' Markdown as HTML that can run nothing and load nothing."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from markupsafe import Markup, escape

from dag_parser.spec.dag import DagSpec
from scheduler.actions.results import masked

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_TOP_HEADING = 3  # the page has the levels above


def is_web_address(url: str) -> bool:
    """Return whether a URL from users' data may be made a link."""
    return url.lower().startswith(("http://", "https://"))


def of_doc(spec: DagSpec, task_id: str = "") -> Markup | None:
    """Return the `doc_md` of a task, or else of its DAG, masked for the caller."""
    text = spec.doc(task_id)
    return rendered(masked(text)) if text else None


@lru_cache(256)
def rendered(text: str) -> Markup:
    """Return the HTML of a text. HTML in it stays text, and an image becomes a link."""
    parser = _parser()
    tokens = parser.parse(text)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + _TOP_HEADING - 1, 6)}"
        elif style := token.attrs.pop("style", None):  # a column's alignment, which the CSP forbids
            token.attrs["class"] = str(style).replace("text-align:", "to-")
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs["rel"] = "noreferrer"
    return Markup(parser.renderer.render(tokens, parser.options, {}))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.validateLink = is_web_address  # type: ignore[method-assign]
    parser.add_render_rule("image", _image_as_link)
    return parser


def _image_as_link(renderer: object, tokens: Any, position: int, *_: object) -> str:
    image = tokens[position]
    address = escape(image.attrs["src"])
    return f'<a href="{address}" rel="noreferrer">{escape(image.content) or address}</a>'
