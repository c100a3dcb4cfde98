"""The providers that are measured."""

from importlib.metadata import distributions

from tests.conformance.causes import share

PREFIX = "apache-airflow-providers-"
# Parts of Airflow itself, or of its web server.
LEFT_OUT = {"standard", "fab", "common-compat"}
# By downloads, among those that Airflow's own project publishes.
MOST_USED = (
    *("common-sql", "http", "databricks", "snowflake", "cncf-kubernetes", "ssh", "imap", "sqlite"),
    *("mysql", "google", "ftp", "smtp", "slack", "common-io", "amazon"),
)


def installed(environment):
    """{short name: distribution}"""
    [packages] = environment.glob("lib/python*/site-packages")
    found = {one.name.replace("_", "-"): one for one in distributions(path=[str(packages)])}
    return {
        name.removeprefix(PREFIX): found[name]
        for name in sorted(found)
        if name.startswith(PREFIX) and name.removeprefix(PREFIX) not in LEFT_OUT
    }


def print_table(judged, failed, things):
    """`judged` is {provider: the names of its things that work on Airflow}."""

    def total(providers):
        names = {name for provider in providers for name in judged.get(provider, ())}
        return share(len(names - failed.keys()), len(names))

    print()
    for provider in filter(judged.get, judged):
        print(f"{'*' if provider in MOST_USED else ' '} {provider:18} {total([provider])}")
    if absent := [provider for provider in MOST_USED if provider not in judged]:
        print(f"Not installed: {', '.join(absent)}.")
    print(f"All providers: {total(judged)} {things}.")
    print(f"The {len(MOST_USED)} most used (*): {total(MOST_USED)} {things}.")
