"""A task's page in a browser: its log, its history, its marks and its instances."""

import json
import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from dag_parser.spec.attempt import Usage
from scheduler.actions.logs import LogReader
from scheduler.rules.requests import Clear, Mark, SetNote
from scheduler.web.pages.rendering import api
from tests.scheduler.executors.celery.conftest import Farm
from tests.support.redis_server import Redis, require_redis

FILLER = "".join(f"line {n} of the usual output\n" for n in range(4_000))  # more than a window
TRACEBACK = "Traceback (most recent call last):\nValueError: no <b>rows</b>\n"


def write_log(rig, try_number, text):
    path = LogReader(rig.installation, rig.run_row(), "t", -1, try_number).path
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write(text)


def test_a_log_is_searched_and_downloaded_and_a_clear_shows_the_new_try(pages, rig):
    rig.define('with DAG("d"): op()')
    rig.trigger()
    write_log(rig, 1, f"a Needle\n{FILLER}{TRACEBACK}{FILLER}needle, \x1b[1mNEE\x1b[0mDLE\n")
    rig.end(state="failed", error="no rows")
    page = pages.open("/task", dag="d", run="latest", task="t")
    log, current = page.locator(".log"), page.locator("mark.current")
    assert "Traceback" not in log.inner_text()

    pages.press("First error", "link")
    expect(page.locator("mark.error")).to_have_text("Traceback (most recent call last):")
    expect(page.locator("mark.error")).to_be_in_viewport()
    expect(log).to_contain_text("no <b>rows</b>")

    search = page.get_by_label("Search the whole log")
    search.fill(" needle ")
    for step, count, text in [
        (lambda: None, "1 of 3", "Needle"),
        (lambda: search.press("Enter"), "2 of 3", "needle"),
        (lambda: pages.press("Next match", "link"), "3 of 3", "NEEDLE"),
        (lambda: pages.press("Next match", "link"), "1 of 3", "Needle"),
        (lambda: pages.press("Previous match", "link"), "3 of 3", "NEEDLE"),
    ]:
        step()
        expect(page.locator("#matches")).to_contain_text(count)
        expect(current).to_have_text(text)
        expect(current).to_be_in_viewport()
    expect(page.locator("mark.match")).to_have_text(["needle"])
    for typed, answer in ("x" * 201, "at most 200 characters"), (".*", "No match"):
        search.fill(typed)
        expect(page.locator("#matches")).to_contain_text(answer)

    with page.expect_download() as download:
        pages.press("Download", "link")
    run_id = rig.run_row().run_id.replace(":", "_")
    assert download.value.suggested_filename == f"d-{run_id}-t-try-1.log"

    # A clear, while scrolled up.
    pages.open("/task", dag="d", run="latest", task="t")
    log.evaluate("(box) => { box.scrollTop = 0; }")
    rig.edit(Clear, task_ids=("t",))
    write_log(rig, 2, f"{FILLER}second try\n")
    pages.update()
    expect(log).to_contain_text("second try")

    # Within one try, the lines that are being read stay.
    log.evaluate("(box) => { box.scrollTop = 0; }")
    write_log(rig, 2, f"{FILLER}later\n")
    pages.update()
    assert log.inner_text().endswith("second try\n")
    log.evaluate("(box) => { box.scrollTop = box.scrollHeight; }")
    pages.update()
    expect(log).to_contain_text("later")
    rig.end()

    # A clear, on an older try.
    pages.press("Try 1", "link")
    expect(page.locator("#older")).to_contain_text("This is try 1, which ended as failed.")
    rig.edit(Clear, task_ids=("t",))
    write_log(rig, 3, "third try\n")
    pages.update()
    expect(log).to_have_text("third try\n")
    pages.press("First error", "link")
    expect(page.locator("#no-error")).to_be_visible()

    # An answer that takes a minute, as during a restart, does not freeze the log for longer still.
    page.evaluate("""() => {
        let now = 0;
        performance.now = () => (now += 60_000);
        window.setTimeout = (_, delay) => { window.rest = delay; };
    }""")
    pages.update()
    assert page.evaluate("rest") == 5_000


def test_a_task_shows_that_it_is_getting_slower_and_who_marked_it(pages, rig):
    rig.define('with DAG("d"): op()')
    for day, seconds in enumerate([10, 11, 12, 30, 31, 32, 1], 1):
        rig.trigger(logical_date=f"2025-01-0{day}")
        rig.jump(timedelta(seconds=seconds))
        rig.end(state="failed" if day == 7 else "success", usage=Usage(2**26, 1.0))
    rig.edit(Mark, task_ids=("t",), state="success", note="loaded <by> hand")
    rig.edit(SetNote, note="a later note hides no mark", task_id="t")
    page = pages.open("/task", dag="d", run="latest", task="t")
    expect(page.locator("#durations header")).to_contain_text(
        "slower 31s in the last 3, 11s before"
    )
    expect(page.locator("#facts")).to_contain_text("getting slower")
    expect(page.locator("#memory header")).to_contain_text("steady 64 MiB")
    expect(page.locator("#durations [aria-current]")).to_contain_text("01-07 00:00: 1.0s, failed")
    expect(page.locator("#marked")).to_contain_text("Marked success by ann")
    expect(page.locator("#marked")).to_contain_text("loaded <by> hand")
    expect(page.locator("#marks")).to_contain_text("loaded <by> hand")
    expect(page.get_by_role("link", name="Next run")).to_be_disabled()

    for name, day in (
        ("← Previous run", 6),
        ("2025-01-02 00:00: 11s, success", 2),
        ("Next run →", 3),
    ):
        pages.press(name, "link")
        expect(page.locator("h1")).to_contain_text(f"2025-01-0{day}")
    expect(page.locator("#marked, #marks")).to_have_count(0)


def test_instances_have_their_names_and_a_next_page_starts_at_its_top(pages, rig):
    rig.define("""
        with DAG("d"):
            BashOperator.partial(task_id="t").expand(bash_command=["true"])
    """)
    rig.trigger(logical_date="2025-01-01")
    rig.end(items=("0",))
    rig.end()
    rig.trigger(logical_date="2025-01-02")
    rig.end(items=tuple(map(str, range(150))))
    rig.end(count=2, xcoms={"rendered_map_index": '"<Paris>"'})
    page = pages.open("/task", dag="d", run="latest", task="t")
    pages.press("Next", "link")
    expect(page.get_by_role("link", name="Index 100", exact=True)).to_be_in_viewport()
    pages.press("Previous", "link")
    pages.press("<Paris> [1]", "link")
    expect(page.locator("h1")).to_contain_text("<Paris> [1]")
    pages.press("← Previous run", "link")  # which has no such instance
    expect(page.locator("#instances")).to_contain_text("1 instance")


@pytest.mark.parametrize("engine_name", ["postgres"])
def test_a_celery_workers_log_is_live_and_downloads_whole(page, tmp_path, database_url):
    require_redis()
    with Redis() as redis, Farm(tmp_path, database_url, redis) as farm:
        farm.define(f"""
def long(ti, day):
    print("the first line\\n" + {FILLER[:100]!r} * 1000)
    held(ti)

with DAG("d", schedule=None):
    task(long, "t", op_kwargs={{"day": "in {{{{ dag.dag_id }}}}"}})
""")
        farm.worker("far")
        serve = farm.start("serve", "--no-watch", "--web", "--port=0").says("/sign-in?token=")
        link = re.search(r"(http://\S+)/sign-in\S+", "".join(serve.output))
        farm.until(lambda: farm.json("dags", "list"))
        farm.call("dags", "trigger", "d")
        page.goto(link[0])
        page.goto(f"{link[1]}/task?dag=d&run=latest&task=t")
        expect(page.locator(".log")).to_contain_text("begun")
        expect(page.locator("#log h2")).to_contain_text("live")
        expect(page.locator("#rendered td")).to_have_text('{"day": "in d"}')
        farm.release("d.t")
        expect(page.locator(".log")).to_contain_text("released")
        expect(page.locator("#heading .state")).to_contain_text("success")

        page.get_by_label("Search the whole log").fill("the first")
        expect(page.locator("mark.current")).to_have_text("the first")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
        whole = f"the first line\n{FILLER[:100] * 1000}\nbegun\nreleased\n"
        assert download.value.path().read_text() == whole
        assert not list(farm.folder.rglob("*try=1.log"))  # it came through the database


def test_each_try_has_its_fields_and_links_and_docs_are_markdown(pages, rig):
    rig.define('with DAG("d", doc_md="Ask **Ann** <b>"): op(doc_md="# Steps")')
    rig.trigger()
    for number in (1, 2):
        fields = {"sql": f"SELECT '<{number}>'", "parameters": {"n": number}}
        links = {"Job": f"https://jobs.example/{number}", "Script": "javascript:void(0)"}
        rig.end(state="failed", details=json.dumps({"fields": fields, "links": links}))
        rig.edit(Clear)
    page = pages.open("/task", dag="d", run="latest", task="t", attempt=2)
    for number in (2, 1):
        pages.press(f"Try {number}", "link")
        cells = page.locator("#rendered td")
        expect(cells).to_have_text([f"SELECT '<{number}>'", f'{{"n": {number}}}'])
        expect(page.locator("#links a")).to_have_attribute("href", f"https://jobs.example/{number}")
    expect(page.locator("#doc h3")).to_have_text("Steps")

    address = pages.url + api("dags", "d", "runs", "latest", "tasks", "t", "details")
    answer = page.request.get(f"{address}?try_number=2").json()
    assert answer == {"try_number": 2, "rendered_fields": fields, "links": links}
    assert page.request.get(f"{address}?try_number=9").status == 404

    pages.open("/dag", dag="d")
    page.get_by_text("Documentation").click()
    pages.update()
    expect(page.locator("#doc strong")).to_be_visible()
    expect(page.locator("#doc p")).to_have_text("Ask Ann <b>")
