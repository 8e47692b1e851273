//! Messages to the client. They leave in the order in which they were posted, and posting never waits.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Notify, mpsc, watch};
use tower_lsp::Client;
use tower_lsp::lsp_types::notification::{LogMessage, Progress, PublishDiagnostics};
use tower_lsp::lsp_types::request::WorkDoneProgressCreate;
use tower_lsp::lsp_types::*;

use crate::capabilities::Abilities;
use crate::protocol::{StatusParams, VerificationStatus};

/// The least time between two requests to redraw, or two reports of progress.
const PAUSE: Duration = Duration::from_millis(100);

pub enum Message {
    Diagnostics(PublishDiagnosticsParams),
    Status(StatusParams),
    InternalError(String),
}

pub struct Outbox {
    messages: mpsc::UnboundedSender<Message>,
    redraw: Arc<Notify>,
    open_assertions: watch::Sender<usize>,
}

impl Outbox {
    pub fn new(client: Client) -> Outbox {
        let (messages, mut posted) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            while let Some(message) = posted.recv().await {
                match message {
                    Message::Diagnostics(params) => client.send_notification::<PublishDiagnostics>(params).await,
                    Message::Status(params) => client.send_notification::<VerificationStatus>(params).await,
                    Message::InternalError(message) => {
                        let params = LogMessageParams { typ: MessageType::ERROR, message };
                        client.send_notification::<LogMessage>(params).await;
                    }
                }
            }
        });
        Outbox { messages, redraw: Arc::default(), open_assertions: watch::Sender::new(0) }
    }

    /// Starts what only some clients understand.
    pub fn serve(&self, client: &Client, abilities: Abilities) {
        tokio::spawn(request_redraws(client.clone(), abilities, self.redraw.clone()));
        if abilities.progress {
            tokio::spawn(report_progress(client.clone(), self.open_assertions.subscribe()));
        }
    }

    pub fn post(&self, message: Message) {
        if matches!(message, Message::Status(_) | Message::Diagnostics(_)) {
            self.redraw.notify_one();
        }
        // The receiver ends only with the process.
        let _ = self.messages.send(message);
    }

    pub fn set_open_assertions(&self, count: usize) {
        self.open_assertions.send_if_modified(|known| std::mem::replace(known, count) != count);
    }
}

async fn request_redraws(client: Client, abilities: Abilities, redraw: Arc<Notify>) {
    loop {
        redraw.notified().await;
        // A client that fails to redraw is asked again after the next change.
        if abilities.refreshes_lenses {
            let _ = client.code_lens_refresh().await;
        }
        if abilities.refreshes_hints {
            let _ = client.inlay_hint_refresh().await;
        }
        tokio::time::sleep(PAUSE).await;
    }
}

async fn report_progress(client: Client, mut open: watch::Receiver<usize>) -> Option<()> {
    for number in 1.. {
        open.wait_for(|&count| count > 0).await.ok()?;
        let token = NumberOrString::String(format!("verification/{number}"));
        let create = WorkDoneProgressCreateParams { token: token.clone() };
        client.send_request::<WorkDoneProgressCreate>(create).await.ok()?;
        let send = |value| {
            let params = ProgressParams { token: token.clone(), value: ProgressParamsValue::WorkDone(value) };
            client.send_notification::<Progress>(params)
        };
        send(WorkDoneProgress::Begin(WorkDoneProgressBegin { title: "Verifying".into(), ..Default::default() })).await;
        while let count @ 1.. = { *open.borrow_and_update() } {
            let message = Some(format!("{count} {} left", if count == 1 { "assertion" } else { "assertions" }));
            send(WorkDoneProgress::Report(WorkDoneProgressReport { message, ..Default::default() })).await;
            tokio::time::sleep(PAUSE).await;
            open.changed().await.ok()?;
        }
        send(WorkDoneProgress::End(WorkDoneProgressEnd::default())).await;
    }
    None
}
