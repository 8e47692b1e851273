//! Random hybrid models whose names clash. Their verdicts are compared with those of their abstractions, and with a
//! search over a grid of times. `SAL_FLOW_SEEDS=FROM..TO` chooses the models.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::support::Sandbox;

/// Names that the abstraction would like to use itself.
const NAMES: [&str; 12] = ["p", "q", "t", "p_", "x", "x_new", "p_new", "t_new", "min", "error", "radius", "p_index"];
/// The grid has this many points in a unit of time or space.
const FINE: i32 = 2;

/// The two variables, on the grid.
type Point = [i32; 2];

/// That a variable is at most `low` or at least `high`. A missing `low` is the constant of the context.
#[derive(Clone, Copy)]
struct Outside {
    var: usize,
    low: Option<i32>,
    high: i32,
}

struct Command {
    /// It is a multi-command over `[1..2]`, and the index multiplies the first rate.
    has_index: bool,
    /// Each is constant but for the factor of the other variable.
    rates: Option<[(i32, i32); 2]>,
    /// The second variable has no derivative, and takes the value of the first.
    copies: bool,
    start: Option<Outside>,
    /// With the way it is spelt.
    invariant: Option<(Outside, u8)>,
    /// By how much the first variable changes.
    change: Option<i32>,
}

struct Model {
    /// The variables, the constant and the index. The last may hide the one before.
    names: [&'static str; 4],
    constant: i32,
    invariant: Option<Outside>,
    commands: Vec<Command>,
    claims: [Outside; 3],
}

impl Outside {
    fn random(random: &mut Rng, may_name: bool) -> Outside {
        let (low, high) = match random.u8(..6) {
            0 => (-99, random.i32(-4..=0)),
            1 => (random.i32(0..=4), 99),
            _ => [random.i32(-1..=3)].map(|low| (low, low + random.i32(1..=2)))[0],
        };
        Outside { var: random.usize(..3) / 2, low: (!may_name || random.u8(..3) > 0).then_some(low), high }
    }
}

impl Model {
    fn random(random: &mut Rng) -> Model {
        let mut names = NAMES;
        random.shuffle(&mut names);
        let is_curved = random.u8(..4) == 0;
        let command = |index: usize| {
            let mut rate = || ([-1, 0, 1, 1, 1][random.usize(..5)], if is_curved { random.i32(-1..=1) } else { 0 });
            let rates = [rate(), rate()];
            Command {
                rates: (index == 0 || random.bool()).then_some(rates),
                has_index: random.bool(),
                copies: random.u8(..3) == 0,
                start: (random.u8(..3) == 0).then(|| Outside::random(random, false)),
                invariant: random.bool().then(|| (Outside::random(random, false), random.u8(..3))),
                change: random.bool().then(|| random.i32(-1..=4)),
            }
        };
        Model {
            commands: (0..2).map(command).collect(),
            names: [names[0], names[1], names[2], names[2 + random.usize(..2)]],
            constant: random.i32(1..=5),
            invariant: random.bool().then(|| Outside::random(random, true)),
            claims: [(); 3].map(|()| Outside::random(random, true)),
        }
    }

    fn spell(&self, Outside { var, low, high }: Outside, prime: &str) -> String {
        let (name, low) = (self.names[var], low.map_or(self.names[2].to_owned(), |low| low.to_string()));
        format!("({name}{prime} <= {low} OR {name}{prime} >= {high})")
    }

    fn command(&self, command: &Command) -> String {
        let [first, second, _, index] = self.names;
        let mut guard = vec!["TRUE".to_owned()];
        guard.extend(command.start.map(|start| self.spell(start, "")));
        guard.extend(command.change.map(|change| format!("{first}' = {first} + ({change})")));
        guard.extend(command.invariant.map(|(outside, spelling)| {
            let (name, low, high) = (self.names[outside.var], outside.low.unwrap(), outside.high);
            let (start, end) = (self.spell(outside, ""), self.spell(outside, "'"));
            match spelling {
                0 => format!("{start} AND {end}"),
                1 => format!("{start} AND max({low} - {name}', {name}' - ({high})) >= 0"),
                _ => format!(
                    "max(-max({low} - {name}, {name} - ({high})), -max({low} - {name}', {name}' - ({high}))) <= 0"
                ),
            }
        }));
        let mut effects = vec![match (command.rates, command.has_index) {
            (Some([(rate, factor), _]), true) => format!("{first}dot' = {rate} * {index} + ({factor}) * {second}"),
            (Some([(rate, factor), _]), false) => format!("{first}dot' = {rate} + ({factor}) * {second}"),
            (None, _) => format!("{first}' = {first} + ({})", command.change.unwrap_or(0)),
        }];
        effects.extend(match command.rates {
            _ if command.copies => Some(format!("{second}' = {first}'")),
            rates => rates.map(|[_, (rate, factor)]| format!("{second}dot' = {rate} + ({factor}) * {first}")),
        });
        let text = format!("{} --> {}", guard.join(" AND "), effects.join("; "));
        if command.has_index { format!("([] ({index}: [1..2]): {text})") } else { text }
    }

    fn text(&self) -> String {
        let ([first, second, constant, _], value) = (self.names, self.constant);
        let invariant = self.invariant.map(|it| format!("INVARIANT {}", self.spell(it, ""))).unwrap_or_default();
        let commands: Vec<String> = self.commands.iter().map(|command| self.command(command)).collect();
        let claim = |(index, &claim)| format!("claim{index}: THEOREM m |- G({});\n", self.spell(claim, ""));
        format!(
            "model: CONTEXT = BEGIN\n{constant}: REAL = {value};\nm: MODULE = BEGIN OUTPUT {first}, {second}: REAL\n\
             {invariant}\nINITIALIZATION {first} = 0; {second} = 0\nTRANSITION [\n{}\n] END;\n{}END\n",
            commands.join("\n[] "),
            String::from_iter(self.claims.iter().enumerate().map(claim)),
        )
    }

    /// Whether a variable stays out of the gap on the way between two points.
    fn keeps(&self, outside: Option<Outside>, from: Point, to: Point) -> bool {
        outside.is_none_or(|Outside { var, low, high }| {
            let low = low.unwrap_or(self.constant);
            low >= high || from[var].max(to[var]) <= FINE * low || from[var].min(to[var]) >= FINE * high
        })
    }

    /// The steps from a point that are on the grid, each as its last instant and the state after it.
    fn steps(&self, command: &Command, from: Point) -> Vec<(Point, Point)> {
        let indices = 1..=1 + i32::from(command.has_index);
        let instants: Vec<Point> = match command.rates {
            None => vec![from],
            Some([(first, 0), (second, 0)]) => {
                let second = if command.copies { 0 } else { second };
                let at = move |index| {
                    (0..=6 * FINE).map(move |time| [from[0] + first * index * time, from[1] + second * time])
                };
                indices.flat_map(at).collect()
            }
            Some(_) => Vec::new(),
        };
        let step = |last: Point| {
            let first = last[0] + if command.rates.is_none() { FINE * command.change.unwrap_or(0) } else { 0 };
            let to = [first, if command.copies { first } else { last[1] }];
            let invariants = [self.invariant, command.invariant.map(|(outside, _)| outside)];
            // A start condition that happens to be asked of the end too is an invariant as well.
            let is_allowed = self.keeps(command.start, from, last)
                && invariants.iter().all(|&it| self.keeps(it, from, last) && self.keeps(it, to, to))
                && command.change.is_none_or(|change| to[0] == from[0] + FINE * change);
            is_allowed.then_some((last, to))
        };
        instants.into_iter().filter_map(step).collect()
    }

    /// For each claim, whether a run of a few steps on the grid breaks it.
    fn broken(&self) -> [bool; 3] {
        let (mut reached, mut stretches) = (BTreeSet::from([[0, 0]]), BTreeSet::new());
        for _ in 0..3 {
            for from in reached.clone() {
                for (last, to) in self.commands.iter().flat_map(|command| self.steps(command, from)) {
                    stretches.insert((from, last));
                    reached.insert(to);
                }
            }
        }
        stretches.extend(reached.into_iter().map(|point| (point, point)));
        self.claims.map(|claim| stretches.iter().any(|&(from, to)| !self.keeps(Some(claim), from, to)))
    }
}

#[test]
fn random_flows_keep_their_verdicts_through_abstract() {
    let seeds = std::env::var("SAL_FLOW_SEEDS").unwrap_or_else(|_| "0..8".into());
    let (from, to) = seeds.split_once("..").expect("SAL_FLOW_SEEDS is FROM..TO");
    let (mut tried, mut proved, mut refuted, mut carried, mut left_out) = (0, 0, 0, 0, 0);
    for seed in from.parse::<u64>().unwrap()..to.parse().unwrap() {
        let model = Model::random(&mut Rng::with_seed(seed));
        let (text, broken) = (model.text(), model.broken());
        let sandbox = Sandbox::with(&[("model.hsal", &text)]);
        let run = sandbox.run(&["abstract", "model.hsal", "--output", "model.sal"]);
        assert_eq!(run.status, 0, "seed {seed}: {}\n{text}", run.stderr);
        let [hybrid, plain] = ["model.hsal", "model.sal"].map(|file| {
            let run = sandbox.report(&[file, "--no-hollow-checks", "--timeout", "2"]);
            assert!(![2, 4].contains(&run.status), "seed {seed}: {}\n{text}", run.stdout);
            run.verdicts()
        });
        for (index, is_broken) in broken.into_iter().enumerate() {
            let has = |verdicts: &str, status: &str| verdicts.contains(&format!("claim{index} {status}"));
            let is_false = is_broken || has(&hybrid, "refuted");
            let is_proved = has(&hybrid, "proved") || has(&plain, "proved");
            assert!(!(is_false && is_proved), "seed {seed}, claim{index}: {hybrid}; abstracted: {plain}\n{text}");
            proved += u32::from(has(&hybrid, "proved"));
            refuted += u32::from(has(&hybrid, "refuted"));
            carried += u32::from(has(&plain, "proved"));
            left_out += u32::from(!has(&plain, ""));
        }
        tried += 1;
    }
    println!(
        "abstract: {tried} models tried; of their assertions {proved} proved, {refuted} refuted, \
         {carried} proved of the abstraction, {left_out} left out of it"
    );
    assert!(tried < 8 || (refuted > 0 && carried > 0));
}
