from itertools import product
from pathlib import Path

from scheduler.executors.log_paths import log_path, run_folder

ROOT = Path("/logs")
AWKWARD = [
    *("", ".", "..", "../..", "/", "/etc", "a/b", "a_b", "a\0b", "a\n", "a", "A", "a,map=1"),
    *("\u00e9", "e\u0301", "\ud800", "\u65e5" * 250, "x" * 250, "x" * 249 + "y", "x" * 100),
]


def test_ordinary_ids_can_be_read():
    assert log_path(ROOT, "sales", "manual_1", "eu.load", -1, 2) == Path(
        "/logs/sales/manual_1/eu.load,try=2.log"
    )
    assert log_path(ROOT, "sales", "manual_1", "load", 0, 1).name == "load,map=0,try=1.log"
    assert run_folder(ROOT, "Sales", "at_2026-01-01T00:00").name.startswith("at_2026-01-01T00_00~")


def test_no_id_escapes_overflows_or_collides():
    keys = list(product(AWKWARD, AWKWARD, ["t"], [-1], [1]))
    keys += product(["d"], ["r"], AWKWARD, [-1, 0, 1, 11], [1, 11])
    paths = [log_path(ROOT, *key) for key in keys]

    assert len({str(path).casefold() for path in paths}) == len(keys)
    for key, path in zip(keys, paths, strict=True):
        parts = path.relative_to(ROOT).parts
        assert len(parts) == 3
        assert path.parent == run_folder(ROOT, *key[:2])
        assert all(part.isascii() and part.isprintable() for part in parts)
        assert all(len(part) <= 255 and not part.startswith(".") for part in parts)


def test_an_id_that_spells_anothers_folder_gets_its_own():
    folder = run_folder(ROOT, "d", "a/b")
    assert run_folder(ROOT, "d", folder.name) != folder
