"""Finds what to install for a DAG file, and whether that is all that keeps it from loading."""

from dag_parser.airflow_compat import dag_files
from dag_parser.parsing.records import MissingPackages


def missing_for(path: str, source: bytes, failure: BaseException | None) -> MissingPackages | None:
    """Return the packages that a file lacks. `failure` is what it raised, or caught and logged."""
    cause = _import_error_behind(failure)
    names = dag_files.missing_distributions(path, source, cause or failure)
    if not (names or cause):
        return None
    from dag_parser.airflow_compat.unsupported.report import MissingProviders, unknown_modules

    unknown = unknown_modules(path, source) if failure else []
    is_all = isinstance(failure, MissingProviders) or (cause is not None and cause is failure)
    if is_all and cause:
        is_all = cause.name in unknown or _is_supplied(path, source, cause, names)
    return MissingPackages(tuple(names), is_all, tuple(unknown)) if names or unknown else None


def _import_error_behind(failure: BaseException | None) -> ImportError | None:
    """Return the `ImportError` that caused a failure, which a library may have wrapped."""
    seen = set()
    while failure and not isinstance(failure, ImportError) and id(failure) not in seen:
        seen.add(id(failure))
        failure = failure.__cause__
    return failure if isinstance(failure, ImportError) else None


def _is_supplied(path: str, source: bytes, error: ImportError, names: list[str]) -> bool:
    """Return whether one of these distributions has what the import looked for."""
    from dag_parser.airflow_compat.import_scanner import scan_modules
    from dag_parser.airflow_compat.unsupported.distributions import distribution_for

    if dag_files.missing_distributions(path, b"", error):
        return True
    # `from google.cloud import storage` fails at `google`, which names no distribution.
    return any(
        f"{use.name}.".startswith(f"{error.name}.") and distribution_for(use.name) in names
        for module in scan_modules(path, source)
        for use in module.uses
    )
