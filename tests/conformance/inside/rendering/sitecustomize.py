"""Has dagbeat's processes record each task's rendered fields, whole and with nothing masked."""

import os

from values import record_fields

from dag_parser.dynamic import BaseOperator
from dag_parser.sdk.templates.fields import field_names

_render, _file = BaseOperator.render_template_fields, os.environ["CONFORMANCE_FIELDS"]


def render_and_record(task, context, jinja_env=None):
    _render(task, context, jinja_env)
    record_fields(_file, task, field_names(task), context["ti"])


BaseOperator.render_template_fields = render_and_record
