"""Where a file written for Airflow means something else than one written for dagbeat.

Every such difference is a row here, and a DAG's spec names its column.
"""

from typing import Literal

from msgspec import Struct

DialectName = Literal["dagbeat", "airflow2", "airflow3"]


class Dialect(Struct, frozen=True, kw_only=True):
    # What `all_done_setup_success` gives when no setup succeeded and some failed.
    after_failed_setup: Literal["skipped", "upstream_failed"] = "skipped"
    # What a task's `sla` counts from. Only clock runs have one that counts from the interval.
    sla_from: Literal["run_start", "interval_end"] = "run_start"


DIALECTS: dict[DialectName, Dialect] = {
    "dagbeat": Dialect(),
    "airflow2": Dialect(after_failed_setup="upstream_failed", sla_from="interval_end"),
    "airflow3": Dialect(after_failed_setup="upstream_failed", sla_from="interval_end"),
}
