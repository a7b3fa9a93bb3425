# SPDX-License-Identifier: GPL-2.0
"""Drives headless Chromium through its DevTools pipe, with real input events."""

import json
import os
import subprocess
import tempfile
import time


class Browser:
    def __init__(self):
        self.home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        flags = ["--headless", "--remote-debugging-pipe", "--disable-gpu", "--no-first-run",
                 "--disable-background-networking", "--disable-component-update",
                 "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND",
                 f"--user-data-dir={self.home.name}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        # The protocol runs over descriptors 3 and 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "-", *flags],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread = b""
        self.events = []
        self.serial = 0
        self.session = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Network", "Log":
            self.call(f"{domain}.enable")
        self.resize(1280, 720)

    def close(self):
        self.session = {}
        self.call("Browser.close")
        self.process.communicate()
        self.home.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            if not more:
                raise EOFError("Chromium has gone; is the chromium package installed?")
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def send(self, method, **params):
        self.serial += 1
        message = {"id": self.serial, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()

    def call(self, method, **params):
        self.send(method, **params)
        while (reply := self.receive()).get("id") != self.serial:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True,
                          awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def wait_for(self, condition):
        self.evaluate(f"""new Promise((done, fail) => {{
            setInterval(() => {condition} && done(), 10);
            setTimeout(fail, 30000);
        }})""")

    def settle(self):
        """Waits until the page is painted, and returns its age in milliseconds."""
        return self.evaluate("new Promise(done => requestAnimationFrame("
                             "() => setTimeout(() => done(performance.now()))))")

    def open(self, path, fragment=""):
        # Or a change of fragment alone would load nothing.
        self.load("Page.navigate", url="about:blank")
        return self.load("Page.navigate", url=path.as_uri() + fragment)

    def reload(self):
        return self.load("Page.reload")

    def back(self):
        self.evaluate("new Promise(done => { addEventListener('popstate', done); history.back(); })"
                      ".then(() => 0)")
        self.settle()

    def load(self, method, **params):
        self.events.clear()
        self.call(method, **params)
        while not self.seen("Page.loadEventFired"):
            self.receive()
        return self.settle()

    def cpu_seconds(self):
        session, self.session = self.session, {}
        processes = self.call("SystemInfo.getProcessInfo")["processInfo"]
        self.session = session
        return sum(process["cpuTime"] for process in processes)

    def rest(self):
        """Waits until Chromium has done starting or tidying up, and returns its CPU time."""
        before = -1
        while (now := self.cpu_seconds()) - before > 0.03:
            before = now
            time.sleep(1)
        return now

    def resize(self, width, height, scale=1):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=scale, mobile=False)

    def prefer(self, scheme):
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def text(self, element):
        return self.evaluate(f"document.getElementById('{element}').innerText")

    def area(self, element):
        return self.evaluate(
            f"document.getElementById('{element}').getBoundingClientRect().toJSON()")

    def centre(self, element):
        area = self.area(element)
        return area["left"] + area["width"] / 2, area["top"] + area["height"] / 2

    def type(self, text):
        self.call("Input.insertText", text=text)
        self.settle()

    def press(self, *keys, shift=False):
        for key in keys:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, modifiers=8 * shift,
                      text=key if len(key) == 1 else "")
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key)
        self.settle()

    def move(self, x, y):
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        self.settle()

    def click(self, x, y):
        for phase in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=phase, x=x, y=y, button="left",
                      clickCount=1)
        self.settle()

    def drag(self, *places):
        phases = ["mousePressed"] + ["mouseMoved"] * (len(places) - 1) + ["mouseReleased"]
        for phase, (x, y) in zip(phases, (*places, places[-1])):
            self.call("Input.dispatchMouseEvent", type=phase, x=x, y=y, button="left", buttons=1,
                      clickCount=1)
        self.settle()

    def tap(self, x, y):
        self.evaluate("window.tapped = false;"
                      "addEventListener('click', () => tapped = true, {capture: true, once: true})")
        # Both go at once, since a delay between them would make a long press.
        for phase, points in ("touchStart", [{"x": x, "y": y}]), ("touchEnd", []):
            self.send("Input.dispatchTouchEvent", type=phase, touchPoints=points)
        self.wait_for("tapped")
        self.settle()

    def swipe(self, *places):
        for index, (x, y) in enumerate(places):
            self.call("Input.dispatchTouchEvent", type="touchMove" if index else "touchStart",
                      touchPoints=[{"x": x, "y": y}])
        # Lifted in motion, a finger starts a fling, and the next tap only stops that.
        time.sleep(0.2)
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.settle()
        self.settle()
