//! SAL's tools: their verdict lines, trace layout and exit statuses.

use crate::support::{COUNTER, Finished, RING, Sandbox, TANK};

/// `y` trails `x`, so `trailing` needs depth 2 or the lemma `leading`.
const CHASE: &str = "chase: CONTEXT = BEGIN
  m: MODULE = BEGIN
    INPUT go: BOOLEAN
    OUTPUT x, y: INTEGER
    INITIALIZATION x = 0; y = 0
    TRANSITION [ run: go --> x' = x + 1; y' = x [] ELSE --> y' = x ]
  END;
  other: MODULE = m;
  leading: LEMMA m |- G(x >= 0);
  trailing: THEOREM m |- G(y >= 0);
  small: CLAIM m |- G(x <= 2);
  never: CLAIM m |- G(x < 0);
  foreign: LEMMA other |- G(x >= 0);
  monotone: THEOREM m |- G(x > 0 => X(x > 0));
END
";

/// It runs 0, 1, 2, 1, 2, ... The unreachable 3 loops, or leads to 4.
const LAMP: &str = "lamp: CONTEXT = BEGIN
  m: MODULE = BEGIN
    OUTPUT n: [0..4]
    LOCAL lit: BOOLEAN
    INITIALIZATION n = 0; lit = FALSE
    TRANSITION [
      on: n < 2 --> n' = n + 1; lit' = TRUE
      [] back: n = 2 --> n' = 1
      [] stay: n = 3 -->
      [] leave: n = 3 --> n' = 4
    ]
  END;
  stops: MODULE = BEGIN
    INPUT noise: BOOLEAN
    OUTPUT n: [0..2]
    INITIALIZATION n = 0
    TRANSITION [ n < 2 --> n' = n + 1 ]
  END;
  unborn: MODULE = BEGIN OUTPUT n: [0..2] INITIALIZATION n IN {k: [0..2] | k > 2} END;
  safe: THEOREM m |- G(n /= 4);
  low: CLAIM m |- G(n < 2);
  returns: CLAIM m |- G(F(n = 0));
  lights: THEOREM m |- AG(AF(lit));
  may_return: CLAIM m |- AG(EF(n = 0));
  early: CLAIM stops |- G(n /= 1);
END
";

fn sandbox() -> Sandbox {
    Sandbox::with(&[("counter.sal", COUNTER), ("ring.sal", RING), ("chase.sal", CHASE), ("lamp.sal", LAMP)])
}

fn tool(sandbox: &Sandbox, line: &str) -> Finished {
    sandbox.run(&["legacy"].into_iter().chain(line.split(' ')).collect::<Vec<_>>())
}

fn assert_first_lines(cases: &[(&str, &str)]) {
    let sandbox = sandbox();
    for (line, expected) in cases {
        let run = tool(&sandbox, line);
        assert_eq!((run.status, run.stdout.lines().next()), (0, Some(*expected)), "{line}: {}", run.stderr);
    }
}

const FAILED: &str = "k-induction rule failed, please try to increase the depth.";

#[test]
fn complete_checkers_print_their_verdict_lines() {
    assert_first_lines(&[
        ("sal-wfc ring", "Ok."),
        ("sal-wfc ./ring.sal", "Ok."),
        ("sal-smc lamp safe --backward -r sift --enable-slicer", "proved."),
        ("sal-smc lamp low", "Counterexample:"),
        ("sal-smc --disable-counter-examples -pt lamp low", "invalid."),
        ("sal-smc --assertion=ring{3}!small", "proved."),
        ("sal-smc --assertion=ring{;4}!small", "Counterexample:"),
        ("sal-wmc lamp lights", "The formula is VALID. "),
        ("sal-wmc lamp may_return", "The formula is INVALID"),
        ("sal-deadlock-checker --module=ring{2}!m", "ok (module does NOT contain deadlock states)."),
    ]);
    let sandbox = sandbox();
    assert_eq!(sandbox.run(&["legacy", "sal-smc", "--assertion=(@ small (ring () (3)))"]).stdout, "proved.\n");
    assert_eq!(sandbox.run(&["legacy", "sal-smc", "--assertion=(@ safe lamp)"]).stdout, "proved.\n");
}

#[test]
fn bounded_search_keeps_to_its_range() {
    assert_first_lines(&[
        ("sal-inf-bmc counter bounded", "no counterexample between depths: [0, 10]."),
        ("sal-inf-bmc -d 1 counter never_two", "no counterexample between depths: [0, 1]."),
        ("sal-inf-bmc counter -d 2 never_two", "Counterexample:"),
        ("sal-inf-bmc --from=3 --to=5 counter never_two", "no counterexample between depths: [3, 5]."),
        ("sal-inf-bmc --from=3 --to=6 counter never_two", "Counterexample:"),
        ("sal-inf-bmc --from=3 --to=6 --acyclic counter never_two", "no counterexample between depths: [3, 6]."),
        ("sal-inf-bmc --from=3 -d 5 counter never_two", "Counterexample:"),
        // No run goes on to depth 10, which hides this violation from SAL.
        ("sal-bmc lamp early", "Counterexample:"),
        ("sal-bmc -it lamp returns", "Counterexample:"),
        ("sal-bmc lamp lights", "no counterexample between depths: [0, 10]."),
        ("sal-path-finder -d 3 lamp stops", "no path found."),
        ("sal-path-finder -d 3 --acyclic lamp m", "no path found."),
    ]);
}

#[test]
fn induction_has_exactly_the_depth_and_the_lemmas_given() {
    assert_first_lines(&[
        ("sal-inf-bmc -i -d 1 chase trailing", FAILED),
        ("sal-inf-bmc -i -d 2 chase trailing", "proved."),
        ("sal-inf-bmc -i -d 1 -l leading chase trailing", "proved."),
        ("sal-inf-bmc -i -d 1 -l chase!leading chase trailing", "proved."),
        ("sal-inf-bmc -i -d 0 -l leading chase trailing", FAILED),
        ("sal-inf-bmc -i -d 0 -l small chase small", "proved."),
        ("sal-inf-bmc -i -d 3 -l never chase small", "Counterexample:"),
        ("sal-inf-bmc -i -d 2 chase monotone", "proved."),
        ("sal-bmc -i lamp safe", FAILED),
        ("sal-bmc -i --acyclic lamp safe", "proved."),
        ("sal-bmc -i lamp early", "Counterexample:"),
    ]);
}

#[test]
fn acyclic_induction_compares_inputs_that_a_step_restricts() {
    let model = "tied: CONTEXT = BEGIN
      m: MODULE = BEGIN
        INPUT i: [0..5]
        OUTPUT o: BOOLEAN
        INITIALIZATION [ i = 0 --> o = TRUE ]
        TRANSITION [ i' = i + 1 --> o' = TRUE ]
      END;
      low: CLAIM m |- G(i < 5);
    END";
    let run = tool(&Sandbox::with(&[("tied.sal", model)]), "sal-bmc -i -d 3 --acyclic tied low");
    assert_eq!(run.stdout.trim_end(), FAILED, "{}", run.stderr);
}

#[test]
fn trusted_lemmas_are_named_and_directives_ignored() {
    let sandbox = sandbox();
    let run = tool(&sandbox, "sal-inf-bmc -i -d 1 -l leading -l small chase trailing");
    assert_eq!(run.stderr, "WARNING: these lemmas were taken on trust, not checked: leading, small\n");
    sandbox.write("chase.sal", CHASE.replace("  small:", "  % salcheck: assume never\n  small:"));
    assert!(tool(&sandbox, "sal-smc chase small").stdout.starts_with("Counterexample:"));
}

#[test]
fn traces_have_sals_layout() {
    let sandbox = sandbox();
    let lines = [
        "sal-smc lamp low",
        "sal-bmc --disable-traceability --hide-locals lamp returns",
        "sal-path-finder -d 3 --delta-path --disable-traceability lamp m",
        "sal-deadlock-checker -u 1 lamp stops",
        "sal-smc -oi --disable-counter-examples lamp",
    ];
    let transcript = lines.map(|line| format!("$ {line}\n{}", tool(&sandbox, line).stdout)).join("\n");
    insta::assert_snapshot!(transcript.replace("noise = true", "noise = false"));
    let failed = tool(&sandbox, "sal-inf-bmc -i -ice -d 1 chase trailing").stdout;
    assert!(failed.starts_with(&format!("{FAILED}\nCounterexample:\n")) && failed.contains("Step 1:\n--- Input"));
    assert!(!tool(&sandbox, "sal-deadlock-checker lamp stops").stdout.contains("Only"));
}

#[test]
fn every_error_exits_with_255_and_one_line() {
    let sandbox = sandbox();
    sandbox.write("torn.sal", "torn: CONTEXT = BEGIN\n  x: = 1;\nEND");
    sandbox.write("typo.sal", "typo: CONTEXT = BEGIN\n  x: BOOLEAN = y;\nEND");
    sandbox.write("old.lsal", "(context old)");
    let lines = [
        "sal-wfc torn",
        "sal-wfc typo",
        "sal-wfc absent",
        "sal-wfc absent.sal",
        "sal-wfc old",
        "sal-smc tune.scm lamp safe",
        "sal-smc lamp save",
        "sal-smc ring small",
        "sal-smc --assertion=ring{1,2}!small",
        "sal-smc --assertion=lamp!safe lamp",
        "sal-smc --abs-vars=list lamp safe",
        "sal-smc -i lamp safe",
        "sal-bmc lamp may_return",
        "sal-bmc -l safe lamp low",
        "sal-bmc -i -l returns lamp low",
        "sal-bmc --from=3 --to=2 lamp low",
        "sal-bmc --depth 3 lamp low",
        "sal-bmc -d many lamp low",
        "sal-inf-bmc -i -l foreign chase trailing",
        "sal-deadlock-checker lamp unborn",
        "sal-path-finder --module=lamp!absent",
        "sal-path-finder -d 0 lamp m",
        "sal-atg lamp m",
        "hsal2hasal lamp.sal",
    ];
    let folder = sandbox.path("").canonicalize().unwrap().join("");
    let transcript = lines.map(|line| {
        let run = tool(&sandbox, line);
        assert_eq!((run.status, run.stdout.as_str(), run.stderr.lines().count()), (255, "", 1), "{line}");
        format!("$ {line}\n{}", run.stderr.replace(folder.to_str().unwrap(), "FOLDER/"))
    });
    insta::assert_snapshot!(transcript.concat());
    assert_eq!((tool(&sandbox, "sal-bmc --help").status, tool(&sandbox, "sal-bmc -V").status), (255, 0));
}

#[test]
fn the_abstractor_writes_a_model_for_the_other_tools_and_keeps_the_old_one() {
    let sandbox = Sandbox::with(&[("tank.hsal", TANK), ("tank.sal", "% edited by hand")]);
    assert_eq!(tool(&sandbox, "sal-inf-bmc tank.hsal low").status, 255);
    for _ in ["replaces", "changes nothing"] {
        assert_eq!(
            (tool(&sandbox, "hsal2hasal -c tank.hsal").status, &*sandbox.read("tank.sal~")),
            (0, "% edited by hand")
        );
    }
    assert_eq!(tool(&sandbox, "sal-inf-bmc -i -d 1 tank low").stdout, "proved.\n");
}

#[test]
fn contexts_are_found_on_the_search_path() {
    let sandbox = Sandbox::with(&[("my models/lamp.sal", LAMP)]);
    let mut command = sandbox.command(&["legacy", "sal-smc", "lamp", "safe"]);
    assert_eq!(command.env("SALCONTEXTPATH", sandbox.path("my models")).output().unwrap().stdout, b"proved.\n");
}

#[cfg(unix)]
#[test]
fn links_behave_as_the_tools_and_replace_nothing_else() {
    let sandbox = sandbox();
    assert_eq!((tool(&sandbox, "--link bin").status, tool(&sandbox, "--link bin").status), (0, 0));
    let mut smc = sandbox.program(sandbox.path("bin/sal-smc").to_str().unwrap());
    assert_eq!(smc.args(["lamp", "safe"]).output().unwrap().stdout, b"proved.\n");

    sandbox.write("real/sal-bmc", "the original");
    assert_eq!(tool(&sandbox, "--link real").status, 255);
    assert_eq!(sandbox.read("real/sal-bmc"), "the original");
    assert!(!sandbox.path("real/sal-wfc").exists());
}
