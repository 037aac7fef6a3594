"""Drives a headless Chromium over its debugging pipe, which needs no driver and no port.

CUDATAP_CHROMIUM names the program, where it is not on PATH.
"""

import base64
import contextlib
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any

# Only ends a hang.
PATIENCE_SECONDS = 120

# The last five keep it off the network.
FLAGS = ["--headless", "--remote-debugging-pipe", "--disable-gpu", "--no-first-run",
         "--disable-extensions", "--hide-scrollbars", "--disable-lcd-text", "--disable-quic",
         "--disable-sync", "--disable-background-networking", "--disable-component-update",
         "--host-resolver-rules=MAP * ~NOTFOUND"]

KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "PageDown": 34, "End": 35, "Home": 36,
             "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}

# The report page has loaded what it was asked for, and has drawn it.
SETTLED = """(async () => {
  const frame = () => new Promise(requestAnimationFrame);
  while (document.querySelector("[aria-busy=true]") ||
         document.querySelector("#status:not([hidden])")?.textContent.startsWith("Loading")) {
    if (document.querySelector("main").hidden) break;
    await frame();
  }
  await frame();
})()"""


def find() -> str | None:
    names = [os.environ.get("CUDATAP_CHROMIUM"), "chromium", "google-chrome"]
    return next(filter(None, map(shutil.which, filter(None, names))), None)


class Browser:
    """One tab. `requests` and `problems` are those since the last page was opened."""

    def __init__(self) -> None:
        self._received = b""
        self._number = 0
        self._session = ""
        self._events: list[Any] = []

    def __enter__(self) -> "Browser":
        program = find()
        assert program, "needs Chromium"
        self._profile = tempfile.mkdtemp()
        its_input, self._to_browser = os.pipe()
        self._from_browser, its_output = os.pipe()
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        # It takes the pipes as descriptors 3 and 4.
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", program, *FLAGS,
             *as_root, f"--user-data-dir={self._profile}", "about:blank"],
            stdin=its_input, stdout=its_output, stderr=subprocess.DEVNULL, start_new_session=True)
        os.close(its_input)
        os.close(its_output)
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.call("Target.attachToTarget", targetId=target,
                                  flatten=True)["sessionId"]
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1280, 720)
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        os.close(self._to_browser)
        os.close(self._from_browser)
        shutil.rmtree(self._profile, ignore_errors=True)

    def _receive(self) -> Any:
        while b"\0" not in self._received:
            assert select.select([self._from_browser], [], [], PATIENCE_SECONDS)[0], "no answer"
            more = os.read(self._from_browser, 1 << 20)
            assert more, "Chromium has ended"
            self._received += more
        text, self._received = self._received.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self._events.append(message)
        return message

    def call(self, method: str, **parameters: object) -> Any:
        self._number += 1
        message = {"id": self._number, "method": method, "params": parameters}
        if self._session:
            message["sessionId"] = self._session
        os.write(self._to_browser, json.dumps(message).encode() + b"\0")
        while (answer := self._receive()).get("id") != self._number:
            pass
        assert "error" not in answer, f"{method}: {answer['error']}"
        return answer["result"]

    def _heard(self, method: str) -> list[Any]:
        return [event["params"] for event in self._events if event["method"] == method]

    @property
    def requests(self) -> list[str]:
        urls = [event["request"]["url"] for event in self._heard("Network.requestWillBeSent")]
        return [url for url in urls if not url.startswith("data:")]

    @property
    def problems(self) -> list[Any]:
        """Exceptions, and what the browser objects to, such as a breach of the page's policy."""
        return self._heard("Runtime.exceptionThrown") + [
            event for event in self._heard("Log.entryAdded") if event["entry"]["level"] == "error"]

    def resize(self, width: int, height: int, scale: float = 1) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=scale, mobile=False)

    def open(self, path: Path, fragment: str = "", theme: str = "light") -> None:
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": theme}])
        self._events.clear()
        answer = self.call("Page.navigate", url=Path(path).resolve().as_uri() + fragment)
        assert "errorText" not in answer, answer
        # Going to another place in the same page loads nothing.
        while "loaderId" in answer and not self._heard("Page.loadEventFired"):
            self._receive()
        self.settle()

    def evaluate(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, awaitPromise=True,
                           returnByValue=True)
        assert "exceptionDetails" not in answer, answer["exceptionDetails"]
        return answer["result"].get("value")

    def settle(self) -> None:
        self.evaluate(SETTLED)

    def each(self, selector: str, expression: str = "node.textContent") -> Any:
        """What an expression gives for each `node` that the selector finds."""
        nodes = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{nodes}.map((node) => {expression})")

    def text(self, selector: str) -> str:
        only, = self.each(selector, "node.innerText")
        return str(only)

    def press(self, *keys: str) -> None:
        """Each is a character, or a name of KEY_CODES."""
        for key in keys:
            text = "\r" if key == "Enter" else "" if key in KEY_CODES else key
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text,
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))
        self.settle()

    def click(self, selector: str, x: float = 0.5, y: float = 0.5) -> None:
        """At these shares of the element's width and height."""
        box = self.each(selector, "node.getBoundingClientRect().toJSON()")[0]
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1,
                      x=box["x"] + x * box["width"], y=box["y"] + y * box["height"])
        self.settle()

    def fill(self, selector: str, value: str) -> None:
        """Sets a field or a list, as a user's change would."""
        self.each(selector, f"(node.value = {json.dumps(value)}, ['input', 'change'].forEach("
                            "(kind) => node.dispatchEvent(new Event(kind))))")
        self.settle()

    def screenshot(self) -> bytes:
        """A PNG."""
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
