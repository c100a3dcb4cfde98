"""Decides which of a project's files may be copied into the database, and which stay on disk."""

import os
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE

from dag_parser.project_paths import TEMPLATE_SUFFIXES, is_in_source

LIVE_FILE = ".dagbeatlive"  # lists further files that are never copied, as .gitignore would
# What these libraries read is a credential by any name, and is never pinned.
CREDENTIAL_READERS = (
    *("dotenv", "decouple", "netrc", "google.auth", "google.oauth2", "botocore", "paramiko"),
    "kubernetes.config",
)
# People write these, whereas a JSON, CSV or text file may as well be a day's data.
SETTINGS_SUFFIXES = (".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".sql")
CONFIG_SUFFIXES = (*SETTINGS_SUFFIXES, *TEMPLATE_SUFFIXES, ".json")
TEXT_SUFFIXES = (*CONFIG_SUFFIXES, ".csv", ".tsv", ".txt")
_SPREADSHEETS = (".xlsx", ".xls", ".ods")
_DATABASES = (".db", ".sqlite", ".sqlite3", ".duckdb", ".ddb", ".wal", "-wal", "-shm", "-journal")

# As text, since most processes never need them compiled.
_CREDENTIAL_FOLDER = r"(^|/)(secrets?|credentials?|creds|keys|certs?|private|kube|ssh)/"
_CREDENTIAL_NAME = r"""(?x)
    (^|[^a-z])(secrets?|credentials?|creds|passwords?|passwd|service.?account|keyfile)([^a-z]|$)
    | ^(keys?|tokens?|auth|env|profiles|connections|webserver_config)(\.|$) | kube.?config
    | ^id_(rsa|dsa|ecdsa|ed25519)
    | (api|access|private|ssh|sa|license|fernet).?keys?(\.|$) | [^a-z]token(\.|$)
    | (^|[^a-z])(key|pass|pwd?)(\.txt)?$ | netrc | pgpass | htpasswd
    | ^airflow.*\.cfg$ | ^airflow_settings\.
    | \.(env|pem|key|crt|cer|der|p8|p12|pfx|ppk|jks|keystore|keytab|gpg|asc|tfvars|tfstate)(\.|$)
"""
_KEY_MATERIAL = rb"""(?x)
    private[ ]key(-----|[ ]block) | putty-user-key | "private_key(_id)?"\s*: | client-key-data"?\s*:
"""
# A value that is empty, a placeholder or a reference to the real one is no secret.
_SECRET_VALUE = rb"""(?x)
    ( password|passwd|pwd|passphrase|secret|token | (?<![a-z])(pass|pw)
    | (api|access|secret|private|account|app|auth|encryption|fernet|license|signing)[_-]?key )
    (\\?["']?[ \t]*[:=][ \t]*\\?["']?|>)
    ( (?!(null|none|true|false)\b)[^\s"'\\{$<%!~,\#\[`] | (?<=["'])[!~\#][^\s"'] )
    | ://[^\s:/@]{0,200}:[^\s/@{$<%][^\s/@]{0,200}@
    | authorization["']?[ \t]*[:=][ \t]*["']?(bearer|basic)[ ]\w
    | hooks\.slack\.com/services/\w | [?&]sig=[\w%]{20}
    | \b(gh[opsu]_|github_pat_|glpat-|xox[abp]-|sk_live_|sk-(proj|ant)-)[\w-]{16}
"""
_SECRET_COLUMN = rb"(^|[,;\t_])[ \"]*(password|passwd|secret|token|api_?key)[ \"]*([,;\t\r]|$)"
_HEAD_LINES = 10  # a title may stand above a table's header


def may_be_pinned(path: str) -> bool:
    """Judge a file by its relative path. Outside the source, only configuration may be pinned."""
    lower = path.lower().removeprefix("../")
    # Such a file as .airflowignore tells a DAG factory which files to leave out.
    is_hidden = "/." in f"/{os.path.dirname(lower) if lower.endswith('ignore') else lower}"
    is_in_reach = is_in_source(path) or lower.endswith(CONFIG_SUFFIXES)
    return is_in_reach and not (is_hidden or lower.endswith(_DATABASES))


def has_credential_name(path: str) -> bool:
    """Return whether a path suggests credentials. A name like `password_resets.sql` does not."""
    lower = path.lower()
    return not lower.endswith((".sql", ".hql")) and bool(
        re.search(_CREDENTIAL_FOLDER, lower) or re.search(_CREDENTIAL_NAME, os.path.basename(lower))
    )


def is_binary(path: str, start: bytes) -> bool:
    """Return whether a file is binary, as databases and key stores are. Spreadsheets are exempt."""
    is_wide_text = start.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    allowed_zeros = 1 + len(start) // 100 if path.lower().endswith(TEXT_SUFFIXES) else 0
    is_exempt = is_wide_text or path.lower().endswith(_SPREADSHEETS)
    return start.count(0) > allowed_zeros and not is_exempt


def holds_key(content: bytes) -> bool:
    """Return whether a file seems to contain a private key."""
    return bool(re.search(_KEY_MATERIAL, _plain(content)))


def line_of_secret(path: str, content: bytes) -> int | None:
    """Return the number of the first line that seems to give a password or token its value."""
    text = _plain(content)
    is_table = path.lower().endswith((".csv", ".tsv"))
    for number, line in enumerate(text.split(b"\n", _HEAD_LINES)[:_HEAD_LINES] * is_table, 1):
        if re.search(_SECRET_COLUMN, line):
            return number
    found = re.search(_SECRET_VALUE, text)
    return text.count(b"\n", 0, found.start()) + 1 if found else None


def _plain(content: bytes) -> bytes:
    """Return the content in lower case, without a byte order mark or the zero bytes of UTF-16."""
    return content.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe").lower()
