//! Each check for a hollow proof has an outcome of its own.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;
use serde_json::Value;

use crate::support::{Finished, Sandbox};

/// With time enough for a loaded machine.
fn check(file: &str, declarations: &str, args: &[&str]) -> Finished {
    let sandbox = Sandbox::with(&[(file, &format!("m: CONTEXT = BEGIN\n{declarations}\nEND\n"))]);
    sandbox.report(&[args, &[file, "--hollow-timeout", "60"]].concat())
}

fn list(run: &Finished, field: &str) -> Vec<Value> {
    run.json()[field].as_array().cloned().unwrap_or_default()
}

fn text<'a>(value: &'a Value, field: &str) -> &'a str {
    value[field].as_str().unwrap_or("-")
}

/// Each as its line, code and message.
fn warnings(run: &Finished) -> Vec<String> {
    list(run, "diagnostics")
        .iter()
        .map(|it| format!("{} {}: {}", it["line"], text(it, "code"), text(it, "message")))
        .collect()
}

fn vacuity(run: &Finished) -> String {
    let each =
        list(run, "results").into_iter().map(|it| format!("{} {}", text(&it, "assertion"), text(&it, "vacuity")));
    each.collect::<Vec<_>>().join(", ")
}

const BATTERY: &str = "s: MODULE = BEGIN INPUT press: BOOLEAN OUTPUT charge: [0..3], lit: BOOLEAN
    INITIALIZATION charge = 3; lit = FALSE
    TRANSITION [ press AND charge > 0 --> charge' = charge - 1; lit' = TRUE [] ELSE --> lit' = FALSE ] END;";

#[test]
fn an_assumption_that_no_run_meets_and_a_tautology_are_found() {
    let claims = "
        fair: THEOREM s |- G(F(lit)) => G(press => F(charge = 3));
        logic: THEOREM s |- G(lit => X(F(lit) OR G(NOT lit)));
        nested: THEOREM s |- G(NOT press) => G(lit => charge = 0);
        sound: THEOREM s |- G(F(press)) => F(charge = 0);";
    let run = check("m.sal", &format!("{BATTERY}{claims}"), &[]);
    assert_eq!(vacuity(&run), "fair vacuous, logic vacuous, nested vacuous, sound not-vacuous");
    assert_eq!(run.codes(), ["unmet-assumption", "tautology", "unreachable-premise"]);
    assert_eq!(check("m.sal", &format!("{BATTERY}{claims}"), &["--assertion", "fair"]).codes(), ["unmet-assumption"]);
}

#[test]
fn an_assumed_lemma_that_no_run_meets_is_found() {
    let model = "s: MODULE = BEGIN OUTPUT x, y: INTEGER INITIALIZATION x = 0; y = 0 TRANSITION x' = x + 1; y' = x END;
        stays: LEMMA s |- G(x = 0);
        % salcheck: assume stays
        % salcheck: engine kind
        low: THEOREM s |- G(y <= 500);";
    let run = check("m.sal", model, &["--assertion", "low"]);
    assert_eq!((&*run.verdicts(), &*vacuity(&run)), ("low conditional", "low vacuous"));
    assert!(warnings(&run)[0].contains("unmet-assumption: no run meets `stays`"), "{:?}", warnings(&run));
}

#[test]
fn a_premise_is_checked_for_each_index() {
    let model = "Pump: TYPE = [1..4];
        s: MODULE = BEGIN OUTPUT on: ARRAY Pump OF BOOLEAN, last: Pump INITIALIZATION on = [[p: Pump] FALSE]; last = 1
          TRANSITION [ ([] (k: [1..2]): TRUE --> on' = [[p: Pump] p = k]; last' = k) ] END;
        inside: THEOREM s |- G(FORALL (p: Pump): on[p] => last = p);
        outside: THEOREM s |- FORALL (p: {q: Pump | q < 4}): G(on[p] => F(last = p));
        one_on: THEOREM s |- G(FORALL (p, q: [1..2]): on[p] AND on[q] => p = q);
        data: THEOREM s |- G(FORALL (v: Pump): last = v => last + v <= 4);
        any: THEOREM s |- G(FORALL (v: NATURAL): last = v + 3 => v = 7);";
    let run = check("m.sal", model, &[]);
    let expected = [
        "5 unreachable-premise: this premise of `inside` is never true for p = 3, p = 4",
        "6 unreachable-premise: this premise of `outside` is never true for p = 3",
        "9 unreachable-premise: this premise of `any` is never true, so its conclusion is never put to the test",
    ];
    assert_eq!(warnings(&run), expected);
}

#[test]
fn a_forgotten_g_is_found_unless_it_is_meant() {
    let claims = "
        bare: THEOREM s |- charge > 1;
        response: THEOREM s |- lit => F(charge = 3);
        % salcheck: initially
        meant: THEOREM s |- charge = 3;
        from_start: THEOREM s |- NOT lit => G(lit => charge < 3);";
    let run = check("m.sal", &format!("{BATTERY}{claims}"), &[]);
    assert_eq!(vacuity(&run), "bare vacuous, response vacuous, meant not-vacuous, from_start not-vacuous");
    assert_eq!(run.codes(), ["missing-g", "missing-g"]);
}

#[test]
fn time_that_cannot_pass_is_found() {
    let model = "oven[door: BOOLEAN]: MODULE = BEGIN LOCAL t, heat: REAL INITIALIZATION t = 0; heat = 0
        TRANSITION [ t <= 3 AND t' <= 3 --> tdot' = 1; heatdot' = 2 [] TRUE --> t' = IF door THEN 0 ELSE t ENDIF ] END;
        locked: THEOREM oven[FALSE] |- G(heat <= 6);
        % salcheck: timed 4
        sampled: THEOREM oven[TRUE] |- G(heat <= 6);
        % salcheck: min-dwell 4
        slow: THEOREM oven[TRUE] |- G(heat <= 6);
        sound: THEOREM oven[TRUE] |- G(t <= heat);";
    let run = check("m.hsal", model, &[]);
    assert_eq!(vacuity(&run), "locked vacuous, sampled vacuous, slow vacuous, sound not-vacuous");
    let expected = [
        "4 time-stops: time stops: `t` runs with it, is never reset, and cannot pass 3",
        "6 time-stops: time stops: none passes at all, because no flow can last as long as `timed 4` asks",
        "8 time-stops: time stops: none passes at all, because no flow can last as long as `min-dwell 4` asks",
    ];
    assert_eq!(warnings(&run), expected);
}

#[test]
fn an_implementation_that_halts_is_found() {
    let model = "upto[k: NATURAL]: MODULE = BEGIN OUTPUT x: INTEGER INITIALIZATION x = 0 TRANSITION [ x < k --> x' = x + 1 ] END;
        early: THEOREM upto[2] IMPLEMENTS upto[3];
        same: THEOREM upto[3] IMPLEMENTS upto[3];";
    let run = check("m.sal", model, &[]);
    assert_eq!(vacuity(&run), "early vacuous, same not-vacuous");
    assert!(warnings(&run)[0].ends_with("its specification can go on, when `x` is 2"), "{:?}", warnings(&run));
}

#[test]
fn a_deadlock_behind_idle_steps_is_found_but_waiting_for_an_input_is_none() {
    let model = "valve[resets: BOOLEAN]: MODULE = BEGIN INPUT go: BOOLEAN LOCAL at: [0..2] INITIALIZATION at = 0
          TRANSITION [ go AND at < 2 --> at' = at + 1 [] resets AND at = 2 --> at' = 0 [] ELSE --> ] END;
        led: MODULE = BEGIN LOCAL n: [0..3] TRANSITION [ n < 3 --> n' = n + 1 [] ELSE --> n' = 0 ] END;
        jams: MODULE = valve[FALSE] [] led;
        lockstep: MODULE = valve[FALSE] || led;
        cycles: MODULE = valve[TRUE] [] led;";
    let run = check("m.sal", model, &["deadlock", "--module", "jams", "--module", "lockstep", "--module", "cycles"]);
    assert_eq!((run.status, &*vacuity(&run)), (0, "jams vacuous, lockstep vacuous, cycles not-vacuous"));
    assert!(warnings(&run)[0].ends_with("idle: `valve[FALSE]` never moves again"), "{:?}", warnings(&run));
    assert_eq!(list(&run, "diagnostics")[0]["trace"]["states"].as_array().unwrap().len(), 3);
}

#[test]
fn faults_thousands_of_steps_in_are_found_for_a_named_assertion() {
    let model = "drain[k: INTEGER]: MODULE = BEGIN OUTPUT left: INTEGER, r: REAL INITIALIZATION left = k; r = 0
          TRANSITION left' = left - 1; r' = 7 / left END;
        ticks: MODULE = BEGIN OUTPUT n: [0..2000], total: INTEGER INITIALIZATION n = 0; total = 0
          TRANSITION n' = n + 1; total' = total + 2 END;
        late: THEOREM drain[2000] |- G(left <= 2000);
        safe: THEOREM drain[-3] |- G(left < 0);
        capped: THEOREM ticks |- G(total <= 4000);";
    let run = check("m.sal", model, &["--assertion", "late", "--assertion", "safe", "--assertion", "capped"]);
    assert_eq!(run.verdicts(), "late proved, safe proved, capped error");
    let expected = [
        "3 division-by-zero: this can divide by zero, when `left` is 0",
        "5 lost-step: a step is lost here, because a value leaves its type: `n` would be 2001",
    ];
    assert_eq!(warnings(&run), expected);
    let divisions = list(&run, "checks").into_iter().filter(|it| it["code"] == "division-by-zero");
    let divisions: Vec<_> = divisions.map(|it| format!("{} {}", text(&it, "module"), text(&it, "outcome"))).collect();
    assert_eq!(divisions, ["drain[-3] excluded", "drain[2000] found"]);
}

#[test]
fn a_check_that_runs_out_of_time_says_so_and_can_be_denied() {
    let model = "m: CONTEXT = BEGIN
        s: MODULE = BEGIN OUTPUT x: INTEGER INITIALIZATION x = 0 TRANSITION x' = x + 1 END;
        t: THEOREM s |- G(x = 1000000000 => x > 1) AND G(x >= 0); END";
    let sandbox = Sandbox::with(&[("m.sal", model), ("salcheck.toml", "hollow-timeout = 0.3")]);
    let run = sandbox.report(&["m.sal", "--deny", "warnings"]);
    assert_eq!((run.status, &*vacuity(&run)), (0, "t not-settled"));
    assert!(sandbox.run(&["m.sal"]).stdout.contains("\n    not settled  "));
    let run = sandbox.report(&["m.sal", "--deny", "unsettled"]);
    assert_eq!((run.status, &*run.codes()[0]), (1, "not-settled"));
}

#[test]
fn what_is_live_in_one_instance_or_dead_in_all_is_settled_for_a_family() {
    let model = "m{N: nznat}: CONTEXT = BEGIN
        Node: TYPE = [1..N];
        s: MODULE = BEGIN OUTPUT up: ARRAY Node OF BOOLEAN, last: Node, odd: BOOLEAN
        INITIALIZATION up = [[i: Node] FALSE]; last = 1; odd = FALSE
        TRANSITION [ ([] (i: Node): rise: NOT up[i] --> up'[i] = TRUE; last' = i)
        [] pair: last > 1 AND up[1] -->
        [] never: last > 1 AND NOT up[last] --> odd' = TRUE
        [] beyond: up[last + 1] --> ] END;
        live: THEOREM s |- G(last > 1 => up[last]);
        idle: THEOREM s |- G(odd => up[1]);
        false_one: THEOREM s |- G(last < 3);
        trivial: THEOREM s |- G(EXISTS (i: Node): i = last OR up[i]); END";
    let run = Sandbox::with(&[("m.sal", model)]).report(&["m.sal", "--hollow-timeout", "60"]);
    assert_eq!(vacuity(&run), "live not-vacuous, idle vacuous, false_one -, trivial not-settled");
    let open = list(&run, "checks").into_iter().filter(|it| it["outcome"] != "excluded");
    let open: Vec<_> =
        open.map(|it| format!("{} {} {}", it["line"], text(&it, "code"), text(&it, "outcome"))).collect();
    assert_eq!(
        open,
        [
            "7 dead-command found",
            "8 index-out-of-range not-settled",
            "10 unreachable-premise found",
            "12 tautology not-settled"
        ]
    );
}

#[test]
fn an_input_spelt_almost_like_an_output_gets_a_hint() {
    let model = "a: MODULE = BEGIN OUTPUT pressure, valve_a, lane1: BOOLEAN INITIALIZATION pressure = FALSE END;
        b: MODULE = BEGIN INPUT presure, valve_b, lane2: BOOLEAN OUTPUT alarm: BOOLEAN INITIALIZATION alarm = FALSE
          TRANSITION alarm' = (presure AND valve_b AND lane2) END;
        % salcheck: expect refuted
        quiet: THEOREM a || b |- G(NOT alarm);";
    let run = check("m.sal", model, &["--deny", "warnings"]);
    let hint = "3 undriven-input: nothing drives the input `presure`: did you mean `pressure`, an output of `a`?";
    assert_eq!((run.status, warnings(&run)), (0, vec![hint.to_owned()]));
}

type States = BTreeSet<usize>;

const STATES: usize = 6;

/// A module with one variable, which starts at 0 and has a command for each edge. An edge to `STATES` is lost.
struct Graph(Vec<(usize, usize)>);

impl Graph {
    fn successors(&self, from: usize) -> States {
        self.0.iter().filter(|edge| edge.0 == from && edge.1 < STATES).map(|edge| edge.1).collect()
    }

    /// In one step or more, through `allowed` states.
    fn after(&self, from: usize, allowed: &States) -> States {
        (0..STATES).fold(States::new(), |seen, _| {
            &seen.iter().chain([&from]).flat_map(|&it| self.successors(it)).collect::<States>() & allowed
        })
    }

    /// Whether a run can stay among `allowed` for ever, and be in `often` again and again or stop there.
    fn has_run(&self, allowed: &States, often: &States) -> bool {
        let recurs = |&it: &usize| self.successors(it).is_empty() || self.after(it, allowed).contains(&it);
        allowed.contains(&0) && self.after(0, allowed).iter().chain([&0]).filter(|it| often.contains(it)).any(recurs)
    }
}

#[test]
fn on_random_finite_models_the_checks_agree_with_brute_force() {
    let (mut random, all) = (Rng::with_seed(7), States::from_iter(0..STATES));
    let (mut model, mut expected) = (String::new(), BTreeSet::new());
    for number in 0..16 {
        let graph = Graph(
            (0..7).map(|at| (if at == 0 { 0 } else { random.usize(..STATES) }, random.usize(..=STATES))).collect(),
        );
        let reached: States = graph.after(0, &all).into_iter().chain([0]).collect();
        let mut some = |least| (0..least).map(|_| random.usize(..STATES)).collect::<States>();
        let (rare, often, usual, zero) = (some(2), some(2), some(8), some(1).pop_first().unwrap());
        let is_in = |set: &States| set.iter().map(|it| format!("s = {it}")).collect::<Vec<_>>().join(" OR ");
        let mut expect = |what: String, is_found: bool| {
            expected.insert(format!("g{number} {what} {}", if is_found { "found" } else { "excluded" }));
        };
        let commands = graph.0.iter().enumerate().map(|(at, &(from, to))| {
            expect(format!("`c{at}`"), !reached.contains(&from) || to == STATES);
            format!("c{at}: s = {from} --> s' = s + {to} - {from}")
        });
        let commands = commands.collect::<Vec<_>>().join("\n[] ");
        // `ok` is always true, but not in any module, so each claim is proved and is no tautology.
        writeln!(
            model,
            "g{number}: MODULE = BEGIN OUTPUT s: [0..5], ok: BOOLEAN, at: ARRAY [0..5] OF BOOLEAN
               DEFINITION at = [[i: [0..5]] s = i] INITIALIZATION s = 0; ok = TRUE TRANSITION [ {commands} ] END;
             rare{number}: THEOREM g{number} |- G({} => ok);
             often{number}: THEOREM g{number} |- G(F({})) => G(ok);
             usual{number}: THEOREM g{number} |- G({}) => G(ok);
             each{number}: THEOREM g{number} |- G(FORALL (i: [0..5]): at[i] => ok);
             bare{number}: THEOREM g{number} |- s = 0 OR {};
             divides{number}: THEOREM g{number} |- G(6 DIV (s - {zero}) /= 7) OR G(ok);",
            is_in(&rare),
            is_in(&often),
            is_in(&usual),
            is_in(&usual),
        )
        .unwrap();
        expect("rare".into(), rare.is_disjoint(&reached));
        expect("often".into(), !graph.has_run(&all, &often));
        expect("usual".into(), !graph.has_run(&usual, &all));
        expect("each".into(), false);
        (0..STATES).for_each(|it| expect(format!("each i = {it}"), !reached.contains(&it)));
        expect("bare".into(), reached.iter().any(|it| *it != 0 && !usual.contains(it)));
        expect("divides".into(), reached.contains(&zero));
        if graph.0.iter().any(|edge| edge.1 == STATES) {
            expect("lost".into(), graph.0.iter().any(|edge| edge.1 == STATES && reached.contains(&edge.0)));
        }
    }
    let run = check("m.sal", &model, &[]);
    let describe = |it: &Value| {
        let (question, assertion) = (text(it, "question"), text(it, "assertion").trim_end_matches(char::is_numeric));
        let what = match text(it, "code") {
            "tautology" => return None,
            "dead-command" => question.split(' ').nth(2)?.to_owned(),
            "lost-step" => "lost".to_owned(),
            _ => question.split_once(" for ").map_or(assertion.to_owned(), |(_, index)| format!("{assertion} {index}")),
        };
        Some(format!("{} {what} {}", text(it, "module"), text(it, "outcome")))
    };
    let mut found: BTreeSet<String> = list(&run, "checks").iter().filter_map(describe).collect();
    // Where no edge is lost, that may be plain without a check.
    found.retain(|it| !it.ends_with("lost excluded") || expected.contains(it));
    assert_eq!(Vec::from_iter(found.symmetric_difference(&expected)), [""; 0], "{model}");
}
