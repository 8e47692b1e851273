//! Directives, `salcheck.toml` and sweeps.

use sal_verify::settings::DIRECTIVES;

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

#[test]
fn every_directive_is_accepted_and_documented() {
    let page = std::fs::read_to_string(repository().join("docs/settings.md")).unwrap();
    let mut text = String::new();
    for directive in DIRECTIVES {
        assert!(page.contains(&format!("`{}`", directive.name)), "{} is not documented", directive.name);
        let arguments: &[&str] = match directive.argument {
            _ if !directive.choices.is_empty() => directive.choices,
            "" => &[""],
            "NAMES" => &["small"],
            _ => &["2"],
        };
        for argument in arguments {
            text += &format!("% salcheck: {} {argument}\n", directive.name);
        }
    }
    assert_eq!(Sandbox::with(&[("ring.sal", &(text + RING))]).report(&["lint", "ring.sal"]).codes(), [""; 0]);
}
