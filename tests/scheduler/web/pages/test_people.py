"""Signing in, sessions and who did what, in a browser."""

import re
from contextlib import ExitStack
from datetime import timedelta

import httpx
import pytest
from playwright.sync_api import expect

from scheduler.actions.access import identity, keys, sessions
from tests.support.commands import Dagbeat
from tests.support.single_sign_on import CLIENT, PASSWORD, SECRET, free_port, provider, tls_proxy

# To the listener, an hour has passed since its parent started it.
SLOW_START = """\
import datetime, sys

if "scheduler.web" in sys.orig_argv:
    from scheduler import clock

    class Later(datetime.datetime):
        def now(zone):
            return datetime.datetime.now(zone) + datetime.timedelta(hours=1)

    clock.datetime = Later
"""


@pytest.fixture
def visitor(browser):
    """A second browser, which is not signed in, and which loads nothing from another host."""
    with browser.new_context(ignore_https_errors=True) as context:
        context.route(re.compile(r"^https?://(?!localhost|127\.0\.0\.1)"), lambda r: r.abort())
        yield context.new_page()


def paste(page, text):
    page.get_by_label("a sign-in link or an API key").fill(text)
    page.get_by_role("button", name="Sign in").click()


def expect_signed_in(page, name, level):
    expect(page.locator("#who > *")).to_have_text([name, level])


def names(rig):
    return sorted(session["name"] for session in sessions.listing(rig.installation))


def test_a_pasted_link_or_key_leads_to_the_page_asked_for_at_its_level(pages, rig, visitor):
    rig.define('with DAG("d"): op()')
    identity.add(rig.installation, "etl", None)
    [admin], asked = names(rig), f"{pages.url}/dag/triggers?dag=d"
    link = sessions.new_link(rig.installation, pages.url, " Ann  Lee", "read")
    visitor.goto(asked)
    paste(visitor, "nonsense")
    expect(visitor.locator("form [role=alert]")).to_contain_text("neither a key nor")
    paste(visitor, f"Sign in at {link} (it works once)")
    expect_signed_in(visitor, "Ann Lee", "read")
    assert visitor.url == asked
    expect(visitor.get_by_role("button", name="Pause")).to_be_disabled()
    assert visitor.goto(f"{pages.url}/sessions").status == 403

    # A second sign-in ends the first, so that Sign out leaves nothing.
    invitation = sessions.new_link(rig.installation, pages.url, "bob", "operate")
    preview = httpx.get(invitation, trust_env=False, timeout=60)  # which does not use it up
    visitor.route(
        invitation, lambda route: route.fulfill(body=preview.text, content_type="text/html")
    )
    visitor.goto(invitation)  # a browser on another machine gets the same page, without TLS
    visitor.get_by_role("button", name="Sign in").click()
    expect_signed_in(visitor, "bob", "operate")
    visitor.get_by_role("button", name="Sign out").click()
    expect(visitor.locator("h1")).to_have_text("Sign in")
    assert names(rig) == [admin]

    key = keys.add(rig.installation, "ci", "operate", ["etl"])["token"]
    assert visitor.goto(f"{pages.url}/sign-in?token={key}").status == 401  # not in an address
    paste(visitor, link)
    expect(visitor.locator("form [role=alert]")).to_contain_text("has been used")
    paste(visitor, f" {key} ")
    expect_signed_in(visitor, "key:ci", "operate")
    assert visitor.request.get(f"{pages.url}/api/v1/me").json()["acts_as"] == ["etl"]
    keys.remove(rig.installation, "ci")
    assert (visitor.goto(asked).status, names(rig)) == (401, [admin])

    # A link that is opened, and not pasted, leads there too.
    visitor.goto(sessions.new_link(rig.installation, pages.url, "cy", "demand"))
    assert visitor.url == asked
    page = pages.open("/sessions")
    expect(page.locator("tr", has_text="this browser")).to_contain_text(admin)
    page.locator("tr", has=page.get_by_text("cy", exact=True)).get_by_role("button").click()
    pages.press("End session")
    expect(page.locator("#sessions tbody tr")).to_have_count(1)
    assert visitor.reload().status == 401
    rig.jump(timedelta(days=30))
    assert page.reload().status == 401


def test_single_sign_on_behind_a_tls_proxy(visitor, tmp_path, database_url):
    base = f"https://127.0.0.1:{(port := free_port())}"
    button = visitor.get_by_role("link", name="Sign in with single sign-on")

    def sign_on(name):
        visitor.context.clear_cookies(name="glewlwyd")
        button.click()
        visitor.locator("#username").fill(name)
        visitor.locator("#password").fill(PASSWORD)
        visitor.locator("#password").press("Enter")
        expect(visitor.get_by_role("checkbox")).not_to_have_count(0)
        for scope in visitor.get_by_role("checkbox", disabled=False).all():
            scope.check()
        visitor.get_by_role("button", name="Grant access").click()
        expect(visitor.get_by_text("Connection to dagbeat")).to_be_visible()
        visitor.get_by_role("button", name="Continue").click()

    def expect_problem(text):
        expect(visitor.locator("#problem")).to_contain_text(text)

    with Dagbeat(tmp_path, database_url) as dagbeat, ExitStack() as provider_is_up:
        issuer = provider_is_up.enter_context(provider(tmp_path, base))
        dagbeat.write({"d.py": "from dag_parser.dynamic import DAG\ndag = DAG('d', schedule=None)"})
        dagbeat.call("ingest")
        dagbeat.environment["DAGBEAT_OIDC_CLIENT_SECRET"] = SECRET
        (tmp_path / "dagbeat.toml").write_text(
            f'base_url = "{base}"\noidc_issuer = "{issuer}"\n'
            f'oidc_client_id = "{CLIENT}"\n[oidc_groups]\ndata = "operate"'
        )
        web = dagbeat.start("web", "--port", "0").says("Sign in at")
        with tls_proxy(tmp_path, port, re.search(r"http://[\d.:]+", web.output.err)[0]):
            visitor.goto(asked := f"{base}/dag?dag=d")
            sign_on("eve")
            expect_problem("knows you as eve@example.com, but none of your groups has access")
            with visitor.expect_request(re.compile(r"/sign-in/callback\?")) as returned:
                sign_on("ann")
            expect_signed_in(visitor, "ann@example.com", "operate")
            [cookie] = visitor.context.cookies(base)
            assert (visitor.url, cookie["secure"], cookie["httpOnly"]) == (asked, True, True)

            visitor.get_by_role("button", name="Pause").click()
            expect(visitor.locator("#why")).to_contain_text("paused by ann@example.com")
            [session] = [s for s in dagbeat.json("sessions", "list") if s["kind"] == "sso"]
            assert dagbeat.json("sessions", "end", " ANN@example.com") == {"ended": [session]}
            visitor.goto(returned.value.url)
            expect_problem("did not begin in this browser")

            provider_is_up.close()
            button.click()
            expect_problem(f"The provider at {issuer} cannot be reached")
            paste(visitor, link := dagbeat.call("web", "--link", "--as", "bob").out)
            expect_signed_in(visitor, "bob", "read")
            assert link.startswith(base) and "cannot be reached" in web.output.err


def test_a_slow_listener_has_the_right_time_and_links_find_its_port(
    visitor, tmp_path, database_url
):
    (tmp_path / "sitecustomize.py").write_text(SLOW_START)
    with Dagbeat(tmp_path, database_url, now="2026-01-03T12:00:00Z") as dagbeat:
        dagbeat.write({"d.py": "from dag_parser.dynamic import DAG\ndag = DAG('d', schedule=None)"})
        dagbeat.call("ingest")
        dagbeat.environment["PYTHONPATH"] = str(tmp_path)
        web = dagbeat.start("web", "--port", "0").says("Sign in at")
        link = dagbeat.call("web", "--link", "--as", "ann").out.strip()
        assert link.startswith(re.search(r"http://[\d.:]+/", web.output.err)[0])
        visitor.goto(link)
        expect_signed_in(visitor, "ann", "read")
        [ann] = (each for each in dagbeat.json("sessions", "list") if each["name"] == "ann")
        assert ann["created_at"].startswith("2026-01-03T13:0")
        web.signal(15).wait()
        assert dagbeat.call("web", "--link").out.startswith("http://127.0.0.1:8787/")


def test_what_a_person_does_is_under_their_name(pages, rig):
    rig.define("""
        with DAG("d", schedule="@daily", start_date="2025-12-01", catchup=False,
                 triggers=[Webhook()]): op()
        with DAG("wanted"): op()
    """)
    rig.finish()
    page, [hook] = pages.page, rig.table("triggers")
    page.goto(sessions.new_link(rig.installation, pages.url, "ann", "operate"))

    def post(path, **body):
        headers = {"x-dagbeat-request": "1"}
        answer = page.request.post(f"{pages.url}/api/v1{path}", data=body, headers=headers)
        rig.jump(timedelta(seconds=1))
        return answer.json()

    def facts(run, dag="d"):
        return pages.open("/run", dag=dag, run=run).locator(".facts")

    run = post("/dags/d/runs")["run_id"]
    post(f"/dags/d/runs/{run}/cancel")
    assert "detail" in post(f"/dags/d/runs/{run}/cancel")  # refused, and so not on record
    post(f"/dags/d/runs/{run}/clear")
    post(f"/dags/d/runs/{run}/mark", state="success", task_ids=["t"])
    expect(facts(run)).to_contain_text("asked for by ann")
    expect(page.locator("#marks tbody td:nth-child(2)")).to_have_text(["ann"] * 3)
    backfill = post("/dags/d/backfills", to="2025-12-02", **{"from": "2025-12-02"})["id"]
    expect(facts("2025-12-02")).to_contain_text("asked for by ann")
    post(f"/backfills/{backfill}/cancel")
    post("/dags/wanted/demand/pulse")
    expect(facts("latest", "wanted")).to_contain_text("after a pulse by ann")

    pages.open("/dag/triggers", dag="d")
    for button in ("Disable", "Enable", "Pause"):
        pages.press(button)
        expect(page.locator("#changes tbody tr").first).to_contain_text(button.lower())
    expect(page.locator("#why")).to_contain_text("was paused by ann")
    rows = page.locator("#changes tbody tr").all_inner_texts()
    assert [row.split("\t")[1:3] for row in reversed(rows)] == [
        [action, "ann"]
        for action in (
            *("trigger", "cancel", "clear", "mark success", "backfill", "cancel backfill"),
            *("disable trigger", "enable trigger", "pause"),
        )
    ]
    assert rows[-1].endswith(run) and rows[1].endswith(hook.id)


def test_a_dataset_is_reached_by_its_masked_uri(pages, rig):
    rig.emit("pg://u:hunter1@db/a", "pg://u:hunter2@db/a", "pg://u:hunter2@db/a")
    page = pages.open("/datasets")
    page.locator("#datasets").get_by_role("link", name="pg://u:hunter1@db/a").click()
    expect(page.locator("h1")).to_contain_text("hunter1")  # an administrator sees it, as in the API
    assert "hunter" not in page.url
    page.goto(sessions.new_link(rig.installation, pages.url, "ann", "read"))
    expect(pages.open("/datasets", q="hunter").locator("main")).to_contain_text(
        "No dataset matches"
    )
    pages.open("/datasets").locator("#graph a").first.click()
    expect(page).to_have_title("pg://u:***@db/a · dagbeat")
    expect(page.locator("#events h2")).to_have_text("1 event")
    page.locator("#alike").get_by_role("link", name="Next").click()
    expect(page.locator("#events h2")).to_have_text("2 events")
    assert "hunter" not in page.content() + page.url
