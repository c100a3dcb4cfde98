"""Has dagbeat's processes record each task's rendered fields, which dagbeat does not store."""

import os

from values import record_fields

from dag_parser.dynamic import current
from dag_parser.dynamic.shaping.fields import field_names
from dag_parser.running import templates

_render_fields, _file = templates.render_fields, os.environ["CONFORMANCE_FIELDS"]


def render_and_record(names):
    _render_fields(names)
    task = current.context.task
    record_fields(_file, task, field_names(task), current.context["ti"])


templates.render_fields = render_and_record
