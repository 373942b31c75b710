"""One user's browser window, logged in to the real Cockpit, with corral's page in it."""

import base64
import json
import re
import tempfile
import time
from pathlib import Path

from harness.users import PATIENCE, root

from .chromium import ProtocolError

ADDRESS = "http://localhost:9090/corral"
PASSWORD = "only-in-this-testbed"
ADMINISTRATOR = "admin1"
KEYS = {"Enter": 13, "Tab": 9, "Escape": 27, "Backspace": 8}

# What each expression can use. Cockpit has the page in a frame of the same origin.
PRELUDE = """
const frame = document.querySelector('iframe[name$="/corral"]');
const page = frame?.contentDocument ?? document;
const all = selector => [...page.querySelectorAll(selector)];
const text = selector => all(selector).map(each => each.innerText ?? each.textContent).join("\\n");
const control = label => [...(page.querySelector("dialog") ?? page).querySelectorAll(
    "a, button, input, select, textarea")].find(each => [each.innerText, each.ariaLabel,
        each.labels?.[0]?.innerText, each.id].some(name => name?.trim() === label));
const rows = card => all(`[aria-label="${card}"] tbody tr`).map(row => Object.fromEntries(
    [...row.cells].map(cell => [cell.dataset.title, cell.textContent])));
const aimAt = target => {
    if (!target)
        return null;
    window.wasHit = false;
    window.aiming?.abort();
    window.aiming = new AbortController();
    page.addEventListener("click", event => {
        window.wasHit = target.contains(event.target);
        if (!window.wasHit) {
            event.preventDefault();
            event.stopPropagation();
        }
    }, {capture: true, once: true, signal: window.aiming.signal});
    target.scrollIntoView({block: "center"});
    const [box, offset] = [target, frame].map(each => each.getBoundingClientRect());
    return {x: offset.x + box.x + box.width / 2, y: offset.y + box.y + box.height / 2};
};
"""


def manual_block(word):
    """The commands of docs/web.md that have this word."""
    page = Path("/usr/share/doc/corral/docs/web.md").read_text()
    blocks = re.findall(r"^```sh\n(.*?)^```", page, re.M | re.S)
    (block,) = (each for each in blocks if word in each)
    return block


def open_cockpit():
    """On the loopback address. Gives the test users a password, and adds one who has sudo."""
    root("useradd", "--create-home", "--shell", "/bin/bash", "--groups", "sudo", ADMINISTRATOR)
    root("chpasswd", "--crypt-method", "SHA256", input="".join(
        f"{user}:{PASSWORD}\n" for user in ("alice", "bob", "operator1", ADMINISTRATOR)))
    # Cockpit would load its other pages too, which then hear of every job's units.
    Path("/etc/cockpit/systemd.override.json").write_text('{"preload": []}')
    root("sh", "-ec", manual_block("ListenStream"))
    root("systemctl", "start", "systemd-user-sessions", "cockpit.socket", "corrald")


class Console:
    def __init__(self, browser, user, address=ADDRESS):
        self.user = user
        # What the page has thrown or logged as an error, and what has passed over its socket.
        self.errors = []
        self.received = []
        self.sent = []
        self._browser = browser
        self._context = browser.call("Target.createBrowserContext")["browserContextId"]
        target = browser.call("Target.createTarget", url="about:blank",
                              browserContextId=self._context)["targetId"]
        self._session = browser.call("Target.attachToTarget", targetId=target,
                                     flatten=True)["sessionId"]
        browser.listeners[self._session] = self._note
        for domain in ("Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1400, 1000)
        self._log_in(address)

    def _note(self, event, details):
        if event == "Network.webSocketFrameReceived":
            self.received.append(details["response"]["payloadData"])
        elif event == "Network.webSocketFrameSent":
            self.sent.append(details["response"]["payloadData"])
        elif (event == "Runtime.exceptionThrown"
              or event == "Log.entryAdded" and details["entry"]["level"] == "error") \
                and "/corral/" in json.dumps(details):
            self.errors.append(details)

    def _log_in(self, address):
        self.call("Page.navigate", url=address)
        self.wait("control('login-user-input')?.offsetParent")
        # As Cockpit remembers that administrative access was turned on.
        access = "any" if self.user == ADMINISTRATOR else "none"
        self.get(f"localStorage.setItem('superuser:{self.user}', '{access}')")
        self.fill({"login-user-input": self.user, "login-password-input": PASSWORD})
        self.press("Enter")
        # Until Cockpit has marked the frame as ready, it undoes a change of the frame's address.
        self.wait("frame?.dataset.ready && text('h1').startsWith('Jobs on')")

    def close(self):
        self._browser.call("Target.disposeBrowserContext", browserContextId=self._context)

    def call(self, method, **parameters):
        return self._browser.call(method, self._session, **parameters)

    def get(self, expression):
        answer = self.call("Runtime.evaluate", awaitPromise=True, returnByValue=True,
                           expression=f"(async () => {{ {PRELUDE} return {expression}; }})()")
        assert "exceptionDetails" not in answer, answer["exceptionDetails"]
        return answer["result"].get("value")

    def until(self, condition, what="the condition"):
        """Asks again after each change of the page, until it gives something true."""
        change = """new Promise(resolve => {
            const observer = new MutationObserver(() => { observer.disconnect(); resolve(); });
            observer.observe(page, {subtree: true, childList: true, characterData: true,
                                    attributes: true});
            setTimeout(() => { observer.disconnect(); resolve(); }, 250); })"""
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                if result := condition():
                    return result
                assert time.monotonic() < deadline, \
                    f"{self.user} waits in vain for {what}:\n{self.text()}\n{self.errors}"
                self.get(change)
            except ProtocolError:  # One document is giving way to another.
                if time.monotonic() > deadline:
                    raise

    def wait(self, expression):
        self.until(lambda: self.get(f"Boolean({expression})"), expression)

    def text(self, selector="body"):
        return self.get(f"text({json.dumps(selector)})")

    def see(self, words, selector="body"):
        self.until(lambda: words in self.text(selector), f'"{words}" in {selector}')

    def rows(self, card):
        return self.get(f"rows({json.dumps(card)})")

    def see_rows(self, card, column, values):
        """Waits until that column has just those values, and gives the rows."""
        def listed():
            rows = self.rows(card)
            return [row.get(column) for row in rows] == values and [rows]
        return self.until(listed, f"{values} under {column}")[0]

    def has(self, label):
        return self.get(f"Boolean(control({json.dumps(label)}))")

    def go(self, path):
        """Opens a view afresh, as a link to it would, and waits until it has loaded."""
        self.get("void page.querySelector('dialog')?.close()")
        for step in ("/job/elsewhere", path):
            self.get(f"""new Promise(resolve => {{
                const {{ cockpit, location }} = frame.contentWindow;
                if (location.hash === {json.dumps("#" + step)})
                    return resolve();
                cockpit.addEventListener("locationchanged", () => resolve());
                location.hash = {json.dumps(step)}; }})""")
        self.wait("!all('.loading').length")

    def click(self, label):
        """With the mouse, on the link, button or field that has this label. If a refresh moves it
        away from under the mouse, that click is swallowed, and another is made."""
        def attempt():
            if not (place := self.get(f"aimAt(control({json.dumps(label)}))")):
                return False
            for kind in ("mousePressed", "mouseReleased"):
                self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1,
                          **place)
            return self.get("window.wasHit")
        self.until(attempt, f"a click on {label}")

    def type(self, words):
        self.call("Input.insertText", text=words)

    def fill(self, fields):
        for label, words in fields.items():
            find = f"control({json.dumps(label)})"
            self.wait(find)
            self.get(f"({find}.focus(), {find}.select())")
            self.type(words) if words else self.press("Backspace")

    def set(self, label, value):
        """For menus and dates, whose pickers are not part of the page."""
        self.get(f"""(found => {{ found.value = {json.dumps(value)};
            found.dispatchEvent(new Event("change")); }})(control({json.dumps(label)}))""")

    def press(self, key):
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key, code=key,
                      windowsVirtualKeyCode=KEYS[key],
                      text="\r" if (key, kind) == ("Enter", "keyDown") else "")

    def download(self, label):
        """The name and the content of the file that this button gives."""
        with tempfile.TemporaryDirectory() as folder:
            self._browser.call("Browser.setDownloadBehavior", behavior="allow", eventsEnabled=True,
                               browserContextId=self._context, downloadPath=folder)
            states = []
            self._browser.listeners[None] = lambda _, details: states.append(details.get("state"))
            self.click(label)
            self.until(lambda: self.get("true") and "completed" in states, "the download")
            (path,) = Path(folder).iterdir()
            return path.name, path.read_bytes()

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def emulate(self, media="", scheme="light"):
        self.call("Emulation.setEmulatedMedia", media=media,
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def picture(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
