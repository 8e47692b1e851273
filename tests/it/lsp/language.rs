use serde_json::json;

use super::editor::Editor;
use super::{on_demand, whole};
use crate::support::{COUNTER, Sandbox};

#[test]
fn a_misspelt_name_is_marked_in_utf16_columns_and_mended_by_its_quick_fix() {
    let text = COUNTER.replace('\n', "\r\n").replace("bounded", "% 𝔸 é\r\n  bounded");
    let sandbox = Sandbox::with(&[("my models/counter.sal", &text)]);
    let (mut editor, uri) = sandbox.editing("my models/counter.sal", on_demand());
    editor.replace(&uri, "é", "è𝔹");
    editor.replace(&uri, "INTEGER", "INTEGRE");
    let diagnostics = editor.diagnostics(&uri);
    assert_eq!(editor.covered(&uri, &diagnostics[0]["range"]), "INTEGRE");

    let actions = editor.actions(&uri, "INTEGRE");
    editor.apply(&uri, &actions[0]["edit"]["changes"][&uri]);
    assert_eq!(editor.text(&uri), text.replace('é', "è𝔹"));
    assert!(editor.diagnostics(&uri).is_empty());
    assert!(editor.hover(&uri, "bounded").contains("𝔸 è𝔹"));
}

#[test]
fn names_are_explained_found_completed_and_renamed() {
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER)]);
    let (mut editor, uri) = sandbox.editing("counter.sal", on_demand());
    assert_eq!(editor.hover(&uri, "x <= 3"), "```sal\nOUTPUT x: INTEGER\n```");
    assert_eq!(editor.ask_at("definition", &uri, "x <= 3", json!({}))[0]["range"]["start"]["line"], 2);
    let uses = editor.ask_at("references", &uri, "m |-", json!({"context": {"includeDeclaration": false}}));
    assert_eq!(uses.as_array().unwrap().len(), 2);
    assert_eq!(editor.ask_at("documentHighlight", &uri, "m |-", json!({})).as_array().unwrap().len(), 3);
    assert_eq!(editor.ask_at("completion", &uri, "x <= 3", json!({}))[0]["label"], "x");

    let renamed = editor.ask_at("rename", &uri, "x <= 3", json!({"newName": "count"}));
    editor.apply(&uri, &renamed["changes"][&uri]);
    assert_eq!(editor.text(&uri), COUNTER.replace('x', "count"));
    let refused = editor.ask("textDocument/prepareRename", editor.at(&uri, "INTEGER"));
    assert_eq!(editor.answer(refused)["error"]["message"], "a built-in name cannot be renamed");
}

#[test]
fn the_structure_of_a_file_is_offered() {
    let sandbox = Sandbox::with(&[("counter.sal", COUNTER)]);
    let (mut editor, uri) = sandbox.editing("counter.sal", on_demand());
    assert_eq!(editor.request("textDocument/documentSymbol", whole(&uri))[0]["children"][1]["name"], "bounded");
    let folds = editor.request("textDocument/foldingRange", whole(&uri));
    assert!(folds.as_array().unwrap().iter().any(|fold| fold["startLine"] == 1));
    let positions = json!({"positions": [editor.at(&uri, "x + 1")["position"]]});
    let selection = editor.ask_at("selectionRange", &uri, "x + 1", positions);
    assert_eq!(editor.covered(&uri, &selection[0]["parent"]["range"]), "x + 1");
    let tokens = editor.request("textDocument/semanticTokens/full", whole(&uri));
    let first: Vec<_> = tokens["data"].as_array().unwrap().chunks(5).take(3).map(|it| json!(it[..3])).collect();
    assert_eq!(json!(first), json!([[0, 0, 7], [1, 2, 1], [1, 11, 1]]));
}

#[test]
fn formatting_gives_what_the_command_line_gives() {
    let sandbox = Sandbox::with(&[("counter.sal", &COUNTER.replace('\n', "\r\n").replace(" = ", "   ="))]);
    let (mut editor, uri) = sandbox.editing("counter.sal", on_demand());
    let edits = editor.ask_at("formatting", &uri, "m", json!({"options": {"tabSize": 2, "insertSpaces": true}}));
    editor.apply(&uri, &edits);
    sandbox.run(&["fmt", "counter.sal"]);
    assert_eq!(editor.text(&uri), sandbox.read("counter.sal"));
}

#[test]
fn a_comment_stays_text_in_a_hover() {
    let text = COUNTER.replace("  m: MODULE", "  % [run](command:x) <img src=y> ```\n  m: MODULE");
    let sandbox = Sandbox::with(&[("counter.sal", &text)]);
    let (mut editor, uri) = sandbox.editing("counter.sal", on_demand());
    assert!(editor.hover(&uri, "m |-").ends_with(r"\[run\](command:x) \<img src=y\> \`\`\`"));
}

#[test]
fn a_flow_is_explained_and_its_abstraction_follows_edits() {
    let text = "tank: CONTEXT = BEGIN
  m: MODULE = BEGIN OUTPUT level: REAL INITIALIZATION level = 1 TRANSITION [ TRUE --> leveldot' = -2 * level ] END;
  positive: THEOREM m |- G(level >= 0);
END";
    let (sandbox, uri) = (Sandbox::with(&[]), "untitled:Untitled-1");
    let mut editor = sandbox.editor_with(on_demand());
    editor.open_as(uri, "hybridsal", text);
    editor.replace(uri, "-2", "-7");
    assert!(editor.hover(uri, "-->").contains("Eigenvalues: -7"));
    assert_eq!(editor.hover(uri, "leveldot"), editor.hover(uri, "-->"));
    assert_eq!(editor.hover(uri, "level ]"), "```sal\nOUTPUT level: REAL\n```");

    let abstraction = editor.request("sal/abstraction", json!({"uri": uri}));
    sandbox.write("tank.sal", abstraction["text"].as_str().unwrap());
    assert_eq!(
        (&abstraction["version"], sandbox.report(&["tank.sal"]).verdicts()),
        (&json!(2), "positive proved".into())
    );
}

#[test]
fn the_first_diagnostics_of_a_large_file_keep_the_verdicts_that_stand_and_no_others() {
    let filler = "  % A line that only adds to the size.\n".repeat(2000);
    let modules = ["a", "b"].map(|name| {
        format!("  {name}: MODULE = BEGIN OUTPUT {name}x: BOOLEAN END;\n  {name}_on: THEOREM {name} |- G({name}x);\n")
    });
    let text = format!("big: CONTEXT = BEGIN\n{filler}  k: INTEGER = 1;\n{}END\n", modules.concat());
    let sandbox = Sandbox::with(&[("big.sal", &text)]);
    let (mut editor, uri) = sandbox.editing("big.sal", on_demand());
    editor.command("sal.verify", json!([uri]));
    editor.expect(&uri, "a_on refuted, b_on refuted");
    // Two edits before one analysis count as a single edit of all that lies between them.
    let edit = |editor: &mut Editor, old: &str, new: &str| {
        editor.wait("the analysis", |editor| editor.statuses(&uri).is_some());
        editor.replace(&uri, old, new);
        editor.codes(&uri)
    };
    assert_eq!(edit(&mut editor, "G(bx)", "G( % Only layout.\n bx)"), ["refuted", "refuted"]);
    assert_eq!(edit(&mut editor, "INTEGER = 1;", "INTEGRE = 1;\n"), ["unknown-name", "refuted", "refuted"]);
    assert_eq!(edit(&mut editor, "G(ax)", "G(ax OR NOT ax)"), ["unknown-name", "refuted"]);
    assert_eq!(edit(&mut editor, "  k:", "  added: INTEGER = 2;\n  k:"), ["unknown-name", "refuted"]);
    edit(&mut editor, "added: INTEGER = 2;", "added: INTEGER =\n TRUE;");
    let places: Vec<_> = editor.diagnostics(&uri).iter().map(|it| editor.covered(&uri, &it["range"])).collect();
    assert_eq!(places, ["TRUE", "INTEGRE", "b_on"]);
    let codes = edit(&mut editor, "OUTPUT bx", "OUTPUT cx");
    assert_eq!(codes.iter().filter(|code| *code == "unknown-name").count(), 2);
    assert!(!codes.contains(&"refuted".to_owned()));
}

#[test]
fn a_large_file_gets_its_errors_and_then_the_faults_of_its_settings() {
    let text =
        COUNTER.replace("  bounded", &format!("{}  bounded", "  % A line that only adds to the size.\n".repeat(2000)));
    let sandbox = Sandbox::with(&[("counter.sal", &text)]);
    let (mut editor, uri) = sandbox.editing("counter.sal", on_demand());
    assert!(editor.diagnostics(&uri).is_empty());
    editor.replace(&uri, "INTEGER", "INTEGRE");
    assert_eq!(editor.codes(&uri), ["unknown-name"]);
    editor.replace(&uri, "INTEGRE", "INTEGER");
    assert!(editor.diagnostics(&uri).is_empty());
    editor.replace(&uri, "  bounded", "  % salcheck: depth deep\n  bounded");
    editor.diagnostic(&uri, "invalid-directive");
}
