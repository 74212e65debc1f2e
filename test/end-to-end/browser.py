"""Headless Chromium, driven over its DevTools pipe, which needs no driver and no open port."""

import json
import os
import select
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

CHROMIUM = os.environ.get("TILEC_CHROMIUM", "chromium")
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE_SECONDS = 120
CTRL = 2


class Browser:
    """One page. It records each event, so that a test can ask what went wrong meanwhile."""

    def __init__(self, profile: Path) -> None:
        # Chromium refuses to start as root with its sandbox on.
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        command = [CHROMIUM, *FLAGS, *sandbox, f"--user-data-dir={profile}"]
        # It reads commands from descriptor 3, and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", *command],
            # It has an allocator of its own, which a sanitizer's must not replace.
            env=os.environ | {"LD_PRELOAD": ""},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.unread = b""
        self.session: dict[str, str] = {}
        self.events: list[dict[str, Any]] = []
        page = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **page)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self) -> None:
        # The browser exits when its pipe closes.
        self.process.communicate(timeout=PATIENCE_SECONDS)

    def receive(self) -> dict[str, Any]:
        while b"\0" not in self.unread:
            ready, _, _ = select.select([self.process.stdout], [], [], PATIENCE_SECONDS)
            chunk = self.process.stdout.read(1 << 20) if ready else b""
            assert chunk, "the browser stopped answering"
            self.unread += chunk
        text, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method: str, **params: Any) -> dict[str, Any]:
        request = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while "id" not in (message := self.receive()):
            pass
        assert "result" in message, message
        return message["result"]

    def recorded(self, method: str) -> list[dict[str, Any]]:
        return [event["params"] for event in self.events if event.get("method") == method]

    def evaluate(self, expression: str) -> Any:
        answer = self.call(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def settle(self) -> None:
        """Waits for the frames in which a new view is laid out, measured and drawn."""
        for _ in range(3):
            self.evaluate("new Promise(requestAnimationFrame)")

    def loading(self, action: Callable[[], Any]) -> None:
        """Does something that loads a page, and waits for that."""
        loads = len(self.recorded("Page.loadEventFired"))
        action()
        while len(self.recorded("Page.loadEventFired")) == loads:
            self.receive()
        self.settle()

    def open(self, page: Path, address: str = "") -> None:
        # From the same page, a new address alone would load nothing.
        self.loading(lambda: self.call("Page.navigate", url="about:blank"))
        self.events.clear()
        self.loading(lambda: self.call("Page.navigate", url=page.as_uri() + address))

    def reload(self) -> None:
        self.loading(lambda: self.call("Page.reload"))

    def resize(self, width: int) -> None:
        metrics = {"width": width, "height": 1000, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)
        self.settle()

    def press(self, selector: str, *keys: str) -> None:
        """Gives the first match the focus, which it must be able to take, and then the keys."""
        node = f"document.querySelector({json.dumps(selector)})"
        assert self.evaluate(f"{node}.focus(), document.activeElement === {node}"), selector
        for key in keys:
            text = {"text": key} if len(key) == 1 else {}
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, **text)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key)
        self.settle()

    def each(self, selector: str, expression: str = "node.textContent") -> list[Any]:
        nodes = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{nodes}.map((node) => {expression})")

    def point_at(self, selector: str, text: str = "") -> dict[str, float]:
        """Moves the mouse to the middle of the first match that contains `text`."""
        point = self.evaluate(f"""(() => {{
            const node = [...document.querySelectorAll({json.dumps(selector)})]
                .find((node) => node.textContent.includes({json.dumps(text)}));
            node.scrollIntoView({{block: "center"}});
            const box = node.getBoundingClientRect();
            return {{x: box.x + box.width / 2, y: box.y + box.height / 2}};
        }})()""")
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **point)
        self.settle()
        return point

    def click(self, selector: str, text: str = "") -> None:
        point = self.point_at(selector, text)
        for action in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=action, button="left", clickCount=1, **point)
        self.settle()

    def pinch(self, selector: str) -> None:
        wheel = {"type": "mouseWheel", "deltaX": 0, "deltaY": -120, "modifiers": CTRL}
        point = self.point_at(selector)
        for _ in range(4):
            self.call("Input.dispatchMouseEvent", **wheel, **point)
        self.settle()

    def complaints(self) -> list[dict[str, Any]]:
        """Exceptions and console output. A load that the page's policy blocks is logged too."""
        methods = ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")
        return [event for method in methods for event in self.recorded(method)]

    def requests(self) -> list[str]:
        urls = (event["request"]["url"] for event in self.recorded("Network.requestWillBeSent"))
        return [url for url in urls if not url.startswith("data:")]
