//! A solver's process. Threads serve its pipes, so that it can never block us.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use sal_ir::{Control, Interrupt};

use crate::slices::slices;

/// What makes well-known solvers read a dialogue from their input.
const USUAL_ARGUMENTS: [(&str, &str); 3] = [("yices-smt2", "--incremental"), ("cvc5", "--incremental"), ("z3", "-in")];

enum News {
    /// One S-expression.
    Reply(String),
    Ended,
    Cancelled,
}

pub(super) struct Process {
    child: Child,
    input: Sender<String>,
    news: Receiver<News>,
    wake: Interrupt,
    /// The start of its error output, once that ends.
    complaint: Receiver<String>,
}

impl Process {
    pub fn start(command: &str) -> io::Result<Process> {
        let mut words: Vec<&str> =
            if Path::new(command).is_file() { vec![command] } else { command.split_whitespace().collect() };
        let program = *words.first().ok_or(io::ErrorKind::InvalidInput)?;
        let usual =
            USUAL_ARGUMENTS.iter().find(|it| words.len() == 1 && Path::new(program).file_stem() == Some(it.0.as_ref()));
        words.extend(usual.map(|it| it.1));
        let mut command = Command::new(program);
        let mut child =
            command.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (Some(mut stdin), Some(stdout), Some(mut stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are piped")
        };
        let (input, texts) = mpsc::channel::<String>();
        thread::spawn(move || texts.iter().try_for_each(|text| stdin.write_all(text.as_bytes())));
        let (complain, complaint) = mpsc::channel();
        thread::spawn(move || {
            let mut start = Vec::new();
            _ = stderr.by_ref().take(2000).read_to_end(&mut start);
            _ = io::copy(&mut stderr, &mut io::sink());
            _ = complain.send(String::from_utf8_lossy(&start).into_owned());
        });
        let (sender, news) = mpsc::channel();
        let waker = sender.clone();
        thread::spawn(move || read_replies(stdout, &sender));
        Ok(Process { child, input, news, wake: Arc::new(move || drop(waker.send(News::Cancelled))), complaint })
    }

    /// The next reply after `text`, or `None` if we must stop first.
    pub fn ask(&self, text: String, control: &Control, deadline: Instant) -> Result<Option<String>, String> {
        // If it has ended, its output tells why.
        _ = self.input.send(text);
        for slice in slices(control, deadline) {
            match control.interruptible(&self.wake, || self.news.recv_timeout(slice)) {
                Some(Ok(News::Reply(reply))) => return Ok(Some(reply)),
                Some(Ok(News::Ended)) => {
                    let words = self.complaint.recv_timeout(Duration::from_secs(1)).unwrap_or_default();
                    let separator = if words.trim().is_empty() { "" } else { ": " };
                    return Err(format!("it ended without an answer{separator}{words}"));
                }
                Some(Ok(News::Cancelled) | Err(_)) | None => {}
            }
        }
        Ok(None)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn read_replies(output: impl Read, news: &Sender<News>) {
    let (mut reply, mut open, mut is_quoted) = (String::new(), 0i64, false);
    for line in BufReader::new(output).lines().map_while(Result::ok) {
        for character in line.chars() {
            is_quoted ^= character == '"';
            open += i64::from(!is_quoted) * (i64::from(character == '(') - i64::from(character == ')'));
        }
        reply.extend([&line, "\n"]);
        if open <= 0 && !line.trim().is_empty() {
            _ = news.send(News::Reply(std::mem::take(&mut reply)));
        }
    }
    _ = news.send(if reply.trim().is_empty() { News::Ended } else { News::Reply(reply) });
}
