use serde_json::{Value, json};

use super::{on_demand, whole};
use crate::support::{COUNTER, Sandbox};

#[test]
fn exit_ends_the_process_while_its_input_is_open() {
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER)]);
    for (shuts_down, status) in [(true, 0), (false, 1)] {
        let (mut editor, _) = sandbox.editing("counter.sal", json!({}));
        if shuts_down {
            editor.request("shutdown", Value::Null);
        }
        editor.notify("exit", Value::Null);
        let _input = editor.server.stdin.take();
        assert_eq!(editor.server.wait().unwrap().code(), Some(status));
    }
}

#[test]
fn a_bad_request_fails_alone() {
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER)]);
    let (mut editor, uri) = sandbox.editing("counter.sal", json!({"verifyOn": "never"}));
    for (method, params) in [
        ("textDocument/documentSymbol", whole(&sandbox.uri("closed.sal"))),
        ("textDocument/codeLens", whole(&sandbox.uri("closed.sal"))),
        ("textDocument/hover", json!({"position": 3})),
        ("workspace/executeCommand", json!({"command": "sal.verify", "arguments": [uri, "missing"]})),
        ("workspace/executeCommand", json!({"command": "sal.tryLonger", "arguments": [uri]})),
        ("sal/simulate", json!({"uri": uri, "module": "missing"})),
    ] {
        let id = editor.ask(method, params);
        assert!(editor.answer(id)["error"]["message"].is_string(), "{method}");
    }
    assert!(editor.hover(&uri, "x <= 3").contains("INTEGER"));
    assert!(editor.heard.iter().any(|it| it["params"]["message"].to_string().contains("ignores its settings")));
}

#[test]
fn closing_a_document_clears_its_diagnostics() {
    let sandbox = Sandbox::with(&[("other.sal", COUNTER)]);
    let (mut editor, uri) = sandbox.editing("other.sal", on_demand());
    assert_eq!(editor.codes(&uri), ["context-name"]);
    editor.notify("textDocument/didClose", whole(&uri));
    editor.wait("the end", |editor| editor.heard.iter().any(|it| it["params"]["diagnostics"] == json!([])));
}

#[cfg(target_os = "linux")]
mod workers {
    use super::*;
    use crate::lsp::Editor;
    use crate::lsp::processes::{await_end, workers};
    use crate::support::ENDLESS;

    /// An editor with one worker, which is busy.
    fn busy(sandbox: &Sandbox) -> (Editor, String, Vec<u32>) {
        let (mut editor, uri) = sandbox.editing("endless.sal", json!({"verifyOn": "demand", "timeout": 600}));
        editor.command("sal.verify", json!([uri, "endless"]));
        editor.wait("progress", |editor| editor.heard.iter().any(|it| it.to_string().contains("up to depth")));
        let workers = workers(&editor);
        assert_eq!(workers.len(), 1);
        (editor, uri, workers)
    }

    #[test]
    fn no_worker_outlives_a_killed_server() {
        let sandbox = Sandbox::with(&[("endless.sal", ENDLESS)]);
        let (mut editor, _, workers) = busy(&sandbox);
        editor.server.kill().unwrap();
        await_end(&workers);
    }

    #[test]
    fn a_cancelled_simulation_ends_its_worker() {
        // Each step squares a number, so the run never gets far.
        let text = ENDLESS.replace("x = 0", "x = 3").replace("x + step", "x * x");
        let sandbox = Sandbox::with(&[("endless.sal", &text), ("salcheck.toml", "timeout = 600")]);
        let (mut editor, uri) = sandbox.editing("endless.sal", on_demand());
        let id = editor.ask("sal/simulate", json!({"uri": uri, "module": "grow", "steps": 100_000}));
        let pause = || std::thread::sleep(std::time::Duration::from_millis(10));
        let started = (0..9000).inspect(|_| pause()).map(|_| workers(&editor)).find(|all| !all.is_empty()).unwrap();
        editor.notify("$/cancelRequest", json!({"id": id}));
        assert_eq!(editor.answer(id)["error"]["code"], -32800);
        await_end(&started);
    }

    #[test]
    fn an_edit_ends_the_work_that_it_affects() {
        let sandbox = Sandbox::with(&[("endless.sal", ENDLESS)]);
        let (mut editor, uri, workers) = busy(&sandbox);
        editor.replace(&uri, "y = TRUE", "y = FALSE");
        assert_eq!(editor.first_statuses(&uri), ["running", "stale"]);
        editor.replace(&uri, "x = 0", "x = 1");
        assert_eq!(editor.first_statuses(&uri), ["stale", "stale"]);
        await_end(&workers);
    }
}
