"""Sizes past which input is refused. docs/reference/limits.md lists them for users."""

from datetime import date

MAX_ID_LENGTH = 250
MAX_URI_BYTES = 2_000
MAX_TASKS_PER_DAG = 50_000
MAX_EDGES_PER_DAG = 1_000_000
MAX_XCOM_BYTES = 16 * 2**20
# What one attempt may push and emit. Under `multiple_outputs` a value is pushed twice.
MAX_XCOM_BYTES_PER_ATTEMPT = 2 * MAX_XCOM_BYTES
MAX_XCOMS_PER_ATTEMPT = 100_000
MAX_EVENTS_PER_ATTEMPT = 100_000
MAX_EVENT_BYTES_PER_ATTEMPT = 16 * 2**20
MAX_RESULT_BYTES = 100 * 2**20  # all that it reports: those, its instances' arguments, its error
MAX_TASK_REQUEST_BYTES = 16 * 2**20
MAX_STORED_ELEMENT_BYTES = 2**20  # a larger element of a list to map over is stored as a digest
MAX_CONF_BYTES = 2**20
MAX_EXTRA_BYTES = 2**20
MAX_JSON_DEPTH = 100
MAX_CODE_FILE_BYTES = 16 * 2**20
MAX_CODE_BYTES = 96 * 2**20  # one DAG's file, its own modules and its pinned files: one message
MAX_PINNED_BYTES = 32 * 2**20  # the configuration files that one DAG file reads
MAX_VALUE_BYTES = 2**20  # a variable, or one field of a connection
MAX_EXPORT_BYTES = 64 * 2**20  # a file of variables, connections or pools
MAX_POOL_SLOTS = 1_000_000
MAX_TRIGGERS_PER_DAG = 100
MAX_PAYLOAD_BYTES = 2**20  # a webhook's body, a watched file's content, an upstream run's outputs
MAX_WATCHED_FILES = 100_000
# What is kept for the pages, in characters. Past these it is cut short, and nothing is refused.
MAX_FIELD_LENGTH, MAX_FIELDS_LENGTH = 10_000, 30_000  # one rendered field; all of one attempt
MAX_LINKS, MAX_LINK_LENGTH = 20, 4_000
MAX_DOC_LENGTH, MAX_DOCS_LENGTH = 20_000, 1_000_000  # one `doc_md`; all of one DAG
# More than these spill into the next run.
MAX_EVENTS_PER_RUN = 256
MAX_EVENT_BYTES_PER_RUN = 8 * 2**20

# A schedule's dates stay this far inside what a datetime holds, so that no period steps outside.
# The first is a Monday, as `datetime.min` is, so a period of weeks from there keeps its day.
FIRST_DAY, LAST_DAY = date(1601, 1, 1), date(9000, 1, 1)
MAX_PERIOD_DAYS = 100_000
MAX_RUN_OFFSET = 400  # ticks between a run and its partition
MAX_RANGE_DAYS = 7_500  # of a repair, or of an emitted interval: about 20 years
