"""The sections of the top navigation, and the tabs of a section that has several pages."""

from typing import NamedTuple

from scheduler.rules.access.callers import Caller, Level


class Tab(NamedTuple):
    """A page that the navigation leads to, and the level that it needs."""

    name: str
    path: str
    level: Level = "read"
    below: tuple[str, ...] = ()  # the paths of the pages that are reached from it


SECTIONS: dict[str, tuple[Tab, ...]] = {
    "DAGs": (Tab("DAGs", "/"),),  # which also has every page that is not listed here
    "Runs": (Tab("Runs", "/runs"),),
    "Datasets": (Tab("Datasets", "/datasets", below=("/dataset",)),),
    "Upcoming": (Tab("Upcoming", "/upcoming"),),
    "Manage": (
        Tab("Pools", "/pools", below=("/pool",)),
        Tab("Variables", "/variables", below=("/variable",)),
        Tab("Connections", "/connections", below=("/connection",)),
        Tab("Audit", "/audit", "admin"),
        Tab("Sessions", "/sessions", "admin"),
    ),
}


class Link(NamedTuple):
    """A link of the navigation. It is `current` if the page shown is, or is below, its own."""

    name: str
    path: str
    current: bool


class Navigation(NamedTuple):
    """The links to the sections, and to the tabs of the current one if it has several."""

    sections: list[Link]
    tabs: list[Link]


def at(path: str, caller: Caller) -> Navigation:
    """Return the navigation of the page at a path, without what the caller may not open."""
    top = "/" + path.split("/")[1]
    tabs = [tab for section in SECTIONS.values() for tab in section]
    current = next((tab for tab in tabs if top in (tab.path, *tab.below)), tabs[0])
    siblings = next(section for section in SECTIONS.values() if current in section)
    open_tabs = [tab for tab in siblings if caller.reaches(tab.level) and len(siblings) > 1]
    return Navigation(
        [Link(name, section[0].path, current in section) for name, section in SECTIONS.items()],
        [Link(tab.name, tab.path, tab == current) for tab in open_tabs],
    )
