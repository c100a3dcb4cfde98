"""The page of the audit log, which may be very long and so is searched a stretch at a time."""

from bisect import bisect_right
from datetime import UTC, datetime

from fastapi import APIRouter, Response
from sqlalchemy import Connection, func, select

from dag_parser.spec.errors import DefinitionError
from scheduler.actions import user_input
from scheduler.errors import UserError
from scheduler.store.db.schema import audit
from scheduler.web.api.dependencies import ADMIN
from scheduler.web.api.fields import Text
from scheduler.web.errors import message_of
from scheduler.web.pages.views.visit import Number, VisitDep

router = APIRouter()

ENTRIES, CHOICES = 50, 200  # how many of each a page shows
SEARCHED = 20_000  # how many entries one page looks through


@router.get("/audit", dependencies=ADMIN)
def entries(
    visit: VisitDep,
    q: Text = "",
    action: Text = "",
    by: Text = "",
    until: Text = "",
    through: Number = None,
) -> Response:
    """Show the newest entries that pass the filters, up to a time and to the id `through`."""
    entry, end, problem = audit.c, None, None
    try:
        end = user_input.instant(until, "Until", UTC, end_of_day=True) if until.strip() else None
    except (UserError, DefinitionError) as error:
        problem = message_of(error)
    with visit.database.read() as conn:
        last = conn.scalar(select(func.max(entry.id))) or 0
        last = min(last, last if through is None else through)
        last = _last_id_by(conn, end, last) if end else last
        within = entry.id <= last, entry.id > last - SEARCHED
        query = select(audit).where(*within).order_by(entry.id.desc())
        chosen = {"action": action, "by": by}
        query = query.filter_by(**{name: value for name, value in chosen.items() if value})
        text = entry.subject + " " + func.coalesce(entry.detail, "")
        query = query.where(*(text.icontains(word, autoescape=True) for word in q.split()[:20]))
        rows = [] if problem else conn.execute(query.limit(ENTRIES + 1)).all()
        pairs = conn.execute(select(entry.action, entry.by).where(*within).distinct()).all()
    return visit.show(
        "manage/audit",
        entries=rows[:ENTRIES],
        older=rows[ENTRIES].id if rows[ENTRIES:] else max(0, last - SEARCHED),
        searched=SEARCHED,
        problem=problem,
        actions=sorted({action, *(pair.action for pair in pairs)} - {""}),
        people=sorted({by, *sorted({pair.by for pair in pairs})[:CHOICES]} - {""}),
    )


def _last_id_by(conn: Connection, end: datetime, last: int) -> int:
    """Find the newest entry made by a time, by halving: ids rise with time, which has no index."""

    def made_at(id_: int) -> datetime:
        query = select(audit.c.at).where(audit.c.id >= id_).order_by(audit.c.id).limit(1)
        at: datetime = conn.execute(query).scalar_one()
        return at

    return bisect_right(range(1, last + 1), end, key=made_at)
