//! The language server: the protocol around `sal-ide` and `sal-verify`.
//!
//! One asynchronous thread speaks to the client and applies edits. Requests read snapshots on other threads. The
//! analyst checks documents after each change and alone decides which verdicts survive it; the planner starts runs.

mod analysis;
mod analyst;
mod capabilities;
mod closed;
mod commands;
mod diagnostics;
mod documents;
mod features;
mod generation;
mod input;
mod lines;
mod outbox;
mod patch;
mod proofs;
mod protocol;
mod questions;
mod server;
mod state;
mod view;
mod waivers;

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::{io, process, thread};

use sal_ir::address_space;
use tower::ServiceExt;
use tower_lsp::LspService;
use tower_lsp::jsonrpc::Request;

use outbox::Outbox;
use server::Server;
use state::Shared;

/// Edits wait when this many requests are open, and some, such as a search for deadlocks, take long.
const MAX_OPEN_REQUESTS: usize = 256;

const INTERNAL_ERROR: i32 = 4;

/// Serves on standard input and output, and ends the process when the client exits or hangs up.
pub fn serve() -> io::Result<std::convert::Infallible> {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    if address_space::limit().is_some() {
        // Two of them read and write.
        runtime.max_blocking_threads(5);
    }
    let runtime = runtime.enable_time().thread_stack_size(stack_size()).build()?;
    let _context = runtime.enter();
    let service = LspService::build(|client| Server { shared: Shared::new(Outbox::new(client.clone())), client });
    let (service, socket) = service
        .custom_method("sal/result", Server::result)
        .custom_method("sal/instances", Server::instances)
        .custom_method("sal/plots", Server::plots)
        .custom_method("sal/reach", Server::reach)
        .custom_method("sal/finding", Server::finding)
        .custom_method("sal/simulate", Server::simulate)
        .custom_method("sal/tests", Server::tests)
        .custom_method("sal/deadlock", Server::deadlock)
        .custom_method("sal/abstraction", Server::abstraction)
        .finish();
    start("analyst", analyst::run, service.inner().shared.clone())?;
    start("planner", proofs::planner::run, service.inner().shared.clone())?;

    // tower-lsp would go on after `exit` until its input closes.
    let mut is_shut_down = false;
    let service = service.map_request(move |request: Request| {
        is_shut_down |= request.method() == "shutdown";
        if request.method() == "exit" {
            process::exit(i32::from(!is_shut_down));
        }
        match request.id() {
            // It has no parameters, but some clients send empty ones.
            Some(id) if request.method() == "shutdown" => Request::build("shutdown").id(id.clone()).finish(),
            _ => request,
        }
    });
    let server = tower_lsp::Server::new(input::readable_messages(), tokio::io::stdout(), socket);
    runtime.block_on(server.concurrency_level(MAX_OPEN_REQUESTS).serve(service));
    process::exit(0)
}

fn stack_size() -> usize {
    address_space::share(sal_syntax::STACK_SIZE, 20)
}

/// A server that has lost one of these threads would show old verdicts for ever, so it ends and the client restarts it.
fn start(name: &str, work: fn(&Arc<Shared>), shared: Arc<Shared>) -> io::Result<()> {
    let thread = thread::Builder::new().name(name.to_owned()).stack_size(stack_size()).spawn(move || {
        let _ = panic::catch_unwind(AssertUnwindSafe(|| work(&shared)));
        process::exit(INTERNAL_ERROR)
    });
    thread.map(drop)
}
