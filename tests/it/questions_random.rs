//! Cut sets, bounds and coverage against brute force, on random finite models with an interpreter of their own.
//! `SAL_QUESTIONS_SEEDS=FROM..TO` chooses the models.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::Sandbox;

const SIZES: [usize; 3] = [12, 3, 2];
const FAULTS: usize = 4;
/// More than are tried one by one.
const PARAMETERS: usize = 20;

type State = [usize; 3];

/// One reading of the model.
#[derive(Clone, Copy)]
struct Case {
    p: usize,
    /// A bit for each fault that may occur.
    faults: usize,
    /// The line whose part is left out.
    without: Option<usize>,
}

enum Test {
    Fault(usize, bool),
    /// A variable, an operator, and a number to which `p` may be added.
    Compare(usize, &'static str, isize, bool),
}

impl Test {
    fn of_state(rng: &mut Rng) -> Test {
        let (variable, operator) = (rng.usize(..3), ["<", ">=", "=", "/="][rng.usize(..4)]);
        match rng.usize(..3) {
            0 => Test::Compare(0, operator, -rng.isize(0..8), true),
            _ => Test::Compare(variable, operator, rng.isize(1..SIZES[variable] as isize), false),
        }
    }

    fn text(&self) -> String {
        match *self {
            Test::Fault(fault, occurs) => format!("{}f[{fault}]", if occurs { "" } else { "NOT " }),
            Test::Compare(variable, operator, number, false) => format!("v{variable} {operator} {number}"),
            Test::Compare(variable, operator, number, true) => format!("v{variable} {operator} p - {}", -number),
        }
    }

    fn holds(&self, state: &State, faults: usize, p: usize) -> bool {
        match *self {
            Test::Fault(fault, occurs) => (faults >> fault & 1 == 1) == occurs,
            Test::Compare(variable, operator, number, adds) => {
                let (left, right) = (state[variable] as isize, number + if adds { p as isize } else { 0 });
                match operator {
                    "<" => left < right,
                    ">=" => left >= right,
                    _ => (left == right) == (operator == "="),
                }
            }
        }
    }
}

/// Each conjunct and each assignment has a line of its own.
struct Command {
    guard: Vec<(usize, Test)>,
    /// The variable grows by `step`, and starts again at 0 when it would leave its type.
    line: usize,
    variable: usize,
    step: usize,
}

/// `G(a => b)`, `G(a => X(b))` and `G(a => F(b))`, in this order.
type Claims = [[Test; 2]; 3];

struct Model {
    text: String,
    p: usize,
    commands: Vec<Command>,
    claims: Claims,
}

/// The line on which `v0` is initialised. The others follow.
const INITIAL: usize = 5;

impl Model {
    /// In one that `is_fault_driven`, nothing moves without a fault, which makes for many cut sets.
    fn random(rng: &mut Rng, is_fault_driven: bool) -> Model {
        let p = rng.usize(4..12);
        let mut lines = vec![
            format!("% salcheck: instance p = {p}"),
            format!("r{{p: [0..{}]}}: CONTEXT = BEGIN m: MODULE = BEGIN", PARAMETERS - 1),
            format!("INPUT f: ARRAY [0..{}] OF BOOLEAN", FAULTS - 1),
            "OUTPUT v0: [0..11], v1: [0..2], v2: [0..1] INITIALIZATION".to_owned(),
        ];
        lines.extend(["v0 = 0;", "v1 = 0;", "v2 = 0 TRANSITION ["].map(str::to_owned));
        let command = |at: usize| {
            let (variable, count) = (at % 3, rng.usize(1..4));
            let conjunct = |at| {
                let test = match is_fault_driven && at == 0 {
                    true => Test::Fault(rng.usize(..FAULTS), true),
                    false if rng.bool() => Test::Fault(rng.usize(..FAULTS), rng.u8(..6) > 0),
                    false => Test::of_state(rng),
                };
                lines.push(format!("{} {}", if at == 0 { "" } else { "AND" }, test.text()));
                (lines.len(), test)
            };
            let guard = (0..count).map(conjunct).collect();
            let (step, size) = (rng.usize(1..SIZES[variable].min(4)), SIZES[variable]);
            let sum = format!("v{variable} + {step}");
            lines.push(format!("--> v{variable}' = IF {sum} < {size} THEN {sum} ELSE 0 ENDIF []"));
            Command { guard, line: lines.len(), variable, step }
        };
        let commands = (0..if is_fault_driven { 9 } else { 4 }).map(command).collect();
        lines.push("ELSE --> ] END;".to_owned());
        let claims: Claims = std::array::from_fn(|_| [Test::of_state(rng), Test::of_state(rng)]);
        for (at, ([a, b], operator)) in claims.iter().zip(["", "X", "F"]).enumerate() {
            lines.push(format!("c{at}: THEOREM m |- G({} => {operator}({}));", a.text(), b.text()));
        }
        Model { text: lines.join("\n") + "\nEND", p, commands, claims }
    }

    fn as_written(&self) -> Case {
        Case { p: self.p, faults: (1 << FAULTS) - 1, without: None }
    }

    fn successors(&self, state: State, case: Case) -> BTreeSet<State> {
        let mut all = BTreeSet::new();
        for faults in (0..1 << FAULTS).filter(|faults| faults & !case.faults == 0) {
            let passes =
                |(line, test): &(usize, Test)| case.without == Some(*line) || test.holds(&state, faults, case.p);
            let enabled: Vec<_> = self.commands.iter().filter(|it| it.guard.iter().all(passes)).collect();
            all.extend(enabled.is_empty().then_some(state));
            for &Command { line, variable, step, .. } in enabled {
                let own = Some(state[variable] + step).filter(|&sum| sum < SIZES[variable]).unwrap_or(0);
                for value in (0..SIZES[variable]).filter(|&value| value == own || case.without == Some(line)) {
                    all.insert(std::array::from_fn(|at| if at == variable { value } else { state[at] }));
                }
            }
        }
        all
    }

    fn graph(&self, case: Case) -> BTreeMap<State, BTreeSet<State>> {
        let mut pending = vec![[0; 3]];
        for variable in (0..3).filter(|variable| case.without == Some(INITIAL + variable)) {
            pending
                .extend((0..SIZES[variable]).map(|it| std::array::from_fn(|at| if at == variable { it } else { 0 })));
        }
        let mut graph = BTreeMap::new();
        while let Some(state) = pending.pop() {
            graph.entry(state).or_insert_with(|| {
                let next = self.successors(state, case);
                pending.extend(&next);
                next
            });
        }
        graph
    }

    fn holds(&self, claim: usize, case: Case) -> bool {
        let graph = self.graph(case);
        let is = |test: usize, state: &State| self.claims[claim][test].holds(state, 0, case.p);
        // Those from which some run avoids `b` for ever.
        let mut avoiding: BTreeSet<State> = graph.keys().copied().filter(|state| !is(1, state)).collect();
        while let Some(&doomed) = avoiding.iter().find(|state| graph[*state].is_disjoint(&avoiding)) {
            avoiding.remove(&doomed);
        }
        graph.iter().filter(|(state, _)| is(0, state)).all(|(state, next)| match claim {
            0 => is(1, state),
            1 => next.iter().all(|next| is(1, next)),
            _ => !avoiding.contains(state),
        })
    }

    fn answers(&self, args: &[&str]) -> Vec<Value> {
        let run = Sandbox::with(&[("r.sal", &self.text)]).report(&[args, &["r.sal", "--timeout", "600"]].concat());
        assert!(matches!(run.status, 0 | 3), "{}\n{}", run.stdout, self.text);
        run.json()["answers"].as_array().unwrap().clone()
    }
}

fn models(are_fault_driven: bool) -> impl Iterator<Item = Model> {
    let seeds = std::env::var("SAL_QUESTIONS_SEEDS").unwrap_or_else(|_| "0..5".to_owned());
    let (from, to) = seeds.split_once("..").unwrap();
    (from.parse().unwrap()..to.parse().unwrap())
        .map(move |seed| Model::random(&mut Rng::with_seed(seed), are_fault_driven))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

fn number(literal: &Value) -> usize {
    literal.as_str().unwrap().parse().unwrap()
}

#[test]
fn cut_sets_agree_with_brute_force() {
    let names = |set: usize| (0..FAULTS).filter(move |fault| set >> fault & 1 == 1).map(|fault| format!("f[{fault}]"));
    for model in models(true) {
        let answers = model.answers(&["cutsets", "--fault", "f"]);
        assert_eq!(answers.len(), 3);
        for (claim, answer) in answers.iter().enumerate() {
            let breaks = |&faults: &usize| !model.holds(claim, Case { faults, ..model.as_written() });
            let breaking: Vec<usize> = (0..1 << FAULTS).filter(breaks).collect();
            let minimal = breaking.iter().filter(|&set| breaking.iter().all(|other| other == set || other & !set != 0));
            let mut expected: Vec<Vec<String>> = minimal.map(|&set| names(set).collect()).collect();
            expected.sort_by_key(|set| (set.len(), set.clone()));
            let found: Vec<&Value> = items(&answer["cut_sets"]).map(|set| &set["faults"]).collect();
            assert_eq!(json!([found, answer["has_more"]]), json!([expected, false]), "c{claim} of\n{}", model.text);
            for set in items(&answer["cut_sets"]) {
                let occurs = |name: &String| items(&set["trace"]["states"]).any(|it| it["values"][name] == "TRUE");
                assert_eq!(
                    json!(names(usize::MAX).filter(occurs).collect::<Vec<_>>()),
                    set["faults"],
                    "{}",
                    model.text
                );
            }
        }
    }
}

#[test]
fn bounds_agree_with_brute_force() {
    for model in models(false) {
        let answers = model.answers(&["bound", "--parameter", "p"]);
        assert_eq!(answers.len(), 3);
        for (claim, answer) in answers.iter().enumerate() {
            let holds = |p: usize| model.holds(claim, Case { p, ..model.as_written() });
            let expected: Vec<_> =
                (0..PARAMETERS).map(|p| json!([p, if holds(p) { "holds" } else { "fails" }])).collect();
            let values = |it: &Value| number(&it["low"]["value"])..=number(&it["high"]["value"]);
            let found = items(&answer["stretches"]).flat_map(|it| values(it).map(|p| json!([p, it["status"]])));
            assert_eq!(found.collect::<Vec<_>>(), expected, "c{claim} of\n{}", model.text);
            assert_eq!(items(&answer["boundaries"]).count() == 0, (0..PARAMETERS).all(holds), "{}", model.text);
            assert!(items(&answer["boundaries"]).all(|it| !holds(number(&it["value"]))), "{}", model.text);
        }
    }
}

#[test]
fn extremes_agree_with_brute_force() {
    for model in models(false) {
        let values = model.graph(model.as_written()).into_keys().map(|[a, b, c]| (a + 7 * c) as isize - 3 * b as isize);
        let values: BTreeSet<isize> = values.collect();
        for (way, expected) in [("--greatest", values.last()), ("--least", values.first())] {
            let answer = model.answers(&["bound", "--module", "m", way, "v0 - 3 * v1 + 7 * v2"]).remove(0);
            let last = &items(&answer["trace"]["states"]).last().unwrap()["values"];
            let reached = (number(&last["v0"]) + 7 * number(&last["v2"])) as isize - 3 * number(&last["v1"]) as isize;
            let found = json!([answer["value"], answer["proved_limit"], answer["settled"]]);
            assert_eq!((Some(&reached), found), (expected, json!([reached.to_string(), reached.to_string(), true])));
        }
    }
}

#[test]
fn needed_parts_agree_with_brute_force() {
    for model in models(false) {
        let answer = model.answers(&["coverage"]).remove(0);
        let proved: Vec<usize> = (0..3).filter(|&claim| model.holds(claim, model.as_written())).collect();
        let of_commands = model.commands.iter().flat_map(|it| it.guard.iter().map(|it| it.0).chain([it.line]));
        let needs = |line: usize| {
            let users =
                proved.iter().filter(|&&it| !model.holds(it, Case { without: Some(line), ..model.as_written() }));
            json!([line, users.map(|claim| format!("c{claim}")).collect::<Vec<_>>(), []])
        };
        let lines = (INITIAL..INITIAL + 3).chain(of_commands).filter(|_| !proved.is_empty());
        let found = items(&answer["parts"]).map(|part| {
            let users: Vec<_> = items(&part["needed_by"]).map(|it| &it["assertion"]).collect();
            json!([part["line"], users, part["not_settled_for"]])
        });
        assert_eq!(found.collect::<Vec<_>>(), lines.map(needs).collect::<Vec<_>>(), "{}", model.text);
    }
}
