//! A client that speaks to the real binary.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::ops::Range;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

pub const STATUS: &str = "sal/verificationStatus";
pub const DIAGNOSTICS: &str = "textDocument/publishDiagnostics";

/// Only a test that is about to fail waits this long.
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Editor {
    pub server: Child,
    incoming: Receiver<Value>,
    /// The server's notifications and requests so far.
    pub heard: Vec<Value>,
    latest: HashMap<(String, String), Value>,
    answers: HashMap<u64, Value>,
    documents: HashMap<String, (i64, String)>,
    next_id: u64,
}

fn read_message(input: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        (input.read_line(&mut header).ok()? > 0).then_some(())?;
    }
    let length = header.lines().find_map(|line| line.strip_prefix("Content-Length: ")).unwrap().parse().unwrap();
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}

pub fn position(text: &str, offset: usize) -> Value {
    let before = &text[..offset];
    let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
    json!({"line": before.matches('\n').count(), "character": column})
}

pub fn offset(text: &str, position: &Value) -> usize {
    let lines = text.split_inclusive('\n').take(position["line"].as_u64().unwrap() as usize);
    let start: usize = lines.map(str::len).sum();
    let units: Vec<u16> = text[start..].encode_utf16().take(position["character"].as_u64().unwrap() as usize).collect();
    start + String::from_utf16(&units).unwrap().len()
}

pub fn offsets(text: &str, range: &Value) -> Range<usize> {
    offset(text, &range["start"])..offset(text, &range["end"])
}

impl Editor {
    /// `params` are those of `initialize`.
    pub fn start(mut command: Command, mut params: Value) -> Editor {
        let mut server = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, incoming)) = (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || std::iter::from_fn(|| read_message(&mut output)).try_for_each(|it| sender.send(it)));
        let (heard, latest, answers, documents) = Default::default();
        let mut editor = Editor { server, incoming, heard, latest, answers, documents, next_id: 0 };
        if params["capabilities"].is_null() {
            params["capabilities"] = json!({});
        }
        editor.request("initialize", params);
        editor.notify("initialized", json!({}));
        editor
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        message.as_object_mut().unwrap().retain(|key, value| key != "params" || !value.is_null());
        self.send_text(&message.to_string());
    }

    pub fn send_text(&mut self, body: &str) {
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.server.stdin.as_mut().unwrap().write_all(frame.as_bytes()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({"method": method, "params": params}));
    }

    /// Sends a request without waiting for its answer.
    pub fn ask(&mut self, method: &str, params: Value) -> u64 {
        self.next_id += 1;
        self.send(json!({"id": self.next_id, "method": method, "params": params}));
        self.next_id
    }

    /// The whole response.
    pub fn answer(&mut self, id: u64) -> Value {
        self.wait("an answer", |editor| editor.answers.contains_key(&id));
        self.answers.remove(&id).unwrap()
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.ask(method, params);
        let mut response = self.answer(id);
        assert!(response["error"].is_null(), "{method}: {response}");
        response["result"].take()
    }

    pub fn wait(&mut self, what: &str, is_there: impl Fn(&Editor) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !is_there(self) {
            let message = self.incoming.recv_timeout(deadline.saturating_duration_since(Instant::now()));
            let message = message.unwrap_or_else(|cause| panic!("no {what} ({cause}); last heard {:#?}", self.latest));
            let Some(method) = message["method"].as_str() else {
                self.answers.insert(message["id"].as_u64().unwrap(), message);
                continue;
            };
            if !message["id"].is_null() {
                self.send(json!({"id": message["id"], "result": null}));
            }
            let uri = message["params"]["uri"].as_str().unwrap_or_default();
            self.latest.insert((method.to_owned(), uri.to_owned()), message["params"].clone());
            self.heard.push(message);
        }
    }

    pub fn open_as(&mut self, uri: &str, language: &str, text: &str) {
        self.documents.insert(uri.to_owned(), (1, text.to_owned()));
        self.latest.retain(|(_, about), _| about != uri);
        let item = json!({"uri": uri, "languageId": language, "version": 1, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": item}));
    }

    pub fn open(&mut self, uri: &str, text: &str) {
        self.open_as(uri, "sal", text);
    }

    pub fn text(&self, uri: &str) -> &str {
        &self.documents[uri].1
    }

    pub fn version(&self, uri: &str) -> i64 {
        self.documents[uri].0
    }

    pub fn edit(&mut self, uri: &str, range: Range<usize>, new: &str) {
        let (version, text) = self.documents.get_mut(uri).unwrap();
        let change =
            json!({"range": {"start": position(text, range.start), "end": position(text, range.end)}, "text": new});
        text.replace_range(range, new);
        *version += 1;
        let params = json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": [change]});
        self.notify("textDocument/didChange", params);
    }

    /// Replaces the first occurrence of `old`.
    pub fn replace(&mut self, uri: &str, old: &str, new: &str) {
        let start = self.text(uri).find(old).unwrap();
        self.edit(uri, start..start + old.len(), new);
    }

    /// The parameters of a request about the place where `needle` first starts.
    pub fn at(&self, uri: &str, needle: &str) -> Value {
        let place = position(self.text(uri), self.text(uri).find(needle).unwrap());
        json!({"textDocument": {"uri": uri}, "position": place, "range": {"start": place, "end": place}})
    }

    /// The last such notification, if it is about the document's current version.
    pub fn current(&self, method: &str, uri: &str) -> Option<&Value> {
        self.latest.get(&(method.to_owned(), uri.to_owned())).filter(|it| it["version"] == self.version(uri))
    }

    /// Waits until the codes last published for a closed file are these.
    pub fn expect_closed(&mut self, uri: &str, codes: &[&str]) {
        self.wait("the errors of a closed file", |editor| {
            let last = editor.latest.get(&(DIAGNOSTICS.to_owned(), uri.to_owned()));
            last.is_some_and(|it| it["diagnostics"].as_array().unwrap().iter().map(|it| &it["code"]).eq(codes))
        });
    }

    pub fn diagnostics(&mut self, uri: &str) -> Vec<Value> {
        self.wait("diagnostics", |editor| editor.current(DIAGNOSTICS, uri).is_some());
        self.current(DIAGNOSTICS, uri).unwrap()["diagnostics"].as_array().unwrap().clone()
    }

    /// Such as `bounded proved, never_two running`.
    pub fn statuses(&self, uri: &str) -> Option<String> {
        let assertions = self.current(STATUS, uri)?["assertions"].as_array().unwrap().iter();
        let words = |it: &Value| format!("{} {}", it["name"].as_str().unwrap(), it["status"].as_str().unwrap());
        Some(assertions.map(words).collect::<Vec<_>>().join(", "))
    }

    pub fn expect(&mut self, uri: &str, statuses: &str) {
        self.wait(statuses, |editor| editor.statuses(uri).as_deref() == Some(statuses));
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
