"""Adding and replacing variables, connections and pools through the API."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from scheduler.actions.access import stored_edits
from scheduler.actions.stored_values import Described
from scheduler.errors import Conflict
from scheduler.store.tasks import pools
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
        call("POST", "/variables", {"key": "banner", "value": "Hello"}, 201)
        seen = stored_edits.revision_of(site.installation, "variable", "banner")
        call("PUT", "/variables/banner", {"value": "*** Hello ***", "revision": seen})

        shown = call("PUT", "/connections/db", {"uri": "postgres://u:hunter2@old?token=abcd"})
        kept = {name: shown[name] for name in ("conn_type", "login", "password", "extra")}
        call("PUT", "/connections/db", kept | {"host": "new"})
        uri = call("GET", "/connections/db", reveal=True)["uri"]
        assert uri == "postgres://u:hunter2@new/?token=abcd"

        entries = call("GET", "/audit", all=True, subject="db")["items"]
        assert [(each["by"], each["action"], each["detail"]) for each in entries] == [
            ("key:admin", "set connection", None)
        ] * 2


@pytest.mark.parametrize("is_stored", [False, True])
def test_an_edit_is_refused_if_another_commits_while_it_is_under_way(rig, is_stored):
    installation = rig.installation
    if is_stored:
        stored_edits.set_pool(installation, "db", Described(1), None)
    seen = stored_edits.revision_of(installation, "pool", "db")
    with ThreadPoolExecutor() as threads, rig.database.write() as conn:
        pools.put(conn, "db", 2)
        edit = threads.submit(stored_edits.set_pool, installation, "db", Described(3), seen)
        assert not wait([edit], timeout=0.2).done
    assert isinstance(edit.exception(), Conflict)
