"""Imports the installed providers' modules under Airflow and under dagbeat.

    python -m tests.conformance.provider_modules AIRFLOW_ENVIRONMENT SCRATCH_FOLDER

A module counts on dagbeat if its installed file was executed, and no file of Airflow's core was.
Airflow's results stay in the scratch folder, so a second comparison runs only dagbeat.
"""

import re
import sys
from pathlib import PurePath

from tests.conformance.causes import print_causes, share
from tests.conformance.isolation import Sandbox, command_line
from tests.conformance.providers import MOST_USED, installed, print_table

MAIN_KINDS = {"operators", "hooks", "sensors", "transfers"}
KINDS = MAIN_KINDS | {"triggers", "notifications", "decorators", "secrets"}


def modules_of(distribution):
    """{module: its file}. A package counts only if it has code, as `decorators/__init__.py` may."""
    return {
        ".".join(file.with_suffix("").parts).removesuffix(".__init__"): str(file)
        for file in sorted(distribution.files)
        if file.suffix == ".py"
        and KINDS & set(file.with_suffix("").parts)
        and (file.stem != "__init__" or re.search(r"^(class|def) ", file.read_text(), re.M))
    }


def is_main(file):
    return bool(MAIN_KINDS & set(PurePath(file).with_suffix("").parts))


def batches(providers, names, alone=False):
    found = [{n: modules[n] for n in modules if n in names} for modules in providers.values()]
    if alone:
        return [{name: file} for batch in found for name, file in batch.items()]
    return [batch for batch in found if batch]


def main(options):
    sandbox = Sandbox(options.environment, options.scratch)
    providers = {name: modules_of(found) for name, found in installed(options.environment).items()}
    files = {name: file for modules in providers.values() for name, file in modules.items()}
    theirs = sandbox.results("airflow")
    if missing := files.keys() - theirs.keys():
        orders = {"on_dagbeat": False, "libraries": [], "batches": batches(providers, missing)}
        theirs = sandbox.run("airflow", "import_modules.py", orders)
    chosen = [name for name in files if re.search(options.only, name)]
    judged = [name for name in chosen if not theirs[name]["error"]]
    print(f"Airflow imports {share(len(judged), len(chosen))} modules.")
    if options.all or options.airflow_only:
        print_causes("Failures on Airflow", failures(theirs, chosen), options.all)
    if options.airflow_only:
        return False

    ours = sandbox.results("dagbeat")
    tried = [n for n in judged if not options.failing or n not in ours or ours[n]["error"]]
    orders = {
        "on_dagbeat": True,
        "libraries": [] if options.cold else [m for n in tried for m in theirs[n]["libraries"]],
        "batches": batches(providers, set(tried), options.cold),
    }
    ours = sandbox.run("dagbeat", "import_modules.py", orders, [sandbox.sdk_of(options.checkout)])
    failed = failures(ours, judged)
    print_causes("Failures on dagbeat", failed, options.all)
    print_table({p: modules.keys() & judged for p, modules in providers.items()}, failed, "modules")
    headline = {n for p in MOST_USED for n in providers.get(p, ()) if is_main(files[n])} & {*judged}
    print(
        "Their operators, hooks, sensors and transfers alone: "
        f"{share(len(headline - failed.keys()), len(headline))}. "
        f"{len(tried)} modules were tried now."
    )
    return bool(failed)


def failures(results, names):
    return {n: (results[n]["error"], results[n]["place"]) for n in names if results[n]["error"]}


if __name__ == "__main__":
    sys.exit(main(command_line(__doc__).parse_args()))
