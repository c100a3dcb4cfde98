"""Adding and replacing variables, connections and pools through the API."""

import pytest

from tests.support import api


@pytest.mark.parametrize("engine_name", ["sqlite"])
def test_what_is_sent_back_as_it_was_shown_keeps_its_secrets(tmp_path, database_url):
    with api.site(tmp_path, database_url) as site:
        call = site.key("admin")
        shown = call("POST", "/variables", {"key": "api_token", "value": "hunter2"}, 201)
        call("POST", "/variables", {"key": " api_token", "value": "other"}, 409)
        call("PUT", "/variables/api_token", {"value": shown["value"], "description": "CRM"})
        assert call("GET", "/variables/api_token", reveal=True)["value"] == "hunter2"
        call("DELETE", "/variables/api_token", status=409, revision="old")

        shown = call("PUT", "/connections/db", {"uri": "postgres://u:hunter2@old?token=abcd"})
        kept = {name: shown[name] for name in ("conn_type", "login", "password", "extra")}
        call("PUT", "/connections/db", kept | {"host": "new"})
        uri = call("GET", "/connections/db", reveal=True)["uri"]
        assert uri == "postgres://u:hunter2@new/?token=abcd"

        entries = call("GET", "/audit", all=True, subject="db")["items"]
        assert [(each["by"], each["action"], each["detail"]) for each in entries] == [
            ("key:admin", "set connection", None)
        ] * 2
