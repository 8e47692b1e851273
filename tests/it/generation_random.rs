//! Generated tests against brute force, on random finite models with an interpreter of their own.
//! `SAL_GENERATION_SEEDS=FROM..TO` chooses the models.

use std::collections::BTreeSet;

use fastrand::Rng;
use sal_reference::Seeds;
use sal_reference::generate::{self, Style};
use serde_json::Value;

use crate::support::Sandbox;

/// Each component has one variable. The last is an input. The first counts beyond the depth of the first search.
const SIZES: [usize; 4] = [13, 3, 3, 2];
const COMPONENTS: usize = 3;

type State = [usize; 4];
/// A line and a kind. Each thing to cover has a line of its own.
type Goal = (u64, String);

/// `variable = value` or `variable < value`.
struct Test {
    variable: usize,
    is_equality: bool,
    value: usize,
    line: u64,
}

/// `(variable + offset) MOD size`.
struct Arm {
    variable: usize,
    offset: usize,
    line: u64,
}

struct Command {
    line: u64,
    guard: [Test; 2],
    is_conjunction: bool,
    condition: Test,
    arms: [Arm; 2],
}

struct Model {
    text: String,
    components: Vec<Vec<Command>>,
    is_synchronous: bool,
}

impl Test {
    fn holds(&self, state: &State) -> bool {
        if self.is_equality { state[self.variable] == self.value } else { state[self.variable] < self.value }
    }
}

impl Model {
    fn random(random: &mut Rng) -> Model {
        let mut model = Model { text: String::new(), components: Vec::new(), is_synchronous: random.u8(..3) == 0 };
        model.line("r: CONTEXT = BEGIN");
        for own in 0..COMPONENTS {
            let declare = |at| format!("{} v{at}: [0..{}]", if at == own { "OUTPUT" } else { "INPUT" }, SIZES[at] - 1);
            let variables: Vec<String> = (0..SIZES.len()).map(declare).collect();
            model.line(&format!(
                "c{own}: MODULE = BEGIN {} INITIALIZATION v{own} = 0 TRANSITION [",
                variables.join(" ")
            ));
            let commands = (0..random.usize(2..=3)).map(|number| model.command(own, number, random)).collect();
            model.components.push(commands);
            model.line("] END;");
        }
        model.line(&format!("m: MODULE = c0 {0} c1 {0} c2; END", if model.is_synchronous { "||" } else { "[]" }));
        model
    }

    fn line(&mut self, text: &str) -> u64 {
        self.text += &format!("{text}\n");
        self.text.lines().count() as u64
    }

    fn test(&mut self, before: &str, random: &mut Rng) -> Test {
        let (variable, is_equality) = (random.usize(..SIZES.len()), random.u8(..3) == 0);
        let value = random.usize(usize::from(!is_equality)..=SIZES[variable]);
        let line = self.line(&format!("{before} v{variable} {} {value}", if is_equality { "=" } else { "<" }));
        Test { variable, is_equality, value, line }
    }

    fn command(&mut self, own: usize, number: usize, random: &mut Rng) -> Command {
        let line = self.line(&format!("{} k{number}:", if number == 0 { "" } else { "[]" }));
        let is_conjunction = random.u8(..3) == 0;
        let guard = [self.test("", random), self.test(if is_conjunction { "AND" } else { "OR" }, random)];
        let condition = self.test(&format!("--> v{own}' = IF"), random);
        let arms = ["THEN", "ELSE"].map(|word| {
            let variable = if random.u8(..4) == 0 { random.usize(..SIZES.len()) } else { own };
            let offset = random.usize(..2);
            Arm { variable, offset, line: self.line(&format!("{word} (v{variable} + {offset}) MOD {}", SIZES[own])) }
        });
        self.line("ENDIF");
        Command { line, guard, is_conjunction, condition, arms }
    }

    /// The outcomes of conditions in a state.
    fn seen_in(&self, state: &State) -> Vec<Goal> {
        let mut seen = Vec::new();
        for Command { guard: [first, second], is_conjunction, .. } in self.components.iter().flatten() {
            let read = [Some(first), (first.holds(state) == *is_conjunction).then_some(second)];
            seen.extend(read.into_iter().flatten().map(|test| (test.line, test.holds(state).to_string())));
        }
        seen
    }

    /// The state after these commands, by component and number, and what they cover.
    fn fire(&self, state: &State, fired: &[(usize, usize)]) -> Option<(State, Vec<Goal>)> {
        let (mut next, mut covered) = (*state, Vec::new());
        for &(own, number) in fired {
            let Command { line, guard, is_conjunction, condition, arms } = &self.components[own][number];
            let [first, second] = guard.each_ref().map(|test| test.holds(state));
            if *is_conjunction { first && second } else { first || second }.then_some(())?;
            let arm = &arms[usize::from(!condition.holds(state))];
            next[own] = (state[arm.variable] + arm.offset) % SIZES[own];
            covered.extend([(*line, "command".to_owned()), (arm.line, "branch".to_owned())]);
        }
        Some((next, covered))
    }

    fn moves(&self) -> Vec<Vec<(usize, usize)>> {
        let of = |own: usize| (0..self.components[own].len()).map(move |number| (own, number));
        match self.is_synchronous {
            true => of(0).flat_map(|a| of(1).flat_map(move |b| of(2).map(move |c| vec![a, b, c]))).collect(),
            false => (0..COMPONENTS).flat_map(of).map(|one| vec![one]).collect(),
        }
    }

    fn reachable_goals(&self) -> BTreeSet<Goal> {
        let (mut pending, mut states, mut goals) = (vec![[0; 4]], BTreeSet::new(), BTreeSet::new());
        while let Some([a, b, c, _]) = pending.pop() {
            for state in [[a, b, c, 0], [a, b, c, 1]].into_iter().filter(|state| states.insert(*state)) {
                goals.extend(self.seen_in(&state));
                for (next, covered) in self.moves().iter().filter_map(|fired| self.fire(&state, fired)) {
                    pending.push(next);
                    goals.extend(covered);
                }
            }
        }
        goals
    }

    /// What each step of a generated test covers. It panics unless that is a run.
    fn follow(&self, run: &Value) -> Vec<Vec<Goal>> {
        let digit = |name: &Value| name.as_str().unwrap()[1..].parse::<usize>().unwrap();
        let mut before: Option<State> = None;
        let step = |step: &Value| {
            let value = |at: usize| &step[if at < COMPONENTS { "values" } else { "inputs" }][format!("v{at}")];
            let state: State = std::array::from_fn(|at| value(at).as_str().unwrap().parse().unwrap());
            let commands = step["commands"].as_array().into_iter().flatten();
            let fired: Vec<_> = commands.map(|it| (digit(&it["module"]), digit(&it["label"]))).collect();
            assert!(before.is_none() || self.moves().contains(&fired), "{step}");
            let (expected, covered) = before.map_or(([0; 4], Vec::new()), |before| self.fire(&before, &fired).unwrap());
            assert_eq!(expected[..COMPONENTS], state[..COMPONENTS]);
            before = Some(state);
            [covered, self.seen_in(&state)].concat()
        };
        run["steps"].as_array().unwrap().iter().map(step).collect()
    }
}

#[test]
fn coverage_agrees_with_brute_force() {
    let seeds = std::env::var("SAL_GENERATION_SEEDS").unwrap_or_else(|_| "0..6".to_owned());
    let (from, to) = seeds.split_once("..").unwrap();
    for seed in from.parse().unwrap()..to.parse().unwrap() {
        let model = Model::random(&mut Rng::with_seed(seed));
        let args = ["tests", "r.sal", "--module", "m", "--cover", "branches", "--timeout", "600"];
        let document = Sandbox::with(&[("r.sal", &model.text)]).report(&args).json();
        let (goals, runs) = (document["goals"].as_array().unwrap(), document["runs"].as_array().unwrap());
        assert_eq!(goals.len(), 7 * model.components.iter().flatten().count(), "seed {seed}: {document}");
        let reachable = model.reachable_goals();
        let followed: Vec<_> = runs.iter().map(|run| (&run["name"], model.follow(run))).collect();
        for goal in goals {
            let key = (goal["line"].as_u64().unwrap(), goal["kind"].as_str().unwrap().to_owned());
            let expected = if reachable.contains(&key) { "covered" } else { "unreachable" };
            assert_eq!(goal["status"], expected, "seed {seed}: {goal}\n{}", model.text);
            let test = followed.iter().find(|(name, _)| **name == goal["test"]);
            let is_shown = test.is_some_and(|(_, steps)| steps[goal["step"].as_u64().unwrap() as usize].contains(&key));
            assert_eq!(is_shown, expected == "covered", "seed {seed}: {goal}\n{}", model.text);
        }
    }
}

#[test]
fn the_tests_of_models_over_the_whole_language_replay() {
    let generate = |seed| generate::model(seed, Style::ALL[seed as usize % Style::ALL.len()]);
    Seeds::or_first(4).run(generate, |_, model| {
        let sandbox = Sandbox::with(&model.files.iter().map(|(name, text)| (&name[..], &text[..])).collect::<Vec<_>>());
        let mut args =
            vec!["tests", "model.sal", "--module", "system", "--cover", "branches", "--output", "tests.json"];
        args.extend(model.instance.iter().flat_map(|actuals| ["--instance", actuals]));
        let run = sandbox.run(&args);
        if run.stderr.contains("no initial state") {
            return false;
        }
        assert_eq!(run.status, 0, "{}{}", run.stdout, run.stderr);
        let replay = sandbox.run(&["replay", "tests.json"]);
        assert_eq!(replay.status, 0, "{}{}", replay.stdout, replay.stderr);
        true
    });
}
