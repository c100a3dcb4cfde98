"""The pages of a `Rig`, served over HTTP from this process and opened in a browser."""

import socket
import threading
from contextlib import contextmanager
from unittest import mock

import uvicorn

from scheduler.actions import leader
from scheduler.actions.access import sessions
from scheduler.web.app import application
from scheduler.web.pages.rendering import link
from scheduler.web.pages.routes import prepare
from tests.support.commands import until


class Pages:
    """One browser tab, signed in as an administrator. Any error in a script fails the test."""

    def __init__(self, page, rig, url):
        self.page, self.url = page, url
        self.script_errors = []
        page.on("pageerror", self.script_errors.append)
        page.request.get(sessions.new_link(rig.installation, url), max_redirects=0)

    def open(self, path, /, **query):
        self.page.goto(self.url + link(path, **query))
        return self.page

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).click()

    def update(self):
        """Have the page fetch itself now, and not at the end of its usual pause."""
        self.page.evaluate("import('/static/live.js').then((live) => live.refresh())")


@contextmanager
def served(rig):
    """Yield the URL of the rig's pages. The rig answers their requests, one pass at a time."""
    turn, step = threading.RLock(), rig.step

    def step_in_turn(now=None):
        with turn:
            step(now)

    prepare(app := application(rig.installation), rig.installation)  # as the listener does
    config = uvicorn.Config(app, log_config=None, ws="none", lifespan="off")
    server = uvicorn.Server(config)
    with (
        socket.create_server(("127.0.0.1", 0)) as listening,
        mock.patch.object(rig, "step", step_in_turn),
        mock.patch.object(leader, "ask_all", lambda _, requests: rig.ask_all(requests)),
    ):
        thread = threading.Thread(target=server.run, args=([listening],))
        thread.start()
        try:
            until(lambda: server.started)
            yield f"http://127.0.0.1:{listening.getsockname()[1]}"
        finally:
            server.should_exit = server.force_exit = True
            thread.join()
