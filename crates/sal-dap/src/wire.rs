//! Messages of the Debug Adapter Protocol on standard input and output.

use std::cell::Cell;
use std::io::{self, BufRead, Read, Write};
use std::sync::mpsc::{self, Receiver};

use sal_verify::debug::Interrupter;
use serde::Deserialize;
use serde_json::{Value, json};

const MAX_HEADER: u64 = 4096;
const MAX_BODY: u64 = 256 << 20;

#[derive(Deserialize)]
pub(crate) struct Request {
    pub seq: i64,
    pub command: String,
    #[serde(default)]
    pub arguments: Value,
}

pub(crate) struct Wire {
    requests: Receiver<io::Result<Request>>,
    sent: Cell<i64>,
    pub interrupter: Interrupter,
}

impl Request {
    /// These are heard while the session is busy.
    fn interrupts(&self) -> bool {
        ["pause", "disconnect", "terminate"].contains(&self.command.as_str())
    }
}

impl Wire {
    pub fn open() -> io::Result<Wire> {
        let ((sender, requests), interrupter) = (mpsc::channel(), Interrupter::default());
        let alarm = interrupter.clone();
        std::thread::Builder::new().spawn(move || {
            let mut input = io::stdin().lock();
            while let Some(body) = read(&mut input).transpose() {
                let is_lost = body.is_err();
                let request = body.and_then(|body| Ok(serde_json::from_slice::<Request>(&body)?));
                if request.as_ref().is_ok_and(Request::interrupts) {
                    alarm.interrupt();
                }
                if sender.send(request).is_err() || is_lost {
                    break;
                }
            }
            alarm.interrupt();
        })?;
        Ok(Wire { requests, sent: Cell::new(0), interrupter })
    }

    /// `None` once the client has gone.
    pub fn next(&self) -> Option<Request> {
        loop {
            match self.requests.recv().ok()? {
                Ok(request) => {
                    if request.interrupts() {
                        self.interrupter.clear();
                    }
                    return Some(request);
                }
                Err(error) => self.say(&format!("A request cannot be read: {error}.")),
            }
        }
    }

    pub fn respond(&self, request: &Request, outcome: Result<Value, String>) {
        let mut message = json!({"type": "response", "request_seq": request.seq, "command": request.command});
        message["success"] = outcome.is_ok().into();
        match outcome {
            Ok(body) => message["body"] = body,
            Err(why) => message["message"] = why.into(),
        }
        self.send(message);
    }

    pub fn event(&self, event: &str, body: Value) {
        self.send(json!({"type": "event", "event": event, "body": body}));
    }

    /// In the debug console.
    pub fn say(&self, text: &str) {
        self.event("output", json!({"category": "console", "output": format!("{text}\n")}));
    }

    /// If the client has gone, its input ends too.
    fn send(&self, mut message: Value) {
        self.sent.set(self.sent.get() + 1);
        message["seq"] = self.sent.get().into();
        let (body, mut output) = (message.to_string(), io::stdout().lock());
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        let _ = output.write_all(frame.as_bytes()).and_then(|()| output.flush());
    }
}

fn read(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length = None;
    loop {
        let mut line = String::new();
        if input.take(MAX_HEADER).read_line(&mut line)? == 0 {
            return Ok(None);
        }
        match line.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => length = value.trim().parse().ok(),
            _ if line.trim().is_empty() => break,
            _ => {}
        }
    }
    let length = length.filter(|&length| length <= MAX_BODY);
    let mut body = Vec::new();
    input.take(length.ok_or_else(|| io::Error::other("it has no usable Content-Length"))?).read_to_end(&mut body)?;
    Ok(Some(body))
}
