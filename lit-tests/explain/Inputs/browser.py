"""Headless Chromium, driven through its DevTools protocol over a pair of pipes."""

import json
import os
import shlex
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Self

FLAGS = """--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run --disable-sync
    --disable-background-networking --disable-component-update --disable-dev-shm-usage""".split()  # noqa: SIM905
PATIENCE_SECONDS = 120


class Browser:
    def __init__(self, page: Path, width: int = 1400, height: int = 860) -> None:
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        command = [os.environ.get("CHROMIUM", "chromium"), *FLAGS, f"--user-data-dir={self.profile.name}"]
        if os.geteuid() == 0:
            command.append("--no-sandbox")
        # It reads descriptor 3 and writes descriptor 4.
        script = f"exec {shlex.join(command)} 3<&0 4>&1 </dev/null >/dev/null 2>&1"
        self.process = subprocess.Popen(["sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.events: list[dict[str, Any]] = []
        self.unread, self.calls = b"", 0
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        self.call("Runtime.enable")
        self.call("Network.enable")
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.call("Page.navigate", url=page.resolve().as_uri())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()
        self.profile.cleanup()

    def call(self, method: str, **params: object) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while True:
            while b"\0" not in self.unread:
                more = self.process.stdout.read(1 << 20)
                assert more, "Chromium has ended, or is not installed"
                self.unread += more
            text, _, self.unread = self.unread.partition(b"\0")
            message = json.loads(text)
            if message.get("id") == self.calls:
                assert "result" in message, message
                return dict(message["result"])
            self.events.append(message)

    def texts(self, selector: str) -> list[str]:
        """The text of each element that matches now."""
        return list(
            json.loads(self.run(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)"))
        )

    def wait_for(self, selector: str) -> list[str]:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := self.texts(selector)):
            assert time.monotonic() < deadline, f"nothing matches {selector}: {self.problems()}"
            time.sleep(0.02)
        return found

    def run(self, expression: str) -> str:
        """The value of a JavaScript expression, as JSON."""
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return json.dumps(reply["result"].get("value"))

    def click(self, selector: str, text: str = "") -> None:
        """Presses the mouse on the first match that holds `text`."""
        self.wait_for(selector)
        x, y = json.loads(
            self.run(f"""(() => {{
                const all = [...document.querySelectorAll({json.dumps(selector)})];
                const element = all.find(e => e.textContent.includes({json.dumps(text)}));
                element.scrollIntoView({{block: "nearest"}});
                const box = element.getBoundingClientRect();
                return [box.x + box.width / 2, box.y + box.height / 2];
            }})()""")
        )
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def problems(self) -> list[dict[str, Any]]:
        """Uncaught exceptions, and every request after the one for the page."""
        requests = [event for event in self.events if event["method"] == "Network.requestWillBeSent"]
        return requests[1:] + [event for event in self.events if event["method"] == "Runtime.exceptionThrown"]
