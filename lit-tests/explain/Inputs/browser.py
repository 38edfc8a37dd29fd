"""Headless Chromium and Firefox, each driven through its own protocol."""

import base64
import json
import os
import shlex
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Self, TypeAlias

PATIENCE_SECONDS = 120
# For each key: its code in Windows, which Chromium wants, and its character in WebDriver.
KEYS = {"Tab": (9, "\ue004"), "Enter": (13, "\ue007"), "Escape": (27, "\ue00c"), "ArrowDown": (40, "\ue015")}
# Whatever a script or a protocol has sent as JSON.
Json: TypeAlias = Any


class Browser(ABC):
    process: "subprocess.Popen[bytes]"

    def __init__(self) -> None:
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()
        self.profile.cleanup()

    @abstractmethod
    def go(self, url: str) -> None: ...

    @abstractmethod
    def set_size(self, width: int, height: int) -> None: ...

    @abstractmethod
    def run(self, expression: str) -> Json:
        """The value of a JavaScript expression."""

    @abstractmethod
    def press(self, key: str) -> None:
        """Presses one of KEYS, or the key of a character."""

    @abstractmethod
    def click_at(self, x: int, y: int) -> None: ...

    @abstractmethod
    def screenshot(self) -> bytes: ...

    def problems(self) -> list[Any]:
        """Uncaught exceptions, and requests for anything but the page, where the browser tells of them."""
        return []

    def open(self, page: Path, address: str = "") -> None:
        self.go("about:blank")
        self.go(page.resolve().as_uri() + address)
        self.wait_for("#legend span")

    def resize(self, width: int, height: int = 860) -> None:
        self.set_size(width, height)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.run("[innerWidth, innerHeight]") != [width, height]:
            assert time.monotonic() < deadline, "the page has not been resized"
        self.run("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def type(self, text: str) -> None:
        for character in text:
            self.press(character)

    def texts(self, selector: str) -> list[str]:
        """The text of each element that matches now."""
        return list(self.run(f"[...document.querySelectorAll({json.dumps(selector)})].map(e => e.textContent)"))

    def wait_for(self, selector: str) -> list[str]:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (found := self.texts(selector)):
            assert time.monotonic() < deadline, f"nothing matches {selector}: {self.problems()}"
            time.sleep(0.02)
        return found

    def click(self, selector: str, text: str = "") -> None:
        """Presses the mouse on the first match that holds `text`."""
        self.wait_for(selector)
        x, y = self.run(f"""(() => {{
            const all = [...document.querySelectorAll({json.dumps(selector)})];
            const element = all.find(e => e.textContent.includes({json.dumps(text)}));
            element.scrollIntoView({{block: "center"}});
            const box = element.getClientRects()[0];
            return [box.x + box.width / 2, box.y + box.height / 2];
        }})()""")
        self.click_at(int(x), int(y))


class Chromium(Browser):
    """It speaks the DevTools protocol over a pair of pipes."""

    FLAGS = """--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update --disable-dev-shm-usage"""

    def __init__(self) -> None:
        super().__init__()
        command = [os.environ.get("CHROMIUM", "chromium"), *self.FLAGS.split(), f"--user-data-dir={self.profile.name}"]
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
        self.resize(1400)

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

    def go(self, url: str) -> None:
        self.call("Page.navigate", url=url)

    def set_size(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def run(self, expression: str) -> Json:
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def press(self, key: str) -> None:
        code, text = (KEYS[key][0], "\r" if key == "Enter" else "") if key in KEYS else (0, key)
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, windowsVirtualKeyCode=code, text=text)
        self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)

    def click_at(self, x: int, y: int) -> None:
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def screenshot(self) -> bytes:
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])

    def problems(self) -> list[Any]:
        requests = [event["params"] for event in self.events if event["method"] == "Network.requestWillBeSent"]
        others = [request for request in requests if request["type"] != "Document"]
        return others + [event for event in self.events if event["method"] == "Runtime.exceptionThrown"]


class Firefox(Browser):
    """It speaks Marionette on a loopback port of its own choosing."""

    def __init__(self) -> None:
        super().__init__()
        folder = Path(self.profile.name)
        # With no name server, it cannot call home.
        (folder / "user.js").write_text('user_pref("marionette.port", 0);\nuser_pref("network.dns.disabled", true);\n')
        command = [os.environ.get("FIREFOX", "firefox-esr"), "--headless", "--marionette", "--profile", str(folder)]
        settings = os.environ | {"HOME": str(folder), "MOZ_REMOTE_ALLOW_SYSTEM_ACCESS": "1"}
        self.process = subprocess.Popen(command, env=settings, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        port, deadline = folder / "MarionetteActivePort", time.monotonic() + PATIENCE_SECONDS
        while not (port.exists() and port.read_text()):
            assert time.monotonic() < deadline and self.process.poll() is None, "Firefox has not started"
            time.sleep(0.05)
        self.stream = socket.create_connection(("127.0.0.1", int(port.read_text())), PATIENCE_SECONDS).makefile("rwb")
        self.receive()
        self.call("WebDriver:NewSession")
        self.call("WebDriver:SetWindowRect", width=1500, height=1000)
        self.resize(1400)

    def receive(self) -> Json:
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def call(self, command: str, **params: object) -> Json:
        request = json.dumps([0, 1, command, params]).encode()
        self.stream.write(b"%d:%s" % (len(request), request))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result.get("value")

    def go(self, url: str) -> None:
        self.call("WebDriver:Navigate", url=url)

    def set_size(self, width: int, height: int) -> None:
        """A window cannot be as narrow as a phone, so the page's frame within it is."""
        self.call("Marionette:SetContext", value="chrome")
        sizes = f"min-width: {width}px; max-width: {width}px; min-height: {height}px; max-height: {height}px"
        self.run(f"gBrowser.selectedBrowser.style.cssText = '{sizes}'")
        self.call("Marionette:SetContext", value="content")

    def run(self, expression: str) -> Json:
        return self.call("WebDriver:ExecuteScript", script=f"return {expression}", args=[], sandbox=None)

    def press(self, key: str) -> None:
        actions = [{"type": kind, "value": KEYS[key][1] if key in KEYS else key} for kind in ("keyDown", "keyUp")]
        self.call("WebDriver:PerformActions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def click_at(self, x: int, y: int) -> None:
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        actions = [{"type": "pointerMove", "x": x, "y": y, "duration": 0}, *presses]
        self.call("WebDriver:PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}])

    def screenshot(self) -> bytes:
        return base64.b64decode(self.call("WebDriver:TakeScreenshot", full=False))


BROWSERS = (Chromium, Firefox)


def check_layout(page: Browser, width: int) -> None:
    """With a function open: nothing is wider than the window, and the code has most of it and is not cut."""
    page.resize(width)
    page.click("#next")
    page.wait_for("#why")
    overflowing = "[document.documentElement, ...document.querySelectorAll('main, aside, .code')]"
    assert page.run(f"{overflowing}.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.textContent)") == []
    left, right, top, bottom = page.run(
        "(b => [b.left, b.right, b.top, b.bottom])(document.querySelector('main .chosen').getBoundingClientRect())"
    )
    floor = page.run("document.querySelector('aside').getBoundingClientRect().top")
    assert right - left > 0.8 * width and right <= width and 0 < top < bottom <= floor, (left, right, top, bottom)
    page.click("#close")
    assert page.texts("#why") == [] and page.run("document.querySelector('nav').offsetWidth") == 0
    page.click("#fold")
    assert page.run("document.querySelector('nav').offsetWidth") == width
    page.click("#fold")
    page.resize(1400)


def check_keyboard(page: Browser, report: Path, query: str) -> None:
    """From the top of the page to a function's code, through two of its accesses and out again, with no mouse."""
    page.open(report)
    focused = "document.activeElement.id || document.activeElement.parentElement.id"
    page.press("/")
    page.type(query)
    page.press("Tab")
    assert page.run(focused) == "functions"
    page.press("Enter")
    page.wait_for("#code")
    assert page.run(focused) == "code"
    chosen = []
    for _ in range(2):
        page.press("ArrowDown")
        chosen.append(page.run("location.hash"))
        assert len(page.texts("main .chosen")) == 1
    assert chosen[0] != chosen[1]
    page.press("Escape")
    assert page.texts("main .chosen, #why") == [] and page.run(focused) == "code"
    # However long the list is, the code is a few presses of Tab from the search.
    clear = "e => { e.value = ''; e.dispatchEvent(new Event('input')); e.focus() }"
    page.run(f"({clear})(document.getElementById('search'))")
    for _ in range(4):
        if page.run(focused) != "code":
            page.press("Tab")
    assert page.run(focused) == "code"
