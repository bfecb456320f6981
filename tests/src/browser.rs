//! Headless Chromium, used as a reader would: with the mouse and the keyboard, through its DevTools protocol.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::environment::tool;

/// What the expressions of tests may use. They look only at the section that is shown.
const PRELUDE: &str = r#"
    const shown = () => document.querySelector("section:not([hidden])") ?? document;
    const all = (selector) => [...(selector.startsWith("nav") ? document : shown()).querySelectorAll(selector)];
    const one = (selector) => all(selector)[0];
    const texts = (selector) => all(selector).map((element) => element.textContent.trim());
    const holding = (selector, text) => all(selector).find((element) => element.textContent.includes(text));
    const isInSight = (element) => {
        const { left, top, height } = element.getBoundingClientRect();
        const x = Math.max(left, element.closest(".scroll, .rows").getBoundingClientRect().left) + 6;
        return element.contains(document.elementFromPoint(x, top + height / 2));
    };
    const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
"#;

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
];

pub struct Browser {
    child: Child,
    replies: BufReader<ChildStdout>,
    session: Value,
    calls: u64,
    _profile: TempDir,
}

impl Browser {
    /// `None` if Chromium is missing.
    pub fn open(page: &Path, [width, height]: [u32; 2]) -> Option<Self> {
        let profile = tempfile::tempdir().unwrap();
        // The protocol goes over the descriptors 3 and 4.
        let mut command = Command::new("sh");
        command.args(["-c", r#"exec timeout 120 "$@" 3<&0 4>&1 >/dev/null 2>&1"#, "sh"]);
        command.arg(tool("chromium")?).args(FLAGS);
        // It has no sandbox for root.
        command.args((profile.path().metadata().unwrap().uid() == 0).then_some("--no-sandbox"));
        command.arg(format!("--user-data-dir={}", profile.path().display()));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut browser =
            Self { child, replies, session: Value::Null, calls: 0, _profile: profile };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attach = json!({ "targetId": target["targetId"], "flatten": true });
        browser.session = browser.call("Target.attachToTarget", attach)["sessionId"].take();
        let window =
            json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        browser.call("Emulation.setDeviceMetricsOverride", window);
        browser.call("Page.enable", json!({}));
        browser.go_to(page);
        Some(browser)
    }

    fn send(&mut self, method: &str, params: Value) {
        self.calls += 1;
        let mut message = json!({ "id": self.calls, "method": method, "params": params });
        if !self.session.is_null() {
            message["sessionId"] = self.session.clone();
        }
        self.child.stdin.as_ref().unwrap().write_all(format!("{message}\0").as_bytes()).unwrap();
    }

    fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            let message: Value =
                serde_json::from_slice(bytes.strip_suffix(&[0]).expect("Chromium has ended"))
                    .unwrap();
            assert!(message["error"].is_null(), "{message}");
            if is_wanted(&message) {
                return message;
            }
        }
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        let id = self.calls;
        self.receive(|message| message["id"] == id)["result"].take()
    }

    fn load(&mut self, method: &str, params: Value) {
        self.send(method, params);
        self.receive(|message| message["method"] == "Page.loadEventFired");
    }

    pub fn go_to(&mut self, page: &Path) {
        self.load("Page.navigate", json!({ "url": format!("file://{}", page.display()) }));
    }

    pub fn reload(&mut self) {
        self.load("Page.reload", json!({}));
    }

    /// The value of some JavaScript, once the page has been drawn.
    #[track_caller]
    pub fn see(&mut self, expression: &str) -> Value {
        let expression =
            format!("(async () => {{ {PRELUDE} await frame(); return {expression}; }})()");
        let params =
            json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        let mut reply = self.call("Runtime.evaluate", params);
        assert!(reply["exceptionDetails"].is_null(), "{:#}", reply["result"]);
        reply["result"]["value"].take()
    }

    #[track_caller]
    pub fn text(&mut self, expression: &str) -> String {
        self.see(&format!("String({expression})")).as_str().unwrap().into()
    }

    /// Waits for a condition, such as that a section has been unpacked.
    #[track_caller]
    pub fn expect(&mut self, condition: &str) {
        assert!(
            (0..300).any(|_| self.see(&format!("Boolean({condition})")) == true),
            "{condition}"
        );
    }

    /// Scrolls to an element, and gives a point that is so far across what shows of it.
    #[track_caller]
    pub fn locate(&mut self, element: &str, part: f64) -> [f64; 2] {
        self.see(&format!("{element}.scrollIntoView({{ block: 'center', inline: 'nearest' }})"));
        let edges = self.see(&format!(
            "[{element}, {element}.closest('.card')].map((it) => it.getBoundingClientRect().toJSON())"
        ));
        let edge = |of: usize, name: &str| edges[of][name].as_f64().unwrap();
        let (left, right) = (edge(0, "left"), edge(0, "right").min(edge(1, "right")));
        [left + (right - left) * part, (edge(0, "top") + edge(0, "bottom")) / 2.0]
    }

    fn mouse(&mut self, kind: &str, [x, y]: [f64; 2], button: &str, clicks: u32) {
        let event = json!({ "type": kind, "x": x, "y": y, "button": button, "clickCount": clicks });
        self.call("Input.dispatchMouseEvent", event);
    }

    pub fn point_at(&mut self, point: [f64; 2]) {
        self.mouse("mouseMoved", point, "none", 0);
    }

    pub fn click_at(&mut self, point: [f64; 2], times: u32) {
        for clicks in 1..=times {
            self.mouse("mousePressed", point, "left", clicks);
            self.mouse("mouseReleased", point, "left", clicks);
        }
    }

    #[track_caller]
    pub fn click(&mut self, element: &str) {
        let point = self.locate(element, 0.5);
        self.click_at(point, 1);
    }

    pub fn drag(&mut self, from: [f64; 2], to: [f64; 2]) {
        self.point_at(from);
        self.mouse("mousePressed", from, "left", 1);
        self.mouse("mouseMoved", to, "left", 0);
        self.mouse("mouseReleased", to, "left", 1);
    }

    pub fn press(&mut self, key: &str) {
        self.call("Input.dispatchKeyEvent", json!({ "type": "keyDown", "key": key }));
    }

    pub fn type_text(&mut self, text: &str) {
        self.call("Input.insertText", json!({ "text": text }));
    }
}

impl Drop for Browser {
    /// Chromium ends when its pipe is closed, which waiting does first.
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}
