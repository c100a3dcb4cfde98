"""The page of a file that fails to load, or that defines a DAG which another file does too."""

from fastapi import APIRouter, HTTPException, Response
from sqlalchemy import select

from scheduler.store.db import schema as s
from scheduler.store.ingest import dags
from scheduler.web.api.fields import Text
from scheduler.web.pages.views.dags.dag import LINES, lines_of
from scheduler.web.pages.views.paging import page_of
from scheduler.web.pages.views.visit import VisitDep

router = APIRouter()

PROBLEMS, DAGS = 10, 10  # how many of each a page shows


@router.get("/file")
def one_file(visit: VisitDep, source: Text, path: Text) -> Response:
    """Show a file's problems, and its text as the last ingest found it, at the first of them."""
    with visit.database.read() as conn:
        every = visit.cache.file_problems(conn)
        own = [each for each in every if each.source == source and path in each.files]
        if not own:
            raise HTTPException(404, f"The last ingest found nothing wrong with {path!r}.")
        blob = dags.load_manifest(conn, dags.current_snapshots(conn)[source]).get(path)
        content = dags.load_blobs(conn, [blob]).get(blob) if blob else None
        query = select(s.dags.c.dag_id).filter_by(source=source, file=path, retired_at=None)
        kept = conn.scalars(query.where(s.dags.c.load_error.is_not(None))).all()
    marked = [each.problem.line for each in own if each.problem.file == path and each.problem.line]
    is_paged = "page" in visit.request.query_params
    number = visit.page() if is_paged or not marked else (marked[0] - 1) // LINES + 1
    return visit.show(
        "file",
        path=path,
        source=source,
        problems=page_of(own, visit.page("problems"), PROBLEMS),
        kept=page_of(sorted(kept), visit.page("dags"), DAGS),
        lines=None if content is None else page_of(lines_of(content), number, LINES),
        marked=marked,
    )
