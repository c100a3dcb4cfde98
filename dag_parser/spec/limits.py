"""Sizes past which input is refused. docs/limits.md lists them for users."""

MAX_ID_LENGTH = 250
MAX_URI_BYTES = 2_000
MAX_TASKS_PER_DAG = 50_000
MAX_EDGES_PER_DAG = 1_000_000
MAX_XCOM_BYTES = 16 * 2**20
MAX_CONF_BYTES = 2**20
MAX_EXTRA_BYTES = 2**20
MAX_JSON_DEPTH = 100
MAX_CODE_FILE_BYTES = 16 * 2**20
MAX_VALUE_BYTES = 2**20  # a variable, or one field of a connection
MAX_EXPORT_BYTES = 64 * 2**20  # a file of variables, connections or pools
MAX_POOL_SLOTS = 1_000_000
