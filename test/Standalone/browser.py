"""Headless Chromium, driven through its DevTools pipe. It can resolve no host name."""

import base64
import json
import os
import select
import subprocess
from pathlib import Path
from typing import Any

from binary import PATIENCE

FLAGS = ("--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --hide-scrollbars "
         "--no-first-run --no-proxy-server --disable-background-networking "
         "--disable-component-update --disable-extensions --remote-debugging-pipe").split()


class Browser:
    def __init__(self, program: str, profile: Path) -> None:
        # It reads commands from descriptor 3 and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", program, *FLAGS,
             "--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={profile}", "about:blank"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0)
        self.unread, self.last_id = b"", 0
        self.session: dict[str, str] = {}
        self.events: list[dict[str, Any]] = []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.call("Page.setLifecycleEventsEnabled", enabled=True)
        self.resize(1400, 900)

    def close(self) -> None:
        self.process.communicate(timeout=PATIENCE)  # It ends when its commands do.

    def receive(self) -> Any:
        assert self.process.stdout
        while b"\0" not in self.unread:
            ready, _, _ = select.select([self.process.stdout], [], [], PATIENCE)
            more = os.read(self.process.stdout.fileno(), 1 << 20) if ready else b""
            if not more:
                raise RuntimeError("Chromium does not answer")
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, **params: Any) -> Any:
        assert self.process.stdin
        self.last_id += 1
        command = {"id": self.last_id, "method": method, "params": params} | self.session
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.last_id:
            pass
        if "error" in answer or "exceptionDetails" in answer["result"]:
            raise RuntimeError(f"{method}: {answer}")
        return answer["result"]

    def seen(self, method: str) -> list[Any]:
        """The parameters of these events, since the page was opened."""
        return [event["params"] for event in self.events if event["method"] == method]

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def open(self, page: Path) -> None:
        self.events.clear()
        loader = self.call("Page.navigate", url=page.as_uri())["loaderId"]
        while not any((stage["loaderId"], stage["name"]) == (loader, "load")
                      for stage in self.seen("Page.lifecycleEvent")):
            self.receive()

    def go_back(self) -> None:
        """To another page."""
        history = self.call("Page.getNavigationHistory")
        self.events.clear()
        self.call("Page.navigateToHistoryEntry",
                  entryId=history["entries"][history["currentIndex"] - 1]["id"])
        while not self.seen("Page.frameStoppedLoading"):
            self.receive()

    def evaluate(self, expression: str) -> Any:
        """Its value, once what was pending has been drawn."""
        drawn = "new Promise((go) => requestAnimationFrame(() => requestAnimationFrame(go)))"
        return self.call("Runtime.evaluate", expression=f"{drawn}.then(() => {expression})",
                         awaitPromise=True, returnByValue=True)["result"].get("value")

    def text(self, selector: str) -> str:
        return str(self.evaluate(f"document.querySelector('{selector}').innerText"))

    def box(self, selector: str) -> dict[str, float]:
        """Its place in the window."""
        return dict(self.evaluate(
            f"document.querySelector('{selector}').getBoundingClientRect().toJSON()"))

    def press(self, *keys: str) -> None:
        codes = {"Tab": 9, "ArrowUp": 38, "ArrowDown": 40}  # The browser itself goes by these.
        for key in keys:
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key,
                          windowsVirtualKeyCode=codes.get(key, 0))

    def mouse(self, kind: str, x: float, y: float, **more: Any) -> None:
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **more)

    def click(self, x: float, y: float) -> None:
        for kind in ("Pressed", "Released"):
            self.mouse(kind, x, y, button="left", clickCount=1)

    def screenshot(self) -> bytes:
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
