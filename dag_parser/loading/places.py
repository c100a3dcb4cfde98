"""Telling a source's own files from all others."""

import os

_BESIDE = ("plugins", "config", "include")


def beside(folder: str, path: str) -> str | None:
    """A path such as `../plugins/x.py`, for what lies in the folders of Airflow's layout."""
    project = os.path.join(os.path.dirname(folder), "")
    rest = path.removeprefix(project)
    found = rest != path and rest.partition("/")[0] in _BESIDE and "/site-packages/" not in rest
    return f"../{rest}" if found else None


class Places:
    def __init__(self, folder: str) -> None:
        # `Path(__file__).resolve()` spells the folder without its links.
        self.roots = (os.path.join(folder, ""), os.path.join(os.path.realpath(folder), ""))

    def below(self, path: str) -> str | None:
        """The POSIX path below the folder of a file in or `beside` it, unless installed."""
        path = os.path.normpath(path)
        root = next((root for root in self.roots if path.startswith(root)), None)
        if root is None:
            return beside(os.path.dirname(self.roots[0]), path)
        if "/site-packages/" in path[len(root) - 1 :]:
            return None
        return path.removeprefix(root)
