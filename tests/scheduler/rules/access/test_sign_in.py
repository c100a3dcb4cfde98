"""Names, pasted links, the page after sign-in, and what a provider's claims give a person."""

import pytest

from scheduler.errors import UserError
from scheduler.rules.access import single_sign_on as sso
from scheduler.rules.access.callers import Caller
from scheduler.rules.access.sign_in import own_page, person_name, token_in


def test_a_name_is_tidied_and_is_never_a_principal_or_a_key():
    assert person_name("  Ann \t Lée ") == "Ann Lée"
    assert Caller("etl", "operate").identity == "person:etl"
    assert Caller("key:ci", "operate").identity == "key:ci"
    for typed in ("", "  ", "key:ci", "user:root", "a" * 101, "a\x00", "a\u202eb"):
        with pytest.raises(UserError, match="1 to 100 printable characters with no colon"):
            person_name(typed)


@pytest.mark.parametrize(
    ("pasted", "token"),
    [
        (" a-B_c\n", "a-B_c"),
        ('"a-B_c"', "a-B_c"),
        ("<https://d.example/sign-in?token=a-B_c>.", "a-B_c"),
        ("Sign in at http://127.0.0.1:8787/sign-in?token=a-B_c (it works once)", "a-B_c"),
        ("Authorization: Bearer dbk_a-B", "dbk_a-B"),
    ],
)
def test_a_token_is_found_in_what_was_pasted(pasted, token):
    assert token_in(pasted) == token


def test_only_a_page_of_ours_follows_sign_in():
    for page in ("/", "/?q=a", "/run?dag=a%2Fb&run=manual__2026-01-01T00:00:00%2B00:00"):
        assert own_page(page) == page
    assert own_page("/dag?dag={é}") == "/dag?dag=%7B%C3%A9%7D"
    elsewhere = "https://a.example", "//a.example", "/\\a.example", "/\t/a.example", "javascript:1"
    for page in (*elsewhere, "", "/.//a.example", "/sign-in/sso", "/dag?dag=" + "a" * 2000):
        assert own_page(page) == "/"


def test_the_issuer_is_https_or_on_this_machine():
    assert sso.issuer_url(f" https://id.example/a{sso.DISCOVERY_PATH}") == "https://id.example/a"
    assert sso.issuer_url("http://localhost:5556/") == "http://localhost:5556"
    for typed in ("id.example", "http://id.example", "https://[", "https://a:b@id.example"):
        with pytest.raises(UserError, match="https://"):
            sso.issuer_url(typed)


def test_groups_are_read_as_pairs_or_as_a_table():
    assert sso.levels_by_group(" Data Eng = Operate,all=read,") == {
        "Data Eng": "operate",
        "all": "read",
    }
    assert sso.levels_by_group('{"cn=a,ou=admin": "read"}') == {"cn=a,ou=admin": "read"}
    assert (
        sso.by_group("a=x,a=y", "s") == sso.by_group('{"a": ["x", "y"]}', "s") == {"a": ["x", "y"]}
    )
    for typed in ("data", "=read", "cn=a,ou=b=read", "{", '{"a": 1}'):
        with pytest.raises(UserError, match="GROUP=VALUE"):
            sso.levels_by_group(typed)
    for typed in ("data=owner", "data=read,data=admin"):
        with pytest.raises(UserError, match="one of read, demand, operate, admin"):
            sso.levels_by_group(typed)


LEVELS = {"all": "read", "data": "operate", "ops": "admin"}


@pytest.mark.parametrize(
    ("claims", "settings", "expected"),
    [
        ({"groups": ["x", "data", "all"], "email": "a@x"}, {}, ("a@x", "operate", ("etl",))),
        ({"groups": ["ops", "data"]}, {}, ("id_7", "admin", ())),
        ({"groups": "all", "email": "a@x", "email_verified": False}, {}, ("id_7", "read", ())),
        ({"groups": ["all"], "upn": "key:ci"}, {"name_claim": "upn"}, ("key_ci", "read", ())),
        ({"realm": {"roles": ["all"]}}, {"groups_claim": "realm.roles"}, ("id_7", "read", ())),
        ({"https://x.y/g": ["all"]}, {"groups_claim": "https://x.y/g"}, ("id_7", "read", ())),
        ({"groups": ["OPS", "admin"]}, {}, "none of your groups has access"),
        ({"groups": []}, {}, "none of your groups has access"),
        ({"roles": ["ops"]}, {}, "sent no `groups` claim"),
    ],
)
def test_claims_give_the_highest_level_of_a_persons_groups_or_none(claims, settings, expected):
    chosen = sso.SingleSignOn("https://id", "c", None, LEVELS, {"data": ["etl"]}, **settings)
    if isinstance(expected, str):
        with pytest.raises(UserError, match=expected):
            sso.caller_for({"sub": "id:7"} | claims, chosen)
    else:
        assert sso.caller_for({"sub": "id:7"} | claims, chosen) == expected
