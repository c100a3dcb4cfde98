"""Loads a folder of DAG files on Airflow and on dagbeat, and compares tasks, edges and schedules.

    python -m tests.conformance.dag_folder AIRFLOW_ENVIRONMENT DAG_FOLDER SCRATCH_FOLDER

Both sides get the same environment variables, which is also how to give them Airflow's variables,
connections, settings, plugins folder and PYTHONPATH. Airflow's results stay in the scratch folder
until those or the installed packages change: delete airflow.jsonl there after editing a DAG file.
"""

import json
import re
import sys

from croniter import croniter

from tests.conformance.causes import print_causes, share
from tests.conformance.isolation import INSIDE, Sandbox, absolute, command_line

SECONDS_FOR_A_FILE = 300


def difference(theirs, ours, schedules):
    """(cause, detail), or None if the file gives the same on both sides."""
    if ours["error"]:
        return ours["error"], ours["place"]
    if theirs["dags"].keys() != ours["dags"].keys():
        return "The DAG ids differ", f"{_apart(theirs['dags'], ours['dags'])} {ours['place']}"
    pairs = [(dag_id, dag, ours["dags"][dag_id]) for dag_id, dag in theirs["dags"].items()]
    for dag_id, their, our in pairs:
        if their["tasks"].keys() != our["tasks"].keys():
            return "The task ids differ", f"{dag_id}: {_apart(their['tasks'], our['tasks'])}"
        if _edges(their) != _edges(our):
            return "The edges differ", f"{dag_id}: {_apart(_edges(their), _edges(our))}"
    for dag_id, their, our in pairs if schedules else ():
        for part in ("clock", "assets", "zone", "catchup", "dated by"):
            a, b = their["schedule"].get(part), our["schedule"].get(part)
            if a != b and not (part == "clock" and _same_cron(a, b)):
                return f"The schedules differ: {part}", f"{dag_id}: {a} on Airflow, {b} on dagbeat"
    return None


def _same_cron(*texts):
    """As `0 3 * * MON` and `0 3 * * 1` are."""
    if not all(text and croniter.is_valid(text) for text in texts):
        return False
    return croniter.expand(texts[0]) == croniter.expand(texts[1])


def _edges(dag):
    return {f"{parent} >> {task}" for task, parents in dag["tasks"].items() for parent in parents}


def _apart(theirs, ours):
    sides = {"Airflow": set(theirs) - set(ours), "dagbeat": set(ours) - set(theirs)}
    return "; ".join(
        f"{len(own)} only on {side}: {', '.join(sorted(own)[:3])}"
        for side, own in sides.items()
        if own
    )


def compare(options, folder, settings, files=None, schedules=True):
    """Returns the files in which Airflow finds DAGs, and the failures among them.

    Without `files`, each side finds the DAG files in its own way.
    """
    settings = {
        "AIRFLOW__CORE__DAGS_FOLDER": str(folder),
        "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": str(SECONDS_FOR_A_FILE),
        **settings,
    }
    sandbox = Sandbox(options.environment, options.scratch, settings)
    common = {"folder": str(folder), "timeout": SECONDS_FOR_A_FILE}
    theirs, complete = sandbox.results("airflow"), options.scratch / "airflow.complete"
    if not (theirs and complete.exists()) or set(files or ()) - theirs.keys():
        complete.unlink(missing_ok=True)
        orders = common | {"files": files, "done": list(theirs)}
        theirs = sandbox.run("airflow", "load_on_airflow.py", orders)
        complete.touch()
    chosen = [file for file in files or theirs if re.search(options.only, file)]
    broken = {file: (theirs[file]["error"], "") for file in chosen if theirs[file]["error"]}
    judged = [file for file in chosen if file not in broken and theirs[file]["dags"]]
    dags = [dag for file in judged for dag in theirs[file]["dags"].values()]
    print(
        f"Airflow loads {len(judged)} files, with {len(dags)} DAGs and "
        f"{sum(len(dag['tasks']) for dag in dags)} tasks. It fails on {len(broken)}, "
        f"and finds no DAG in {len(chosen) - len(judged) - len(broken)}.",
        flush=True,
    )
    if options.all or options.airflow_only:
        print_causes("Failures on Airflow", broken, options.all)
    if options.airflow_only:
        sys.exit()

    def failures(results, names):
        nothing = {"dags": {}}
        found = {n: difference(theirs.get(n, nothing), results[n], schedules) for n in names}
        return {name: failure for name, failure in found.items() if failure}

    def others(results):
        """Files in which Airflow finds neither a DAG nor an error, or which it does not read."""
        known = {*judged, *broken}
        return [file for file in results if file not in known and re.search(options.only, file)]

    ours = sandbox.results("dagbeat")
    tried = [*judged, *others(theirs | ours)]
    if options.failing:
        tried = [file for file in tried if file not in ours or failures(ours, [file])]
    preload = options.scratch / "libraries.txt"
    libraries = [name for file in tried for name in theirs.get(file, {}).get("libraries", ())]
    preload.write_text("" if options.cold else "\n".join(libraries))
    whole = not (files or options.only or (options.failing and ours))
    orders = {"files": tried, "others_than": list(theirs) if whole else None}
    orders |= common | {"preload": str(preload), "python": str(sandbox.python)}
    path = [sandbox.sdk_of(options.checkout), INSIDE / "preload"]
    ours = sandbox.run("dagbeat", "load_on_dagbeat.py", orders, path, sys.executable)
    failed = failures(ours, judged)
    print_causes("Failures on dagbeat", failed, options.all)
    title = "Not counted: errors or DAGs on dagbeat where Airflow has neither"
    print_causes(title, failures(ours, others(ours)), options.all)
    print(f"\n{len(set(tried) & set(judged))} of Airflow's {len(judged)} files were tried now.")
    return judged, failed


def main(options):
    settings = json.loads(options.variables.read_text()) if options.variables else {}
    judged, failed = compare(options, options.dag_folder, settings)
    print(f"The same on dagbeat: {share(len(judged) - len(failed), len(judged))} files.")
    return bool(failed) or not judged


if __name__ == "__main__":
    parser = command_line(__doc__, "dag_folder")
    parser.add_argument("--variables", type=absolute, help="a JSON file of environment variables")
    sys.exit(main(parser.parse_args()))
