"""Edits of values that were shown masked."""

import pytest

from scheduler.rules.access.masked_edits import has_stray_mask, with_secrets

A, B = {"user": "a", "password": "1"}, {"user": "b", "password": "2"}
HIDDEN = {"password": "***"}


@pytest.mark.parametrize(
    ("name", "stored", "edited", "restored"),
    [
        ("api_token", "t0p", "***", "t0p"),
        ("api_token", "t0p", "new", "new"),
        ("plain", "a\r\nb", "a\nb", "a\r\nb"),
        ("plain", "a *** b", "a *** c", "a *** c"),
        ("url", "pg://u:pw@old/db", "pg://u:***@new/db", "pg://u:pw@new/db"),
        ("x", '{"n":1,"token":"t"}', '{"n": 1, "token": "***"}', '{"n":1,"token":"t"}'),
        ("x", '{"n":1,"token":7}', '{"n": true, "token": "***"}', '{"n": true, "token": 7}'),
        ("x", {"auth": {"a": "1", "b": "2"}}, {"auth": {"b": "***"}}, {"auth": {"b": "2"}}),
        ("x", [A, B], [B | HIDDEN, A | HIDDEN], [B, A]),
        ("x", [A, B], [B | HIDDEN], [B]),
        ("x", [A, B], [A | HIDDEN, {"user": "c"} | HIDDEN], [A, B | {"user": "c"}]),
    ],
)
def test_a_mask_left_in_place_keeps_its_secret(name, stored, edited, restored):
    assert with_secrets(edited, stored, name) == restored
    assert not has_stray_mask(restored, stored)


@pytest.mark.parametrize(
    ("name", "stored", "edited"),
    [
        ("password", "old", "***new"),
        ("password", None, "***"),
        ("x", '{"token": "t"}', '{"api_token": "***"}'),
        ("x", '{"token": "t"}', '{"token": "***"'),
        ("x", {"tokens": ["a", "b"]}, {"tokens": ["***"]}),
        ("x", "pg://u:1@a pg://u:2@b", "pg://u:***@b"),
    ],
)
def test_a_mask_that_fits_no_one_secret_is_found(name, stored, edited):
    assert has_stray_mask(with_secrets(edited, stored, name), stored)
