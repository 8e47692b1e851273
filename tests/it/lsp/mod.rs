//! Tests that speak LSP to the real binary.

mod editor;
mod findings;
mod generation;
mod language;
mod lemmas;
mod lifetime;
#[cfg(target_os = "linux")]
mod processes;
mod proofs;
mod protocol;
mod questions;
mod renaming;
mod storm;
mod views;
mod workspace;

use serde_json::{Value, json};

use crate::support::Sandbox;
use editor::Editor;

impl Sandbox {
    fn uri(&self, name: &str) -> String {
        format!("file://{}", self.path(name).display()).replace('\\', "/").replace(' ', "%20")
    }

    fn editor_with(&self, options: Value) -> Editor {
        let capabilities = json!({
            "window": {"workDoneProgress": true},
            "workspace": {"workspaceEdit": {"documentChanges": true, "resourceOperations": ["rename"]}},
            "textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": true}},
        });
        let params = json!({"rootUri": self.uri(""), "initializationOptions": options, "capabilities": capabilities});
        self.editor_from(params)
    }

    fn editor_from(&self, params: Value) -> Editor {
        let mut command = self.command(&[]);
        command.stderr(std::fs::File::options().create(true).append(true).open(self.path(".stderr")).unwrap());
        Editor::start(command, params)
    }

    /// An editor that has the file open, and its URI.
    fn editing(&self, name: &str, options: Value) -> (Editor, String) {
        let mut editor = self.editor_with(options);
        editor.open(&self.uri(name), &self.read(name));
        (editor, self.uri(name))
    }
}

fn on_demand() -> Value {
    json!({"verifyOn": "demand"})
}

fn whole(uri: &str) -> Value {
    json!({"textDocument": {"uri": uri}})
}

impl Editor {
    fn ask_at(&mut self, feature: &str, uri: &str, needle: &str, more: Value) -> Value {
        let mut params = self.at(uri, needle);
        params.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
        self.request(&format!("textDocument/{feature}"), params)
    }

    fn hover(&mut self, uri: &str, needle: &str) -> String {
        self.ask_at("hover", uri, needle, json!({}))["contents"]["value"].as_str().unwrap().to_owned()
    }

    fn actions(&mut self, uri: &str, needle: &str) -> Value {
        self.ask_at(
            "codeAction",
            uri,
            needle,
            json!({"context": {"diagnostics": [], "only": ["quickfix", "refactor"]}}),
        )
    }

    fn command(&mut self, command: &str, arguments: Value) {
        self.request("workspace/executeCommand", json!({"command": command, "arguments": arguments}));
    }

    /// The edits must be in the order of the text.
    fn apply(&mut self, uri: &str, edits: &Value) {
        for edit in edits.as_array().unwrap().iter().rev() {
            self.edit(uri, editor::offsets(self.text(uri), &edit["range"]), edit["newText"].as_str().unwrap());
        }
    }

    fn covered(&self, uri: &str, range: &Value) -> &str {
        &self.text(uri)[editor::offsets(self.text(uri), range)]
    }

    fn codes(&mut self, uri: &str) -> Vec<String> {
        self.diagnostics(uri).iter().map(|it| it["code"].as_str().unwrap().to_owned()).collect()
    }

    fn diagnostic(&mut self, uri: &str, code: &str) -> Value {
        let find = |editor: &Editor| {
            let diagnostics = editor.current(editor::DIAGNOSTICS, uri)?["diagnostics"].as_array()?;
            diagnostics.iter().find(|it| it["code"] == code).cloned()
        };
        self.wait(code, |editor| find(editor).is_some());
        find(self).unwrap()
    }

    fn result(&mut self, uri: &str, name: &str) -> Value {
        self.request("sal/result", json!({"uri": uri, "name": name}))["result"].take()
    }

    /// The statuses of the first notification about the current version.
    fn first_statuses(&mut self, uri: &str) -> Vec<String> {
        self.wait("a status", |editor| editor.statuses(uri).is_some());
        let is_current = |it: &&Value| it["params"]["uri"] == uri && it["params"]["version"] == self.version(uri);
        let first = self.heard.iter().filter(|it| it["method"] == editor::STATUS).find(is_current).unwrap();
        first["params"]["assertions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["status"].as_str().unwrap().into())
            .collect()
    }
}
