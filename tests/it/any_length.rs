//! What is proved for every length of a random chain holds at each small length.

use fastrand::Rng;

use crate::support::Sandbox;

/// Places that a cell may read or write: mostly the one in front, but also behind it and at the ends.
const PLACES: [&str; 8] = ["i - 1", "i - 1", "i - 1", "i - 1", "min(i + 1, N)", "1", "N", "i DIV 2"];

fn pick<'a>(rng: &mut Rng, options: &[&'a str]) -> &'a str {
    options[rng.usize(..options.len())]
}

fn commands(rng: &mut Rng, own: &str, target: &str, front: &str) -> String {
    let mut command = || {
        let guard = pick(rng, &["TRUE", "OWN < FRONT", "FRONT = 1", "OWN < 2", "OWN = FRONT", "i > 3"]);
        let value = pick(rng, &["FRONT", "min(OWN + 1, 3)", "min(FRONT + 1, 3)", "min(OWN, FRONT)", "OWN", "0"]);
        format!("{guard} --> {target} = {value}").replace("OWN", own).replace("FRONT", front)
    };
    format!("[ {} [] {} [] ELSE --> ]", command(), command())
}

fn chain(rng: &mut Rng) -> String {
    let (place, top) = (pick(rng, &PLACES), rng.u8(0..=2));
    let modules = if rng.bool() {
        let (join, commands) = (pick(rng, &["||", "[]"]), commands(rng, "own", "own'", "front"));
        format!(
            "head: MODULE = BEGIN OUTPUT own: Level INITIALIZATION own = 0 TRANSITION own' = min(own + 1, {top}) END;
             cell[i: Cell]: MODULE = BEGIN
               INPUT front: Level OUTPUT own: Level INITIALIZATION own = 0 TRANSITION {commands}
             END;
             system: MODULE = WITH OUTPUT x: Levels (RENAME own TO x[1] IN head)
               {join} ({join} (i: Cell): RENAME front TO x[{place}], own TO x[i] IN cell[i]);"
        )
    } else {
        let target = format!("x'[{}]", if rng.u8(0..4) == 0 { pick(rng, &PLACES) } else { "i" });
        let commands = commands(rng, "x[i]", &target, &format!("x[{place}]"));
        format!(
            "head: MODULE = BEGIN GLOBAL x: Levels INITIALIZATION x[1] = 0 TRANSITION x'[1] = min(x[1] + 1, {top}) END;
             cell[i: Cell]: MODULE = BEGIN GLOBAL x: Levels INITIALIZATION x[i] = 0 TRANSITION {commands} END;
             system: MODULE = head [] ([] (i: Cell): cell[i]);"
        )
    };
    format!(
        "chain{{N: {{n: NATURAL | n >= 2}}}}: CONTEXT = BEGIN
           Level: TYPE = [0..3]; Cell: TYPE = [2..N]; Levels: TYPE = ARRAY [1..N] OF Level;
           {modules}
           bounded: THEOREM system |- G(FORALL (i: [1..N]): x[i] <= 2);
           ordered: THEOREM system |- G(FORALL (i: Cell): x[i] <= x[i - 1]);
           last: THEOREM system |- G(x[N] <= 1);
           first: THEOREM system |- G(x[1] <= {top});
         END"
    )
}

#[test]
fn proofs_for_every_length_agree_with_the_instances() {
    let (mut proved, mut refuted) = (0, 0);
    for seed in 0..std::env::var("SALCHECK_RANDOM_MODELS").map_or(6, |count| count.parse().unwrap()) {
        let model = chain(&mut Rng::with_seed(seed));
        let sandbox = Sandbox::with(&[("chain.sal", &model)]);
        let verdicts =
            |args: &[&str]| sandbox.report(&[&["chain.sal", "--no-hollow-checks"], args].concat()).verdicts();
        let general = verdicts(&["--timeout", "5"]);
        for length in ["2", "3", "5"] {
            let instance = verdicts(&["--instance", length, "--engine", "explicit"]);
            for (general, instance) in general.split(", ").zip(instance.split(", ")) {
                let is_proved = general.ends_with(" proved");
                assert!(
                    is_proved || general.ends_with("(needs-instance)") || general.ends_with("} refuted"),
                    "{general} in {model}"
                );
                assert!(
                    instance.ends_with(" proved") || (!is_proved && instance.ends_with(" refuted")),
                    "{instance} in {model}"
                );
                proved += usize::from(is_proved);
                refuted += usize::from(instance.ends_with(" refuted"));
            }
        }
    }
    assert!(proved > 0 && refuted > 0, "{proved} proved, {refuted} refuted");
}
