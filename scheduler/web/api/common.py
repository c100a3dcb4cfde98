"""The names that the routes of triggers import."""

from scheduler.actions.results import Masked
from scheduler.web.api.dependencies import (
    OPERATE,
    READ,
    Dag,
    DagFilter,
    InstallationDep,
    or_not_found,
)
from scheduler.web.api.fields import Duration, LongText, Out, PathSegment, RequestModel, Text
from scheduler.web.api.paging import Page, Paged

__all__ = [
    "OPERATE",
    "READ",
    "Dag",
    "DagFilter",
    "Duration",
    "InstallationDep",
    "LongText",
    "Masked",
    "Out",
    "Page",
    "Paged",
    "PathSegment",
    "RequestModel",
    "Text",
    "or_not_found",
]
