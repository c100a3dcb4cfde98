"""A headless Firefox, driven by WebDriver BiDi, since Playwright drives only its own build."""

import itertools
import json
import os
import re
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

from tests.support.commands import PATIENCE, until

BACKSPACE, ENTER, ESCAPE = "\ue003", "\ue007", "\ue00c"

# It asks nothing of any host but the one under test, which it is given by address.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "toolkit.telemetry.enabled": False,
    "telemetry.fog.test.localhost_port": -1,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.startup.page": 0,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}


class Firefox:
    """One tab. Clicks and keys are real input events, and elements are named by CSS selectors."""

    def __init__(self, socket):
        self._socket, self._ids, self.script_errors = socket, itertools.count(), []
        self._loaded = ""
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded", "browsingContext.load"])
        self._tab = self._call("browsingContext.getTree")["contexts"][0]["context"]

    def _call(self, method, **params):
        id_ = next(self._ids)
        self._socket.send(json.dumps({"id": id_, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(PATIENCE))).get("id") != id_:
            if message.get("params", {}).get("type") == "javascript":
                self.script_errors.append(message["params"]["text"])
            elif message.get("method") == "browsingContext.load":
                self._loaded = message["params"]["url"]
        assert message["type"] == "success", message
        return message["result"]

    def _evaluate(self, expression):
        where = {"target": {"context": self._tab}, "awaitPromise": True}
        outcome = self._call("script.evaluate", expression=expression, **where)
        assert outcome["type"] == "success", outcome
        return outcome["result"]

    def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._call("input.performActions", context=self._tab, actions=[source])

    def open(self, url):
        self._call("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def loaded(self):
        """The URL of the last page that has finished loading."""
        self._call("session.status")  # so that the events before its answer are read
        return self._loaded

    def read(self, selector, name="textContent"):
        return self._evaluate(f"document.querySelector({selector!r})?.{name}").get("value")

    def click(self, selector):
        self.read(selector, "scrollIntoView({block: 'center'})")
        element = self._evaluate(f"document.querySelector({selector!r})")
        origin = {"type": "element", "element": {"sharedId": element["sharedId"]}}
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform(
            "pointer", [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}, *presses]
        )

    def press(self, keys):
        self._perform(
            "key", [{"type": t, "value": key} for key in keys for t in ("keyDown", "keyUp")]
        )

    def type(self, selector, text):
        """Replace a field's text, or choose the option of a list that begins with this text."""
        self.read(selector, "focus()")
        self.read(selector, "select?.()")
        self.press(text or BACKSPACE)


@contextmanager
def launched(program, folder):
    """Yield a `Firefox` whose profile and log are in `folder`, which is made."""
    folder.mkdir()
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in PREFERENCES.items())
    (folder / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--no-remote", "--profile", folder]
    # Only with this does a released Firefox heed `services.settings.server`.
    environment = os.environ | {"HOME": str(folder), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    log = folder / "output.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, "--remote-debugging-port=0"], env=environment, stdout=output, stderr=output
        )
    try:
        until(lambda: "BiDi listening on" in log.read_text(), log.read_text)
        address = re.search(r"BiDi listening on (ws://\S+)", log.read_text())[1]
        with connect(f"{address}/session", proxy=None, open_timeout=PATIENCE) as socket:
            yield Firefox(socket)
    finally:
        process.terminate()
        process.wait()
