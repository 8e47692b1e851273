//! Requirements as people state them: fairness, deadlines, reachability, parameters and lemmas about components.

use serde_json::json;

use crate::support::{Finished, Sandbox, repository};

fn check(header: &str, body: &str) -> Finished {
    Sandbox::with(&[("m.sal", &format!("{header}: CONTEXT = BEGIN\n{body}\nEND\n"))])
        .report(&["m.sal", "--no-hollow-checks"])
}

#[test]
fn the_examples_of_the_language_page_pass() {
    let page = std::fs::read_to_string(repository().join("docs/language.md")).unwrap();
    let examples: Vec<&str> = page.split("```sal\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert_eq!(examples.len(), 6);
    for example in examples {
        let name = format!("{}.sal", example.split([':', '{']).next().unwrap());
        let run = Sandbox::with(&[(&name, example)]).run(&[&name, "--no-hollow-checks"]);
        assert_eq!(run.status, 0, "{}{}", run.stdout, run.stderr);
    }
}

#[test]
fn fairness_is_named_and_a_lasso_says_who_starves() {
    let run = check(
        "m",
        "tick: MODULE = BEGIN OUTPUT n: INTEGER TRANSITION n' = n + 1 END;
         job[i: [1..2]]: MODULE = BEGIN LOCAL done: BOOLEAN INITIALIZATION done = FALSE
           TRANSITION [ end_it: NOT done --> done' = TRUE ] END;
         all: MODULE = tick [] ([] (i: [1..2]): job[i]);
         % salcheck: fair job
         both: THEOREM all |- AF(done[1] AND done[2]);
         % salcheck: fair job[1].end_it
         other: THEOREM all |- F(done[2]);
         % salcheck: fair jbo
         slip: THEOREM all |- F(done[2]);",
    );
    assert_eq!(run.verdicts(), "both proved, other refuted, slip error");
    let weak = |name| json!({"name": name, "strength": "weak"});
    assert_eq!(run.result("both")["fairness"], json!([weak("job[1]"), weak("job[2]")]));
    let lasso = &run.result("other")["trace"];
    assert_eq!(lasso["starved"], json!([{"name": "job[2]", "throughout": true}]));
    assert_eq!(lasso["states"][0]["values"].as_object().unwrap().len(), 3);
    assert_eq!(run.codes(), ["unknown-fairness"]);
}

#[test]
fn reachability_has_a_witness_and_ef_covers_every_start() {
    for ty in ["INTEGER", "[0..20]"] {
        let run = check(
            "m",
            &format!(
                "up: MODULE = BEGIN OUTPUT n: {ty} INITIALIZATION n IN {{0, 3, 4}} TRANSITION [ n < 15 --> n' = n + 3 ] END;
                 each: THEOREM up |- EF(n >= 9);
                 not_each: THEOREM up |- EF(n = 9);
                 % salcheck: expect reachable
                 some: THEOREM up |- n = 9;
                 % salcheck: expect reachable
                 none: THEOREM up |- n = 8;"
            ),
        );
        assert_eq!(run.verdicts(), "each proved, not_each refuted, some proved, none refuted");
        assert_eq!(run.result("not_each")["trace"]["states"][0]["values"]["n"], "4");
        assert_eq!(run.result("some")["witness"]["states"][2]["values"]["n"], "9");
        assert_eq!(run.result("each")["witness"]["kind"], "example");
        assert_eq!(run.status, 1);
    }
}

#[test]
fn a_value_parameter_is_proved_for_all_or_refuted_with_its_value() {
    let run = check(
        "m{top: nznat}",
        "up: MODULE = BEGIN OUTPUT n: INTEGER INITIALIZATION n = 0 TRANSITION n' = top END;
         below: THEOREM up |- G(n <= top);
         misses: THEOREM up |- G(n /= 700);",
    );
    assert_eq!(run.verdicts(), "below proved, misses{700} refuted");
    assert_eq!(run.result("below")["for_all"], json!(["top"]));
}

#[test]
fn a_lemma_about_a_component_serves_only_where_it_still_holds() {
    let run = check(
        "m",
        "cubes: MODULE = BEGIN GLOBAL k, c: INTEGER INITIALIZATION k = 0; c = 0
           TRANSITION k' = k + 1; c' = c + 3 * k * k + 3 * k + 1 END;
         reader: MODULE = BEGIN INPUT k, d: INTEGER OUTPUT bad: BOOLEAN INITIALIZATION bad = FALSE
           TRANSITION bad' = (k = 5000 AND d = 125000000001) END;
         writer: MODULE = BEGIN GLOBAL c: INTEGER TRANSITION c' = c + 1 END;
         cubed: LEMMA cubes |- G(c = k * k * k);
         % A depth keeps out the engines that would find the lemma by themselves.
         % salcheck: depth 3
         read: THEOREM (RENAME c TO d IN cubes) [] reader |- G(NOT bad);
         % salcheck: assume cubed
         written: THEOREM cubes [] writer |- G(c = k * k * k);",
    );
    assert_eq!(run.verdicts(), "cubed proved, read proved, written refuted");
    assert_eq!(run.result("read")["component_lemmas"], json!([{"lemma": "cubed", "component": "cubes"}]));
    assert_eq!(run.codes(), ["unusable-lemma"]);
}

/// Two components on a shared variable with four values, each with a few edges.
fn random_pair(rng: &mut fastrand::Rng) -> ([Vec<(usize, usize)>; 2], String) {
    let edges = [(); 2].map(|()| Vec::from_iter((0..rng.usize(2..5)).map(|_| (rng.usize(..4), rng.usize(..4)))));
    let module = |(name, edges): (&str, &Vec<(usize, usize)>)| {
        let commands: Vec<String> = edges.iter().map(|(from, to)| format!("s = {from} --> s' = {to}")).collect();
        format!(
            "{name}: MODULE = BEGIN GLOBAL s: [0..3] INITIALIZATION s = 0 TRANSITION [{}] END;\n",
            commands.join(" [] ")
        )
    };
    let text = ["a", "b"].into_iter().zip(&edges).map(module).collect();
    (edges, text)
}

/// The states that `edges` lead to from `start`, as bits.
fn closure(edges: &[(usize, usize)], start: usize) -> usize {
    (0..4).fold(1 << start, |set, _| edges.iter().fold(set, |set, (from, to)| set | (set >> from & 1) << to))
}

/// Whether a fair run, or one that gets stuck, stays out of `goal`. It tries each set of states as the loop.
fn can_avoid(edges: &[Vec<(usize, usize)>; 2], is_strong: [bool; 2], goal: usize) -> bool {
    let all = edges.concat();
    let within = |edges: &[(usize, usize)], set: usize| -> Vec<_> {
        edges.iter().copied().filter(|(from, to)| set >> from & set >> to & 1 == 1).collect()
    };
    let reached = closure(&within(&all, !(1 << goal)), 0);
    (1..16).filter(|set| set & !reached == 0).any(|set: usize| {
        let states = || (0..4).filter(|state| set >> state & 1 == 1);
        let is_fair = |(own, is_strong): (&Vec<(usize, usize)>, bool)| {
            let is_disabled = |state| own.iter().all(|edge| edge.0 != state);
            !within(own, set).is_empty()
                || if is_strong { states().all(is_disabled) } else { states().any(is_disabled) }
        };
        states().all(|state| closure(&within(&all, set), state) == set) && edges.iter().zip(is_strong).all(is_fair)
    })
}

#[test]
fn fair_verdicts_and_those_with_lemmas_of_components_agree_with_brute_force() {
    let mut seen = std::collections::BTreeSet::new();
    for seed in 0..16 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (edges, mut text) = random_pair(&mut rng);
        let (is_strong, mut expected) = ([rng.bool(), rng.bool()], Vec::new());
        let [a, b] = is_strong.map(|it| if it { "strongly-fair" } else { "fair" });
        for goal in 1..4 {
            text += &format!(
                "% salcheck: {a} a\n% salcheck: {b} b\nlive{goal}: THEOREM a [] b |- F(s = {goal});
                 part{goal}: LEMMA a |- G(s /= {goal});
                 % salcheck: engine {}\nwhole{goal}: THEOREM a [] b |- G(s /= {goal});\n",
                if seed % 2 == 0 { "auto" } else { "pdr" },
            );
            let fails = [
                ("live", can_avoid(&edges, is_strong, goal)),
                ("part", closure(&edges[0], 0) >> goal & 1 == 1),
                ("whole", closure(&edges.concat(), 0) >> goal & 1 == 1),
            ];
            seen.extend(fails);
            expected.extend(
                fails.map(|(name, fails)| format!("{name}{goal} {}", if fails { "refuted" } else { "proved" })),
            );
        }
        assert_eq!(check("m", &text).verdicts(), expected.join(", "), "seed {seed}:\n{text}");
    }
    assert_eq!(seen.len(), 6);
}
