"""The routes that need no key: a token for a username and password, health, and the version."""

import json
from urllib.parse import parse_qsl

from fastapi import APIRouter, HTTPException, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from dag_parser.airflow_compat.installed import NEWEST
from scheduler.actions import leader
from scheduler.actions.access import keys
from scheduler.web.airflow_api.shapes import reply
from scheduler.web.api.dependencies import InstallationDep
from scheduler.web.errors import DATABASE_AWAY

router, sign_in = APIRouter(), APIRouter(include_in_schema=False)

_MAX_LOGIN_BYTES = 4_096
_HOW = "`username` is the name of a dagbeat key, and `password` is the key."


@sign_in.post("/auth/token")
@sign_in.post("/auth/token/cli")
async def create_token(request: Request, installation: InstallationDep) -> Response:
    """Check a key and its name, sent as JSON or as a form. The token is the key itself."""
    if request.query_params:
        raise HTTPException(422, f"This route has no parameters. In its body, {_HOW}")
    try:
        name, token = _login(await request.body())
    except ClientDisconnect:
        raise HTTPException(400, "The body was cut off.") from None
    caller = await run_in_threadpool(keys.bearer, installation, token) if token.isascii() else None
    if caller is None or caller.name != f"key:{name.lower()}":
        raise HTTPException(401, f"Invalid credentials. {_HOW}")
    return reply({"access_token": token}, 201)


def _login(body: bytes) -> tuple[str, str]:
    if len(body) > _MAX_LOGIN_BYTES:
        raise HTTPException(413, f"The body may have {_MAX_LOGIN_BYTES:,} bytes.")
    try:
        text = body.decode("utf-8-sig").strip()
        fields = json.loads(text) if text.startswith("{") else dict(parse_qsl(text))
    except (ValueError, RecursionError):
        fields = {}
    if fields.keys() != {"username", "password"} or {*map(type, fields.values())} != {str}:
        raise HTTPException(422, f"Send two texts, and nothing else. {_HOW}")
    return fields["username"].strip(), fields["password"].strip()


@router.get("/monitor/health")
def get_health(installation: InstallationDep) -> Response:
    """Say whether the database answers and a scheduler leads. As in Airflow, the status is 200."""
    try:
        is_stalled = leader.describe_stall(installation, of_parent=True)
        has_database, is_led = True, not is_stalled and leader.scheduler_is_running(installation)
    except DATABASE_AWAY:
        has_database = is_led = False
    words = {True: "healthy", False: "unhealthy"}
    beat = installation.clock.now().isoformat() if is_led else None
    # The leader also runs deferral triggers and watches the DAG folder.
    parts = {
        name: {"status": words[is_led], f"latest_{name}_heartbeat": beat}
        for name in ("scheduler", "triggerer", "dag_processor")
    }
    return reply({"metadatabase": {"status": words[has_database]}, **parts})


@router.get("/version")
def get_version() -> Response:
    """Name the release of Airflow whose API this follows."""
    return reply({"version": NEWEST, "git_version": None})
