"""Requests are stored as JSON, so one that an earlier version wrote must still be read."""

from typing import get_args

import msgspec

from scheduler.rules.requests import AnyRequest

STORED_TAGS = """
    AccessWidened Call Cancel CancelBackfill Clear DeleteDag DeleteEvent DeleteRun Emit HandOver
    Mark PoolsChanged Prune Reload RemoveTrigger Respond Retry Rewind SaveTrigger SetPaused
    SetToken SetWindow SkipThrough StartBackfill StartRun Stir SwitchTrigger Unheard ValuesChanged
    Want
"""


def test_every_stored_tag_is_known():
    tags = {request.__struct_config__.tag for request in get_args(AnyRequest)}
    assert tags >= set(STORED_TAGS.split())


def test_a_request_is_written_as_it_was_read():
    text = b'{"type":"Want","dag_id":"d","verb":"tap","standing":null}'
    assert msgspec.json.encode(msgspec.json.decode(text, type=AnyRequest)) == text
