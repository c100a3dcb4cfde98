"""A disk for the logs that can be filled."""

import errno
import os
import subprocess
from contextlib import contextmanager

NO_MOUNT = (
    "NO DISK WAS FILLED: a tmpfs cannot be mounted here (it takes root on Linux). "
    "Instead, the log folder was replaced by a link to a file, so that no log could be opened."
)


@contextmanager
def small_disk(folder, size="1m"):
    """Yields whether the new folder is a small file system of its own."""
    folder.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", folder]
    mounted = subprocess.run(command, capture_output=True).returncode == 0
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(folder):
    assert folder.is_mount()
    ballast = folder / "ballast"
    with ballast.open("wb", buffering=0) as file:
        try:
            while True:
                file.write(bytes(4096))
        except OSError as error:
            assert error.errno == errno.ENOSPC
    yield
    ballast.unlink()


@contextmanager
def blocked(link):
    """Stands in for `filled`. The link changes in one step, since tasks are opening logs."""

    def point_at(target):
        fresh = link.with_name("fresh-link")
        fresh.symlink_to(target)
        fresh.replace(link)

    folder = link.readlink()
    point_at(os.devnull)
    yield
    point_at(folder)
