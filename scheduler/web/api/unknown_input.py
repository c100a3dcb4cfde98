"""Refusing input that a route would ignore, so that a misspelt filter cannot widen a list."""

from fastapi import HTTPException, Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Query
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect

from dag_parser.spec.errors import did_you_mean


async def refuse_unknown_input(request: Request) -> None:
    """Answer 422 to an unknown query parameter, or to a body on a route that takes none."""
    route: APIRoute = request.scope["route"]
    if request.query_params:
        fields = get_flat_params(route.dependant)
        known = sorted({field.alias for field in fields if isinstance(field.field_info, Query)})
        for name in request.query_params:
            if name not in known:
                hint = did_you_mean(name, known) or f" It takes {', '.join(known) or 'none'}."
                raise HTTPException(422, f"This route has no parameter {name[:200]!r}.{hint}")
    try:
        body = b"" if route.body_field else await request.body()
    except ClientDisconnect:
        raise HTTPException(400, "The body was cut off.") from None
    if b"".join(body.split()) not in (b"", b"{}"):
        raise HTTPException(422, "This route takes no body.")
