"""Turns the names in a reason of `why` into links to their pages."""

import re
from collections.abc import Callable, Collection, Mapping

from markupsafe import Markup
from sqlalchemy import Connection, select

from scheduler.store.db import schema as s
from scheduler.store.db.batches import among
from scheduler.web.pages.rendering import link

_WORD = re.compile(r"`[^`]*`|[^\s(]*[^\s(),.:;]")  # a command is passed over as one word
# A name that could also be an ordinary word counts only after one of these.
_BEFORE_A_NAME = re.compile(
    r"(^|[,&|(]|\. |\b(?i:of|from|for|on|in|by|has|gets|no|follows|until|task|pool))\s*$"
)
_ARTICLES = ("a", "an", "the", "its", "no")
_MOST_WORDS = 200  # of one message, that are looked up


def marked_up(message: str, pages: Mapping[str, str]) -> Markup:
    """Return a message with its commands as code, and each name in `pages` as a link."""
    parts, done = [], 0
    for word in _WORD.finditer(message):
        text = word[0]
        if len(text) > 1 and text[0] == text[-1] == "`":
            shown = Markup("<code>{}</code>").format(text[1:-1])
        elif text in pages and _is_a_name(word):
            shown = Markup('<a href="{}">{}</a>').format(pages[text], text)
        else:
            continue
        parts += [message[done : word.start()], shown]
        done = word.end()
    return Markup().join([*parts, message[done:]])


def _is_a_name(word: re.Match[str]) -> bool:
    before, after = word.string[max(0, word.start() - 12) : word.start()], word.string[word.end() :]
    if word[0] in _ARTICLES and re.match(r" (?!from )\w", after):
        return False
    return not word[0].isalpha() or bool(_BEFORE_A_NAME.search(before))


def pages_named(
    conn: Connection,
    message: str,
    dag_id: str,
    run_id: str | None,
    is_dataset: Callable[[str], object],
) -> dict[str, str]:
    """Return the URL of each DAG, run, task, trigger, pool and dataset that a message may name.

    The message is about the DAG `dag_id`, and about the run `run_id` unless it names another.
    """
    words = [word for word in _WORD.findall(message)[:_MOST_WORDS] if word.isprintable()]
    dag_ids = conn.scalars(select(s.dags.c.dag_id).where(among(conn, s.dags.c.dag_id, words))).all()
    pages = {uri: link("/dataset", uri=uri) for uri in words if is_dataset(uri)}
    pages |= {name: link("/dag", dag=name) for name in dag_ids}
    pools = re.findall(r"\b[Pp]ool (\S*[^\s,.:;])", message)
    pages |= {name: link("/pool", pool=name.strip("'")) for name in pools}
    triggers = select(*s.triggers.c["id", "dag_id"]).where(among(conn, s.triggers.c.id, words))
    for id_, fired in conn.execute(triggers):
        pages[id_] = link("/dag/triggers", dag=fired, trigger=id_)
    return _runs_and_tasks(conn, words, dag_id, dag_ids, run_id) | pages


def _runs_and_tasks(
    conn: Connection, words: list[str], dag_id: str, named: Collection[str], run_id: str | None
) -> dict[str, str]:
    run = s.runs.c
    query = select(run.id, run.dag_id, run.run_id).where(
        among(conn, run.dag_id, {dag_id, *named}), among(conn, run.run_id, {*words, run_id or ""})
    )
    # Runs of several DAGs may share an id. The last is that of the DAG which the reason is about.
    runs = sorted(conn.execute(query), key=lambda row: (row.run_id in words, row.dag_id == dag_id))
    pages = {}
    for id_, owner, name in runs[-1:]:
        task_ids = select(s.tasks.c.task_id).distinct().where(s.tasks.c.run == id_)
        for task_id in conn.scalars(task_ids.where(among(conn, s.tasks.c.task_id, words))):
            pages[task_id] = link("/task", dag=owner, run=name, task=task_id)
    return pages | {name: link("/run", dag=owner, run=name) for _, owner, name in runs}
