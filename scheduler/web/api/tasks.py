"""Routes for one task of a run."""

from fastapi import APIRouter

from scheduler.actions import attempt_details
from scheduler.web.api.dependencies import READ, InstallationDep, or_not_found
from scheduler.web.api.fields import Count, MapIndex, PathSegment
from scheduler.web.api.runs import Run

router = APIRouter(tags=["runs"])


@router.get("/dags/{dag_id}/runs/{run_id}/tasks/{task_id}/details", dependencies=READ)
def show_details(
    installation: InstallationDep,
    run: Run,
    task_id: PathSegment,
    map_index: MapIndex = -1,
    try_number: Count | None = None,
) -> attempt_details.AttemptDetails:
    """Show the rendered fields and the operator links of a task's try, by default its last."""
    with or_not_found():
        return attempt_details.of_task(installation, run, task_id, map_index, try_number)
