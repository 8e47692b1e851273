//! Directives, `salcheck.toml` and sweeps.

use sal_settings::{Argument, EngineName, Place, ROWS, Row, Topic};
use sal_verify::settings::Engine;
use sal_verify::settings::Settings;
use serde_json::{Value, json};

use crate::check::CHAIN;
use crate::support::{COUNTER, RING, Sandbox, repository};

#[test]
fn the_command_line_beats_a_directive_which_beats_the_project_file() {
    let sandbox = Sandbox::with(&[("models/ring.sal", RING), ("salcheck.toml", "instance = 1")]);
    let check = |more: &[&str]| sandbox.report(&[&["models"], more].concat()).verdicts();
    assert_eq!(check(&[]), "small{1} proved");
    sandbox
        .write("salcheck.toml", "instance = 1\n[files.'models/ring.sal']\ninstance = 3\n[files.models]\ninstance = 2");
    assert_eq!(check(&[]), "small{3} proved");
    sandbox.write("models/ring.sal", format!("% salcheck: instance 4\n{RING}"));
    assert_eq!(check(&[]), "small{4} refuted");
    sandbox.write(
        "models/ring.sal",
        format!("% salcheck: instance 4\n{}", RING.replace("  small", "% salcheck: instance 5\n small")),
    );
    assert_eq!(check(&[]), "small{5} refuted");
    assert_eq!(check(&["--instance", "0"]), "small{0} proved");
}

#[test]
fn each_instance_of_a_sweep_has_its_own_result() {
    const SWEPT: &str = "small{2} proved, small{3} proved, small{10} refuted";
    let sandbox = Sandbox::with(&[
        ("ring.sal", RING),
        ("commented/ring.sal", &format!("% salcheck: instance 2..3\n% salcheck: instance 10\n{RING}")),
        ("project/ring.sal", RING),
        ("project/salcheck.toml", "instance = ['2', 3, '10']"),
    ]);
    assert_eq!(
        sandbox.report(&["ring.sal", "--instance", "10", "--instance", "2..3", "--instance", "2"]).verdicts(),
        SWEPT
    );
    assert_eq!(sandbox.report(&["commented"]).verdicts(), SWEPT);
    assert_eq!(sandbox.report(&["project"]).verdicts(), SWEPT);
    assert_eq!(sandbox.run(&["ring.sal", "--instance", "1..1000000"]).status, 2);
    assert_eq!(sandbox.report(&["ring.sal", "--instance", "TRUE"]).verdicts(), "small{TRUE} error");
}

#[test]
fn an_expectation_decides_the_exit_status() {
    let expecting =
        |name: &str| COUNTER.replace(&format!("  {name}"), &format!("  % salcheck: expect refuted % why\n  {name}"));
    let sandbox =
        Sandbox::with(&[("a/counter.sal", &expecting("never_two")), ("b/counter.sal", &expecting("bounded"))]);
    assert_eq!(sandbox.run(&["a"]).status, 0);
    assert_eq!(sandbox.run(&["b", "--assertion", "bounded"]).status, 1);
    sandbox.write("c/counter.sal", COUNTER);
    sandbox.write("c/salcheck.toml", "[files.'counter.sal'.assertions.never_two]\nexpect = 'refuted'");
    assert_eq!(sandbox.run(&["c"]).status, 0);
}

#[test]
fn mistakes_in_settings_are_reported_with_their_line() {
    for (name, text, code, line, status) in [
        ("counter.sal", format!("\n% salcheck: timout 5\n{COUNTER}"), "unknown-directive", 2, 0),
        ("counter.sal", format!("% salcheck: solver sh\n{COUNTER}"), "unknown-directive", 1, 0),
        ("counter.sal", format!("% salcheck: timed -1\n{COUNTER}"), "invalid-directive", 1, 2),
        ("counter.sal", format!("% salcheck: lemma gone\n{COUNTER}"), "unknown-lemma", 2, 0),
        ("counter.sal", COUNTER.replace("END;", "END; % salcheck: expect refuted"), "misplaced-directive", 9, 0),
        ("counter.sal", COUNTER.replace("  m:", "% salcheck: depth 1\n m:"), "misplaced-directive", 2, 0),
        ("salcheck.toml", "\nsolver = 'sh'".into(), "unknown-setting", 2, 0),
        ("salcheck.toml", "[files.'gone.sal']".into(), "unknown-setting", 1, 0),
        ("salcheck.toml", "depth = 'deep'".into(), "invalid-setting", 1, 2),
        ("salcheck.toml", "\n\ndepth = = 1".into(), "invalid-setting", 3, 2),
    ] {
        let run = Sandbox::with(&[("counter.sal", COUNTER), (name, &text)]).report(&[
            "counter.sal",
            "--assertion",
            "bounded",
        ]);
        let diagnostic = &run.json()["diagnostics"][0];
        assert_eq!((run.codes(), run.status), (vec![code.to_owned()], status), "{text}");
        assert_eq!((diagnostic["file"].as_str(), diagnostic["line"].as_u64()), (Some(name), Some(line)), "{text}");
        assert_eq!(run.verdicts(), if status == 0 { "bounded proved" } else { "bounded error" });
    }
}

#[test]
fn a_proof_script_is_a_hint_and_never_a_fact() {
    let scripts = "% sal-inf-bmc -i -d 1 -l lemma_x chain goal\n% sal-inf-bmc -i -d 0 -l wrong chain absurd\nEND\n";
    let sandbox = Sandbox::with(&[("chain.sal", &(CHAIN.trim_end().trim_end_matches("END").to_owned() + scripts))]);
    assert_eq!(sandbox.report(&["chain.sal"]).verdicts(), "goal proved, lemma_x proved, wrong refuted, absurd refuted");
    let alone = sandbox.report(&["chain.sal", "--assertion", "absurd", "--no-cache"]);
    assert_eq!((&*alone.verdicts(), &alone.result("absurd")["assumed"]), ("absurd refuted", &serde_json::json!([])));
}

fn examples(row: &Row) -> Vec<&'static str> {
    match row.argument {
        _ if row.name == "waive" => vec!["dead-command: it is a spare"],
        Argument::Switch => vec![""],
        Argument::OneOf(choices) => choices.to_vec(),
        Argument::Engine => Engine::names(),
        Argument::Assertions => vec!["small"],
        Argument::Value(_) | Argument::Folder | Argument::Actuals => vec!["3"],
    }
}

#[test]
fn every_setting_is_taken_in_its_places_and_only_there() {
    for row in ROWS {
        for (place, example) in [Place::CommandLine, Place::File, Place::Editor]
            .into_iter()
            .flat_map(|place| examples(row).into_iter().map(move |it| (place, it)))
        {
            let mut settings = Settings::default();
            let is_taken = settings.set(place, row.name, example).is_ok() && settings != Settings::default();
            assert_eq!(is_taken, row.places.contains(&place), "{} {example} in {place:?}", row.name);
        }
        if row.argument == Argument::Folder || row.name == "solver" {
            assert_eq!(row.places, [Place::CommandLine], "{}", row.name);
        }
    }
    let directives: String =
        Place::File.rows().map(|row| format!("% salcheck: {} {}\n", row.name, examples(row)[0])).collect();
    let keys: String = Place::File.rows().map(|row| format!("{} = '{}'\n", row.name, examples(row)[0])).collect();
    let sandbox = Sandbox::with(&[("ring.sal", &(directives + RING)), ("salcheck.toml", &keys)]);
    assert_eq!(sandbox.report(&["lint", "ring.sal"]).codes(), [""; 0]);
    let help = sandbox.run(&["check", "--help"]).stdout;
    for row in ROWS {
        let is_flag = help.split_whitespace().any(|word| word.strip_prefix("--") == Some(row.name));
        assert_eq!(is_flag, row.places.contains(&Place::CommandLine), "{}", row.name);
    }
}

#[test]
fn the_stated_defaults_are_the_real_ones_and_limits_are_no_part_of_the_question() {
    let options = |name: &str, argument: &str| {
        let mut settings = Settings::default();
        settings.set(Place::CommandLine, name, argument).unwrap();
        settings.options()
    };
    let default = Settings::default().options();
    for row in ROWS.iter().filter(|row| ["engine", "timeout", "memory"].contains(&row.name)) {
        assert_eq!(options(row.name, row.default), default, "{}", row.name);
    }
    let question = |options: &sal_ir::Options| serde_json::to_string(&options.question()).unwrap();
    let is_keyed = |row: &&Row| question(&options(row.name, examples(row).pop().unwrap())) != question(&default);
    assert_eq!(
        Place::CommandLine.rows().filter(is_keyed).map(|row| row.name).collect::<Vec<_>>().join(" "),
        "infinite-runs no-lemmas engine depth por no-por solver copyguard nonlinear timed min-dwell time-aware opt"
    );
}

/// The part of `docs/settings.md` between its two marks.
fn tables() -> String {
    let mut text = String::new();
    for topic in Topic::ALL {
        text += &format!("\n### {}\n\n| Setting | Meaning | Default | Where |\n|---|---|---|---|\n", topic.title());
        for row in ROWS.iter().filter(|row| row.topic == topic) {
            let usage = format!("{} {}", row.name, row.argument.placeholder());
            let choices = row.argument.choices(&Engine::names()).join("`, `");
            let choices = if choices.is_empty() { choices } else { format!(" One of `{choices}`.") };
            let places = row.places.iter().map(|place| match place {
                Place::CommandLine => "flag",
                Place::File => "file",
                Place::Editor => "editor",
            });
            let places = places.collect::<Vec<_>>().join(", ");
            text += &format!("| `{}` | {}{choices} | {} | {places} |\n", usage.trim(), row.help, row.default);
        }
    }
    text + "\n"
}

#[test]
fn the_manual_has_the_table_of_settings() {
    let path = repository().join("docs/settings.md");
    let page = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let (start, end) = (page.find("-->\n").unwrap() + 4, page.rfind("<!--").unwrap());
    let current = [&page[..start], &tables(), &page[end..]].concat();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &current).unwrap();
    }
    assert!(std::fs::read_to_string(&path).unwrap().lines().eq(current.lines()), "out of date: run with UPDATE_DOCS=1");
}

#[test]
fn the_extension_offers_and_sends_the_editors_settings() {
    let read = |name: &str| std::fs::read_to_string(repository().join("editors/vscode").join(name)).unwrap();
    let manifest: Value = serde_json::from_str(&read("package.json")).unwrap();
    let mut offered = manifest["contributes"]["configuration"]["properties"].as_object().unwrap().clone();
    for row in Place::Editor.rows() {
        let entry = offered.remove(&format!("salcheck.{}", row.name)).expect(row.name);
        match row.argument {
            Argument::OneOf(choices) => {
                assert_eq!((&entry["enum"], &entry["default"]), (&json!(choices), &json!(row.default)))
            }
            _ => assert!(entry["default"].is_null(), "{} would hide the server's default", row.name),
        }
        assert!(read("src/server.ts").contains(&format!("(\"{}\"", row.name)), "{} is not sent", row.name);
    }
    offered.sort_keys();
    let its_own = ["salcheck.server.path", "salcheck.simulationSteps", "salcheck.trace.server"];
    assert_eq!(offered.keys().collect::<Vec<_>>(), its_own);
}
