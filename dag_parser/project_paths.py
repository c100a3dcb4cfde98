"""Tells a project's own files from all others, and gives their paths relative to the DAG folder."""

import os

# The folders of Airflow's layout that lie beside the DAG folder.
SIBLING_FOLDERS = ("plugins", "config", "include")

TEMPLATE_SUFFIXES = (
    *(".sql", ".hql", ".sh", ".bash", ".html", ".htm"),
    *(".j2", ".jinja", ".jinja2", ".tpl", ".tmpl", ".template"),
)


def is_in_source(path: str) -> bool:
    """Return whether a path from `in_project` lies in the DAG folder or a sibling folder."""
    top, _, rest = path.partition("/")
    return top != ".." or rest.partition("/")[0] in SIBLING_FOLDERS


class ProjectPaths:
    """Paths in a source (the DAG folder and its siblings) and its project (the folder above)."""

    def __init__(self, folder: str) -> None:
        # `Path(__file__).resolve()` spells the folder without its links.
        self.roots = (os.path.join(folder, ""), os.path.join(os.path.realpath(folder), ""))
        above = os.path.dirname(folder)
        projects = above, os.path.realpath(above), os.path.dirname(self.roots[1][:-1])
        self._projects = tuple(os.path.join(project, "") for project in projects)

    def in_source(self, path: str) -> str | None:
        """Return the relative POSIX path of a file of the source, or None for any other."""
        inside = self.in_project(os.path.normpath(path))
        return inside if inside and is_in_source(inside) else None

    def in_project(self, path: str) -> str | None:
        """Return the relative form of a normalised absolute path, or None outside the project.

        The DAG folder itself is "", and the folder above it is "..". Installed packages give None.
        """
        path = os.path.join(path, "")
        for prefixes, start in ((self.roots, ""), (self._projects, "../")):
            for prefix in prefixes:
                if path.startswith(prefix):
                    rest = path[len(prefix) :]
                    return None if "/site-packages/" in f"/{rest}" else f"{start}{rest}"[:-1]
        return None
