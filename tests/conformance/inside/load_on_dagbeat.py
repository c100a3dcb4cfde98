"""Loads a folder's DAG files with the parser process that ingest uses.

Like ingest, this runs under dagbeat's own interpreter, and the parser under the measured one.
"""

import os
from pathlib import Path

import msgspec
from forks import read_orders, record
from schedules import condition, cron

from dag_parser.parsing.discovery.candidates import candidates
from dag_parser.parsing.discovery.scanning import scan
from dag_parser.parsing.parse_files import parse


def condition_of(term):
    return term if isinstance(term, str) else condition(term.needs, map(condition_of, term.of))


def schedule_of(head):
    schedule = {"assets": head.datasets and condition_of(head.datasets.condition)}
    if not head.clock:
        return schedule
    timetable = head.clock.timetable
    if timetable.kind == "once" or timetable.label == "@continuous":
        return schedule | {"clock": "@once" if timetable.kind == "once" else "@continuous"}
    schedule["catchup"] = head.clock.catchup == "all"
    if len(timetable.crons) == 1:
        schedule |= {"clock": cron(timetable.crons[0]), "zone": timetable.zone or head.timezone}
    elif timetable.kind == "every":
        schedule["clock"] = f"every {timetable.seconds:g} s"
    else:
        return schedule | {"clock": "a timetable"}
    return schedule | {"dated by": head.clock.date_by}


def describe(dag):
    tasks = msgspec.json.decode(dag.tasks)
    return {
        "tasks": {task["task_id"]: sorted(task.get("upstream", ())) for task in tasks},
        "schedule": schedule_of(dag.head),
    }


def main(orders):
    found = scan(Path(orders["folder"]))
    eligible = candidates(found)
    files = set(orders["files"])
    if orders["others_than"] is not None:
        files |= eligible - set(orders["others_than"])
    os.environ["CONFORMANCE_PRELOAD"] = orders["preload"]
    loaded = sorted(files & eligible)
    records = parse(found, loaded, "", orders["timeout"], python=orders["python"]).records
    for file in sorted(files):
        if (parsed := records.get(file)) is None:
            record(orders, file, dags={}, error=None, place="ingest passes over this file")
            continue
        record(
            orders,
            file,
            dags={dag.head.dag_id: describe(dag) for dag in parsed.dags},
            error=parsed.error and parsed.error.message,
            place=f"line {parsed.error.line}" if parsed.error else "",
            warnings=[warning.message for warning in parsed.warnings],
        )


main(read_orders())
