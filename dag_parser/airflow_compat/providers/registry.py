"""Reads what installed providers declare through the entry point `apache_airflow_provider`."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from dag_parser import airflow_compat
from dag_parser.airflow_compat import installed
from dag_parser.airflow_compat.shims.utils import import_string
from dag_parser.spec.errors import did_you_mean

# The provider of each `@task.NAME`, for the message when that provider is not installed.
DECORATORS = {
    "docker": "docker",
    "kubernetes": "cncf.kubernetes",
    "kubernetes_cmd": "cncf.kubernetes",
    "pyspark": "apache.spark",
    "sftp_sensor": "sftp",
    "snowpark": "snowflake",
    "sql": "common.sql",
}
_SCHEMES = {"amazon": ("s3", "s3a", "s3n"), "google": ("gs", "gcs")}


class ProviderInfo(NamedTuple):
    """A provider's version, and what its entry point returned."""

    version: str
    data: dict[str, Any]


class DialectInfo(NamedTuple):
    """An SQL dialect that a provider declares."""

    name: str
    dialect_class_name: str
    provider_name: str


class HookInfo(NamedTuple):
    """The hook of a connection type. Its class is imported only when an attribute needs it."""

    hook_class_name: str
    package_name: str
    connection_type: str

    @property
    def connection_id_attribute_name(self) -> str:
        """The name of the hook's argument for its connection id, such as `aws_conn_id`."""
        return str(import_string(self.hook_class_name).conn_name_attr)

    @property
    def hook_name(self) -> str:
        """The hook's name for people, such as "Amazon Web Services"."""
        return str(import_string(self.hook_class_name).hook_name)


@cache
def providers() -> dict[str, ProviderInfo]:
    """Return the providers by distribution. One that fails is left out, so that the others work."""
    from importlib.metadata import entry_points

    airflow_compat.install()
    found = {}
    for point in entry_points(group="apache_airflow_provider"):
        # Cosmos declares only settings, for which it has fallbacks, and is slow to import.
        if point.dist and not point.module.startswith(("airflow.providers.standard.", "cosmos.")):
            try:
                data = point.load()()
                found[data["package-name"]] = ProviderInfo(point.dist.version, data)
            except Exception as error:
                logging.getLogger("dagbeat").warning("Cannot load %s: %r", point.dist.name, error)
    return dict(sorted(found.items()))


def _declared(key: str) -> Iterator[tuple[str, Any]]:
    return ((name, item) for name, info in providers().items() for item in info.data.get(key, ()))


@cache
def declared_settings() -> dict[tuple[str, str], str]:
    """Return the defaults of the providers' own settings, by section and key."""
    return {
        (section, key): str(option["default"])
        for info in providers().values()
        for section, described in info.data.get("config", {}).items()
        for key, option in described.get("options", {}).items()
        if option.get("default") is not None
    }


@cache
def hooks() -> dict[str, HookInfo]:
    """Return the providers' hooks by connection type."""
    return {
        item["connection-type"]: HookInfo(item["hook-class-name"], name, item["connection-type"])
        for name, item in _declared("connection-types")
    }


def task_decorator_named(name: str, built_in: Iterable[str]) -> Callable[..., Any]:
    """Return a provider's `@task.NAME`, or raise an `AttributeError` that says what to install."""
    paths = {item["name"]: item["class-name"] for _, item in _declared("task-decorators")}
    if name in paths:
        decorator: Callable[..., Any] = import_string(paths[name])
        return decorator
    if name in DECORATORS:
        distribution = installed.distribution_of(DECORATORS[name])
        raise AttributeError(f"@task.{name} needs a provider: pip install {distribution}")
    raise AttributeError(
        f"@task.{name} is not supported, and no installed provider offers it."
        + did_you_mean(name, [*built_in, *paths])
    )


def filesystem_factory(scheme: str) -> Callable[..., Any] | None:
    """Return a provider's function that makes a file system from a connection id, or None."""
    for package, name in _declared("filesystems"):
        # These modules import their clouds' clients, which takes seconds.
        is_candidate = scheme in _SCHEMES.get(package.rpartition("-")[2], (scheme,))
        if is_candidate and scheme in (module := import_module(name)).schemes:
            factory: Callable[..., Any] = module.get_fs
            return factory
    return None


class ProvidersManager:
    """The parts of Airflow's registry of providers that providers themselves read."""

    @property
    def providers(self) -> Mapping[str, ProviderInfo]:
        """The installed providers, by the name of their distribution."""
        return providers()

    @property
    def hooks(self) -> Mapping[str, HookInfo]:
        """The providers' hooks, by the type of connection that each serves."""
        return hooks()

    @property
    def dialects(self) -> Mapping[str, DialectInfo]:
        """The SQL dialects that providers declare, by name, such as `postgresql`."""
        return {
            item["dialect-type"]: DialectInfo(item["dialect-type"], item["dialect-class-name"], by)
            for by, item in _declared("dialects")
        }

    @property
    def filesystem_module_names(self) -> list[str]:
        """The dotted paths of the providers' modules that make fsspec file systems."""
        return sorted(module for _, module in _declared("filesystems"))

    @property
    def secrets_backend_class_names(self) -> list[str]:
        """The dotted paths of the secrets back ends that providers offer, in use or not."""
        return sorted(name for _, name in _declared("secrets-backends"))
