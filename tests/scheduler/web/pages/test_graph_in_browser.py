"""The graph, the Gantt chart and the grid, in a browser."""

from datetime import timedelta

from playwright.sync_api import expect

from dag_parser.spec.attempt import Wait
from scheduler.web.pages import task_graphs
from tests.support.rig import at

GROUPED = """
    with DAG("d"):
        check, last = op("check"), op("load.v1.2")
        with TaskGroup("stage") as stage:
            with TaskGroup("inner"):
                deep = op("deep")
            with TaskGroup("bare", prefix_group_id=False):
                deep >> op("<b>plain")
        check >> Label("<i>valid") >> stage >> last
        check >> Label("empty") >> op("{alert}")
"""


def box(page, name):
    return page.locator(f'.node[data-name="{name}"]')


def names(page, selector):
    return page.locator(selector).evaluate_all("(all) => all.map((each) => each.dataset.name)")


def test_a_graph_is_folded_lit_and_zoomed_and_stays_so_as_its_run_goes_on(pages, rig):
    rig.define(GROUPED.format(alert="alert"))
    rig.trigger()
    page = pages.open("/run", dag="d", run="latest")
    expect(page.locator(".joint text")).to_have_text(["empty", "<i>valid"])
    assert names(page, "[data-group]") == ["stage", "stage.inner", "stage.bare"]
    expect(box(page, "load.v1.2")).to_contain_text("load.v1.2pending")

    box(page, "stage.inner.deep").click()
    expect(page.locator("#upstream bdi")).to_have_text(["check"])
    expect(page.locator("#upstream .tag")).to_have_text("<i>valid")
    expect(page.locator("#downstream bdi")).to_have_text(["<b>plain", "load.v1.2"])
    assert (names(page, ".node.up"), names(page, ".node.dim")) == (["check"], ["alert"])
    assert [page.locator(f".edge.{side}").count() for side in "ud"] == [2, 2]

    page.keyboard.press("ArrowUp")
    expect(box(page, "stage.inner")).to_be_focused()
    page.keyboard.press("Enter")
    expect(box(page, "stage.inner")).to_have_attribute("aria-expanded", "false")
    expect(box(page, "stage.inner")).to_be_focused()
    fitted = box(page, "check").bounding_box()
    page.keyboard.type("++")
    zoomed = box(page, "check").bounding_box()
    assert zoomed["width"] > 1.9 * fitted["width"]
    held = box(page, "stage.inner").bounding_box()
    page.mouse.move(held["x"] + 20, held["y"] + 20)
    page.mouse.down()
    page.mouse.move(held["x"] - 40, held["y"] + 20, steps=3)
    page.mouse.up()
    moved = page.locator(".view").evaluate("(view) => view.scrollLeft")
    assert round(box(page, "check").bounding_box()["x"] - zoomed["x"]) == -60

    rig.end(task_id="check")
    rig.end(task_id="stage.inner.deep", state="failed")
    pages.update()
    expect(box(page, "stage.inner")).to_contain_text("1 of 1 failed")
    assert names(page, ".node.chosen") == ["stage.inner"]
    assert page.locator(".view").evaluate("(view) => view.scrollLeft") == moved
    assert round(box(page, "check").bounding_box()["width"]) == round(zoomed["width"])
    pages.press("Fit")
    assert round(box(page, "check").bounding_box()["width"]) == round(fitted["width"])
    zoom = (output := page.locator(".zoom output")).inner_text()
    for width, shown in (("0", "1%"), ("", zoom)):  # it stays fitted through having no room
        page.locator("#canvas").evaluate("(graph, width) => (graph.style.width = width)", width)
        expect(output).to_have_text(shown)

    pages.press("Fold all", "link")
    expect(page.locator(".node")).to_have_count(4)
    page.get_by_label("Find a task").fill(" PLAIN ")
    expect(page.locator(".node.found")).to_have_attribute("data-name", "stage")
    page.locator("#found a").click()
    expect(page.locator(".node.chosen")).to_have_attribute("data-name", "<b>plain")
    box(page, "<b>plain").click()
    page.wait_for_url("**/task?*plain")


def test_a_graph_is_whole_up_to_its_limit_and_a_neighbourhood_past_it(pages, rig, monkeypatch):
    monkeypatch.setattr(task_graphs, "MAX_BOXES", 160)
    source = 'with DAG("d"): chain(*(op(f"t{n:03}") for n in range(%d)))'
    rig.define(source % 160)
    pages.page.route("**/dag/drawing?*", lambda route: route.abort())
    page = pages.open("/dag/graph", dag="d")
    expect(page.locator(".trouble")).to_contain_text("could not be loaded")
    page.unroute("**/dag/drawing?*")
    pages.update()
    expect(page.locator(".edge")).to_have_count(159)
    expect(box(page, "t000")).to_be_in_viewport()
    page.get_by_role("button", name="Fit").press("Tab")
    expect(box(page, "t000")).to_be_focused()
    page.get_by_label("Find a task").fill("t159")
    expect(box(page, "t159")).to_be_in_viewport()
    rig.define(source % 161)
    pages.update()
    expect(page.locator("#part")).to_contain_text("150 of its 161 tasks that are nearest to t159")
    expect(page.locator(".node")).to_have_count(150)
    expect(box(page, "t159")).to_be_in_viewport()
    asked = [{"version": 99}, {"around": "nobody"}, {}]
    answers = (page.request.get(f"{pages.url}/dag/drawing", params={"dag": "d"} | q) for q in asked)
    assert [answer.status for answer in answers] == [404, 404, 422]


def test_the_gantt_chart_shows_waits_retries_and_the_critical_path(pages, rig):
    rig.restart(slots=1)
    rig.define("""
        with DAG("d"):
            [op("quick", priority_weight=9), op("slow", retries=1, retry_delay=60)] >> op("last")
    """)
    rig.trigger()
    wait = Wait(until=at("2026-01-01 00:05"))
    for result in ({}, {"state": "failed"}, None, {"state": "waiting", "wait": wait}, None, {}, {}):
        rig.step(timedelta(minutes=1))
        if result is not None:
            rig.end(**result)
    page = pages.open("/run", dag="d", run="latest")
    slow = page.locator("#gantt tr", has_text="slow")
    assert [text.partition(" from")[0] for text in slow.locator("title").all_text_contents()] == [
        *("queued for a slot: 1m", "try 1, failed: 1m", "waiting to retry: 1m"),
        *("try 2, ran: 1m", "rescheduled: 1m", "try 2, success: 1m"),
    ]
    expect(slow.locator("td").nth(2)).to_have_text("3m")
    expect(page.locator("#gantt .critical bdi")).to_have_text(["slow", "last"])
    pages.press("Critical path 2", "link")
    expect(page.locator("#gantt bdi")).to_have_text(["slow", "last"])


def test_the_grid_has_real_groups_and_keeps_the_row_of_a_renamed_task(pages, rig):
    rig.define(GROUPED.format(alert="alert"))
    rig.trigger()
    rig.end()
    rig.end(task_id="alert", state="failed")
    rig.finish()
    rig.define(GROUPED.format(alert="page"), now="2026-01-02")
    rig.trigger()
    page = pages.open("/dag", dag="d")
    expect(page.locator(".grid .group")).to_have_text(["stage", "inner", "bare"])
    rows = page.locator(".grid tbody tr:not(.group)")
    expect(rows.locator("bdi")).to_have_text(
        ["check", "page", "deep", "<b>plain", "load.v1.2", "alert"]
    )
    expect(rows.last).to_contain_text("removed")
    assert [rows.nth(n).locator("a").count() for n in (0, 1, 5)] == [2, 1, 1]
    rows.last.get_by_label("failed").click()
    expect(page.locator("#heading")).to_contain_text("alert")
