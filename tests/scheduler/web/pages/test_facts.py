"""What the pages say of ticks, triggers, producers and files, and the section Manage."""

import re
from datetime import timedelta

import httpx
from playwright.sync_api import expect

from scheduler.actions import stored_values
from scheduler.actions.access import identity, keys, sessions
from scheduler.actions.ingest.pipeline import ingest
from scheduler.actions.stored_values import Described
from scheduler.actions.triggers import manage, webhooks
from scheduler.web.pages.views.manage import audit
from tests.support.rig import HEADER

FROM_JANUARY = "start_date=datetime(2026, 1, 1), catchup='off'"


def days(pages, dag_id, count):
    """Return what the calendar says of the month's first days."""
    page = pages.open("/dag/calendar", dag=dag_id)
    titles = "(days) => days.map((d) => [...d.querySelectorAll('.state')].map((s) => s.title))"
    return [", ".join(each) for each in page.locator(".month > a").evaluate_all(titles)[:count]]


def test_the_calendar_keeps_what_became_of_each_days_ticks(pages, rig):
    source = f"""
        with DAG("d", schedule="%s", {FROM_JANUARY}): op()
        with DAG("c", triggers=[Cron("0 6 * * *")]): op()
    """
    rig.define(source % "0 22,23 * * *")
    rig.step()
    rig.jump("2026-01-03T12:00")
    assert days(pages, "d", 3) == ["2 overdue", "2 overdue", "2 planned"]
    assert days(pages, "c", 4) == ["1 overdue"] * 3 + ["1 planned"]
    rig.step()
    rig.define(source % "0 6 * * *", timedelta(minutes=1))
    rig.step("2026-01-04T12:00")
    rig.pause()
    rig.step("2026-01-06T12:00")
    expected = ["2 missed", "2 missed", "", "1 missed", "1 skipped", "1 skipped", ""]
    assert days(pages, "d", 7) == expected
    history = pages.open("/dag/triggers", dag="d").locator("#history")
    expect(history).to_contain_text("2026-01-01 22:00:00 through 2026-01-02 23:00:00")

    # A backfill of the tick before the DAG's first ingest makes up for none of those after it.
    rig.define('with DAG("late", schedule="0 6,18 * * *", catchup="off"): op()')
    rig.step("2026-01-06T20:00")
    for tick, left in (("06:00", "1 success, 1 missed"), ("18:00", "2 success")):
        rig.backfill(f"2026-01-06T{tick}", f"2026-01-06T{tick}", "late")
        rig.finish()
        assert days(pages, "late", 6)[-1] == left


def test_times_in_a_repeated_hour_name_their_zone(pages, rig):
    rig.define('with DAG("d", schedule=None, timezone="Europe/Berlin"): op()')
    for time in ("00:30", "01:30", "02:30"):
        rig.jump(f"2026-10-25T{time}")
        rig.trigger()
    pages.page.request.get(sessions.new_link(rig.installation, pages.url))  # months have passed
    times = pages.open("/dag/triggers", dag="d").locator("#history tbody td:first-child")
    shown = {text.removeprefix("2026-10-25 ") for text in times.all_inner_texts()}
    assert shown == {"02:30:00 CEST", "02:30:00 CET", "03:30:00"}


def test_a_webhooks_address_outlasts_its_label_and_its_refusals_are_counted(
    pages, rig, monkeypatch
):
    monkeypatch.setattr(webhooks, "deliver", lambda _, calls: rig.ask_all(calls))
    rig.define('with DAG("d", triggers=[Webhook(label="old")]): op()')
    row = manage.require(rig.installation, manage.listing(rig.installation, "d")[0]["id"])
    headers = {"authorization": f"Bearer {manage.rotate_token(rig.installation, row)['token']}"}
    page = pages.open("/dag/triggers", dag="d")
    path = page.locator("#triggers").get_by_text("POST").inner_text().removeprefix("POST ")

    def call():
        return httpx.post(pages.url + path, headers=headers, trust_env=False).status_code

    rig.define('with DAG("d", triggers=[Webhook(label="new")]): op()')
    assert call() == 202
    page.reload()
    pages.press("Disable")
    expect(page.locator("#triggers")).to_contain_text("off: disabled by")
    assert [call(), call(), call()] == [409] * 3
    rig.jump(timedelta(minutes=1))
    assert call() == 409
    pages.update()
    refused = page.locator("#history tr", has_text="the trigger is off")
    expect(refused.locator("td:nth-child(3)")).to_have_text(
        [re.compile("refused$"), re.compile("refused . 3")]
    )


def test_a_consumer_and_a_dataset_say_why_the_producer_has_not_written(pages, rig):
    consumer = 'with DAG("reader", schedule=[Dataset("orders")]): op()\n'
    producer = 'with DAG("load", triggers=[Cron("0 6 * * *")]): op("put", outlets=["orders"])'
    rig.define(consumer + producer.replace('"orders"', 'Dataset("orders")'))

    def says(text):
        expect(pages.open("/dataset", uri="orders").locator("#why")).to_contain_text(text)
        expect(pages.open("/dag", dag="reader").locator("#why")).to_contain_text(text)

    rig.trigger("load", "2026-06-01")
    rig.finish()
    rig.step("2026-01-01T06:00")
    rig.end("load", state="failed")
    says("of load failed in put.")
    links = pages.page.locator("#why a")
    expect(links).to_contain_text(["reader", "orders", "load", "2026-01-01T06:00", "put"])
    links.get_by_text("put").first.click()
    expect(pages.page).to_have_url(re.compile(r"/task\?dag=load&run=.*&task=put"))
    rig.step("2026-01-02T06:00")
    rig.end("load", state="skipped")
    says("wrote no orders, since task put was skipped.")
    rig.step("2026-01-04T12:00")
    says("from 2026-01-03 06:00:00 UTC through 2026-01-04 06:00:00 UTC, were missed")
    rig.define(consumer)
    says("load left its folder")
    expect(pages.page.locator("#why")).not_to_contain_text("No DAG lists")


def test_upcoming_follows_a_grant_and_a_disabled_trigger(pages, rig):
    identity.add(rig.installation, "etl", None)
    rig.define("""
        with DAG("c", triggers=[Cron("0 6 * * *")]): op()
        with DAG("g", schedule="0 6 * * *", runs_as="etl", catchup=False): op(inlets=[a])
    """)
    rig.step()
    page = pages.open("/upcoming")
    lanes = page.locator("#timeline tbody th")
    expect(lanes).to_have_text(["c"])
    identity.change_grants(rig.installation, "etl", ["dataset:a"], give=True)
    pages.update()
    expect(page.locator("#outdated")).to_be_visible()
    expect(lanes).to_have_count(2)
    row = manage.require(rig.installation, manage.listing(rig.installation, "c")[0]["id"])
    manage.switch(rig.installation, row, on=False)
    pages.update()
    expect(lanes).to_have_text(["g"])
    expect(page.locator("#outdated")).to_be_hidden()


def test_files_that_fail_or_share_an_id_are_shown_and_versions_count_from_one(pages, rig):
    long = "a_very_long_name_" * 12
    rig.define(f"""
        with DAG("{long}", schedule="@daily", {FROM_JANUARY}, triggers=[Webhook()]): op(outlets=[a])
        with DAG("d"): op()
    """)
    (rig.folder / "later.py").write_text(HEADER + 'with DAG("d"): op("other")')
    (rig.folder / "new.py").write_text(HEADER + 'with DAG("n"): op(1 / 0)  # <i>')
    ingest(rig.database, rig.clock, rig.folder)
    page = pages.open("/", q="new.py")
    expect(page.locator("#unloaded")).to_contain_text("division by zero")
    page = pages.open("/")
    page.get_by_role("link", name="Load error 1").click()
    page.locator("#unloaded a").click()
    expect(page.locator("#source code")).to_contain_text("op(1 / 0)  # <i>")
    expect(page.locator("#source mark")).to_have_text(str(HEADER.count("\n") + 1))
    expect(pages.open("/").locator("#duplicates")).to_contain_text("Two files define d.")
    pages.open("/dag/source", dag="d")
    expect(page.get_by_label("Versions").get_by_role("link")).to_contain_text(
        ["Version 2", "Version 1"]
    )
    page.locator("#file-problem-1").get_by_role("link", name="dags.py").click()
    expect(page.locator("#source code")).to_contain_text('with DAG("d"): op()')
    rig.finish()
    overflow = "(boxes) => boxes.map((box) => box.scrollWidth - box.clientWidth)"
    page.set_viewport_size({"width": 1400, "height": 800})
    for path in ("/", "/datasets", "/dataset?uri=a", f"/dag/triggers?dag={long}"):
        page.goto(pages.url + path)
        assert set(page.locator("html, .scroll").evaluate_all(overflow)) == {0}, path
    page.set_viewport_size({"width": 390, "height": 800})
    assert set(pages.open("/").locator("html, .top nav, .scroll").evaluate_all(overflow)) == {0}


def fill(pages, opener, verb, **fields):
    """Open a dialog, type into the fields with these names, and send it."""
    pages.press(opener)
    dialog = pages.page.locator("dialog[open]")
    for name, text in fields.items():
        dialog.locator(f"[name={name}]").fill(text)
    dialog.get_by_role("button", name=verb, exact=True).click()
    return dialog


def test_a_pool_is_made_watched_resized_and_deleted(pages, rig):
    page = pages.open("/pools")
    fill(pages, "Add a pool…", "Add", name=" db/1 ", slots="2", description="The warehouse")
    expect(page.locator("h1")).to_contain_text("db/1")
    rig.define('with DAG("d"): [op(f"t{n:02}", pool="db/1", pool_slots=2) for n in range(28)]')
    rig.trigger()
    pages.update()
    expect(page.locator("#facts")).to_contain_text("2 of 2 full")
    expect(page.locator("#running tbody th")).to_contain_text(["t00"])
    page.locator("#queued").get_by_label("Next").click()
    expect(page.locator("#queued tbody th")).to_contain_text(["t26", "t27"])
    fill(pages, "Edit…", "Save", slots="4", description="")
    expect(page.locator("#facts")).to_contain_text("of 4")
    expect(page.locator(".lead")).to_have_count(0)
    pages.press("Delete…")
    stored_values.set_pools(rig.installation, {"db/1": Described(6)})
    pages.press("Delete")
    expect(page.locator("dialog[open]")).to_contain_text("has been changed since you looked")
    page.evaluate("() => { window.setTimeout = () => {}; }")  # so that no update comes by itself
    pages.update()
    page.keyboard.press("Escape")
    expect(page.locator("#delete")).not_to_contain_text("since you looked")  # it is a new dialog
    pages.open("/pools")
    dialog = fill(pages, "Add a pool…", "Add", name="db/1", slots="1")
    expect(dialog).to_contain_text("There is a pool 'db/1' already.")
    pages.open("/pool", pool="db/1")
    fill(pages, "Delete…", "Delete")
    expect(page.locator("#pools")).to_contain_text("There are no pools")


def test_edits_of_variables_and_connections_keep_the_secrets_that_they_mask(pages, rig):
    installation, page = rig.installation, pages.open("/variables")
    fill(pages, "Add a variable…", "Add", key="crm", value='{"url": "a", "token": "hunter2"}')
    expect(page.locator("#value pre")).to_have_text('{"url": "a", "token": "***"}')
    dialog = fill(pages, "Edit…", "Save", value='{"url": "b", "api_token": "***"}')
    expect(dialog).to_contain_text("where no one stored secret fits")
    dialog.locator("[name=value]").fill('{"url": "b", "token": "***"}')
    pages.press("Save")
    expect(page.locator("#value pre")).to_contain_text('"b"')
    stored = stored_values.variable(installation, "crm", reveal=True)["value"]
    assert stored == '{"url": "b", "token": "hunter2"}'

    pages.open("/connections")
    given = {"conn_type": "Postgres", "host": "old", "port": "5432", "password": "hunter2"}
    extra = '{"region": "eu", "secret": "hunter2"}'
    fill(pages, "Add a connection…", "Add", conn_id="wh", extra=extra, **given)
    expect(page.locator("#facts")).to_contain_text("postgres")
    fill(pages, "Edit…", "Save", host="new", port="", extra='{"secret": "***"}')
    expect(page.locator("#facts")).to_contain_text("new")
    kept = stored_values.connection(installation, "wh", reveal=True)
    assert (kept["password"], kept["port"]) == ("hunter2", None)
    assert kept["extra"] == {"secret": "hunter2"} and "hunter2" not in page.content()

    token = keys.add(installation, "reader", "operate", ())["token"]
    page.set_extra_http_headers({"authorization": f"Bearer {token}"})
    for path in ("/variables", "/variable?key=crm", "/connections", "/connection?conn=wh"):
        page.goto(pages.url + path)
        assert not re.search('hunter2|url|secret&#|secret"', page.locator("main").inner_text())
        expect(page.locator("#heading button.primary")).to_be_disabled()
    assert page.goto(pages.url + "/audit").status == 403
    page.set_extra_http_headers({})

    for path, search, query in (
        ("variable", "CRM", {"key": "crm"}),
        ("connection", "new", {"conn": "wh"}),
    ):
        rows = pages.open(f"/{path}s", q="none").locator("tbody tr")
        expect(rows).to_have_count(0)
        page.locator("#q").fill(search)
        expect(rows).to_have_count(1)
        pages.open(f"/{path}", **query)
        fill(pages, "Delete…", "Delete")
        expect(page.locator("main")).to_contain_text(f"There are no {path}s")


def test_the_audit_is_paged_and_filtered(pages, rig, monkeypatch):
    monkeypatch.setattr(audit, "ENTRIES", 2)
    monkeypatch.setattr(audit, "SEARCHED", 3)
    for day, name in enumerate(["Alpha", "b", "c", "d"], 2):
        rig.jump(f"2026-01-0{day}T12:00")
        stored_values.set_variables(rig.installation, {name: Described("hunter2")})
    stored_values.remove(rig.installation, "variable", "b")
    page = pages.open("/audit")
    subjects = page.locator("tbody td:nth-child(4)")
    expect(subjects).to_have_text(["b", "d"])
    pages.press("Older", "link")
    expect(subjects).to_have_text(["c", "b"])
    page.get_by_label("Action").select_option("set variable")
    expect(subjects).to_have_text(["d", "c"])
    page.get_by_label("Until").fill("2026-01-03")
    expect(subjects).to_have_text(["b", "Alpha"])
    expect(pages.open("/audit", q="alpha").locator("#entries")).to_contain_text("None of these 3")
    pages.press("Older", "link")
    expect(subjects).to_have_text(["Alpha"])
    expect(pages.open("/audit", until="soon").locator("#problem")).to_contain_text("Until")
