"""Telling a source's own files from all others."""

import os


class Places:
    def __init__(self, folder: str) -> None:
        # `Path(__file__).resolve()` spells the folder without its links.
        self.roots = (os.path.join(folder, ""), os.path.join(os.path.realpath(folder), ""))

    def below(self, path: str) -> str | None:
        """The POSIX path below the folder of a file that lies in it, and is not installed there."""
        path = os.path.normpath(path)
        root = next((root for root in self.roots if path.startswith(root)), None)
        if root is None or "/site-packages/" in path[len(root) - 1 :]:
            return None
        return path.removeprefix(root)
