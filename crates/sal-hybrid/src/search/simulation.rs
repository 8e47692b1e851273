//! Random runs in floating point, which reach violations that lie too deep for a solver. They only guess: a run
//! counts once it has been confirmed.
//!
//! The solver supplies everything discrete, one step at a time. Free reals prefer the ends of their ranges, and flows
//! prefer to stop where a comparison changes its truth. Most walks go on from a kind of state that few have reached.

use std::collections::BTreeMap;
use std::time::Duration;

use sal_ir::{Assignment, Control, Evaluator, Landing, Rational, Sort, Term, Value, VarId, VarKind};
use sal_search::Board;

use super::ledger::{Ledger, Property, with_ledger};
use super::outposts::Outposts;
use super::sketch::{Sketch, Stop};
use sal_flow::logic::{Atom, atoms};
use sal_flow::model::{Model, Path};
use sal_flow::smt::{Answer, Smt};
use sal_math::number::ratio;

const MOST_FOR_A_STEP: Duration = Duration::from_secs(2);
const MOST_CONFIRMING: Duration = Duration::from_secs(2);
/// The terms of a walk are never freed.
const MOST_WALKS: u64 = 4000;
const LENGTHS: [usize; 8] = [8, 16, 8, 32, 8, 16, 8, 96];
const FROM_AN_OUTPOST: usize = 2;
const MOST_BRANCHES: usize = 6;
const MOST_STARTS: usize = 32;
const MOST_STOPS: usize = 6;

struct Simulation<'a, 'b> {
    ledger: &'a Ledger<'a, 'b>,
    model: &'a Model<'a>,
    control: &'a Control,
    smt: Smt<'a>,
    random: fastrand::Rng,
    properties: Vec<Property>,
    /// The comparisons that a step or a property makes.
    surfaces: Vec<Atom>,
    /// The numbers with which each real is compared: at first, and in a step.
    landmarks: [BTreeMap<VarId, Vec<Rational>>; 2],
    /// The reals that no flow reads and that may start anywhere. The first step chooses them, to suit its guard.
    helpers: Vec<VarId>,
    outposts: Outposts<'a>,
}

/// Takes walks, each seeded by its number.
pub fn run(board: &Board) {
    with_ledger(board, |ledger| {
        let model = ledger.view.model;
        let properties: Vec<Property> =
            ledger.properties.iter().filter(|it| ledger.is_target(it.part)).copied().collect();
        let tests = properties.iter().map(|property| property.holds).chain([model.step]);
        // An input is chosen one step before the guard that bounds it.
        let (mut inputs, controlled) = (landmarks(model, model.step, 0), model.system.process.controlled());
        inputs.retain(|var, _| !controlled.contains(var));
        let with_inputs = |own: BTreeMap<_, _>| inputs.clone().into_iter().chain(own).collect();
        let mut simulation = Simulation {
            control: board.control,
            smt: Smt::quick(model, board.control),
            random: fastrand::Rng::with_seed(0),
            surfaces: atoms(model.terms, tests.map(|test| model.flows.expand(test))),
            landmarks: [landmarks(model, model.init, 0), landmarks(model, model.step, 1)].map(with_inputs),
            helpers: helpers(model),
            outposts: Outposts::new(model),
            ledger,
            model,
            properties,
        };
        for walk in 0..MOST_WALKS {
            if board.should_stop() || !simulation.properties.iter().any(|property| ledger.is_open(property.part)) {
                return;
            }
            simulation.random.seed(walk);
            simulation.walk(LENGTHS[walk as usize % LENGTHS.len()]);
        }
    });
}

impl Simulation<'_, '_> {
    fn walk(&mut self, length: usize) -> Option<()> {
        let (mut path, mut left) = match self.outposts.choose(&mut self.random) {
            Some(path) => (path, FROM_AN_OUTPOST),
            None => (self.promising_start()?, length),
        };
        while left > 0 {
            let mut state = path.states.pop()?;
            state.retain(|var, _| !(path.states.is_empty() && self.helpers.contains(var)));
            let [mut choices, next] = <[Assignment; 2]>::try_from(self.step(&state)?.states).ok()?;
            choices.extend(state.into_iter().filter(|(var, _)| self.model.system.vars.contains(var)));
            path.states.extend([choices, next]);
            self.judge(&path);
            let is_new = self.outposts.visit(&path, &mut self.random);
            left = if is_new { FROM_AN_OUTPOST.max(left - 1) } else { left - 1 };
        }
        Some(())
    }

    /// Where helpers make each step dear, one from which a flow has something to aim at.
    fn promising_start(&mut self) -> Option<Path> {
        for _ in 0..if self.helpers.is_empty() { 0 } else { MOST_STARTS } {
            let path = self.start()?;
            if (0..self.model.modes.len().min(MOST_BRANCHES)).any(|mode| !self.aim(mode, &path.states[0]).is_empty()) {
                return Some(path);
            }
        }
        self.start()
    }

    fn start(&mut self) -> Option<Path> {
        self.smt.reset();
        self.smt.assert(self.model.terms.and([self.model.state, self.model.init]));
        let wishes = self.wishes(None);
        self.grant(Vec::new(), wishes, 0)
    }

    /// Tries to confirm each violation that the last step completes.
    fn judge(&self, path: &Path) {
        let (terms, ledger) = (self.model.terms, self.ledger);
        for property in self.properties.iter().filter(|property| ledger.is_open(property.part)) {
            let Some(from) = path.steps().checked_sub(property.reach) else { continue };
            let fails = |from: usize| path.evaluator(terms, from).holds(property.holds) == Ok(false);
            if fails(from) && !(0..from).any(fails) {
                ledger.refute(
                    property.part,
                    "simulation",
                    (path, Landing::Anywhere),
                    0,
                    &self.control.child(MOST_CONFIRMING),
                );
            }
        }
    }

    fn step(&mut self, state: &Assignment) -> Option<Path> {
        let (model, terms) = (self.model, self.model.terms);
        let from_here = |formula: Term| {
            let is_given = |var: VarId, step: u32| step == 0 && terms.info(var).kind != VarKind::Choice;
            terms.substitute(formula, |var, step| terms.value(state.get(&var).filter(|_| is_given(var, step))?))
        };
        let moves = terms.not(terms.unchanged(model.system.vars.iter().copied()));
        self.smt.reset();
        self.smt.assert(from_here(terms.and([model.step, terms.shift(model.state, 1), moves])));
        let invariants = self.properties.iter().filter(|it| it.reach == 0 && self.ledger.is_open(it.part));
        let violation = terms.not(terms.and(invariants.map(|property| property.at(terms, 1))));
        for branch in self.branches() {
            let same = self.same_kind(&branch);
            let (stops, aimed) = match model.mode_of(&branch.states[0]) {
                Some(mode) => self.stops(mode, state, &branch.states[0]),
                None => (vec![Stop { formula: Term::TRUE, surface: Term::TRUE }], Vec::new()),
            };
            let flows = |stop: &Stop| vec![same, from_here(stop.formula)];
            let anywhere = terms.or(stops.iter().map(|stop| terms.and(flows(stop))));
            for end in aimed.iter().map(|stop| terms.and(flows(stop))).chain([anywhere]) {
                if let Some(path) = self.grant(vec![end, violation], Vec::new(), 1) {
                    return Some(path);
                }
            }
            for stop in stops.iter().take(MOST_STOPS) {
                let wishes = [vec![from_here(stop.surface)], self.wishes(Some(state))].concat();
                if let Some(path) = self.grant(flows(stop), wishes, 1) {
                    return Some(path);
                }
            }
        }
        None
    }

    /// That a step is in the same mode as this one, or is the same jump.
    fn same_kind(&self, step: &Path) -> Term {
        match self.model.mode_of(&step.states[0]) {
            Some(mode) => self.model.selected(&self.model.modes[mode]),
            None => self.model.same_commands(step),
        }
    }

    /// Steps of different kinds, in a random order. Flows may end anywhere in them.
    fn branches(&mut self) -> Vec<Path> {
        let (mut branches, mut others) = (Vec::new(), Vec::new());
        while let Some(path) = self.grant(others.clone(), Vec::new(), 1).filter(|_| branches.len() < MOST_BRANCHES) {
            others.push(self.model.terms.not(self.same_kind(&path)));
            branches.push(path);
        }
        self.random.shuffle(&mut branches);
        branches
    }

    /// Where the flow may stop, in a random order that favours the last. Then [`Simulation::aim`].
    fn stops(&mut self, mode: usize, state: &Assignment, choices: &Assignment) -> (Vec<Stop>, Vec<Stop>) {
        let (model, rigid) = (self.model, Assignment::default());
        let mut start = choices.clone();
        start.extend(
            state.iter().filter(|(var, _)| model.system.vars.contains(var)).map(|(&var, it)| (var, it.clone())),
        );
        let at_start = Evaluator::new(model.terms, &rigid, &[&start, &start]);
        let mut stops = Sketch::new(model, &model.modes[mode], at_start).stops(&self.surfaces, &mut self.random);
        stops.reverse();
        let favoured = usize::from(self.random.u8(..4) > 0).min(stops.len());
        self.random.shuffle(&mut stops[favoured..]);
        (stops, if self.helpers.is_empty() { Vec::new() } else { self.aim(mode, &start) })
    }

    /// The stops beyond the first comparison of an open property that a flow crosses. Guards with helpers have so
    /// many comparisons that the other stops seldom get that far.
    fn aim(&mut self, mode: usize, start: &Assignment) -> Vec<Stop> {
        let (model, rigid) = (self.model, Assignment::default());
        let open = self.properties.iter().filter(|it| self.ledger.is_open(it.part));
        let surfaces = atoms(model.terms, open.map(|it| model.flows.expand(it.holds)));
        let start = Evaluator::new(model.terms, &rigid, &[start, start]);
        let stops = Sketch::new(model, &model.modes[mode], start).stops(&surfaces, &mut self.random);
        stops.into_iter().skip_while(|it| it.surface == Term::TRUE).skip(1).collect()
    }

    /// Random values for the first state, or for the one after `before`.
    fn wishes(&mut self, before: Option<&Assignment>) -> Vec<Term> {
        let (terms, step) = (self.model.terms, u32::from(before.is_some()));
        let flows = |var: &VarId| self.model.modes.iter().any(|mode| mode.dynamics.flowing.contains(var));
        let mut wishes = Vec::new();
        for &var in self.model.system.vars.iter().filter(|var| before.is_none() || !flows(var)) {
            let (value, old) = (terms.var_at(var, step), before.and_then(|state| terms.value(state.get(&var)?)));
            let mut landmark = || self.random.choice(self.landmarks[step as usize].get(&var)?);
            wishes.extend(match (landmark().zip(landmark()), old) {
                (_, Some(old)) if terms.info(var).sort != Sort::REAL => {
                    Some(terms.not(terms.eq(value, old))).filter(|_| self.random.u8(..4) > 0)
                }
                (_, Some(old)) if self.random.bool() => Some(terms.eq(value, old)),
                (Some((first, second)), _) => {
                    let weight = ratio(if self.random.u8(..3) == 0 { self.random.i64(0..=100) } else { 0 }, 100);
                    Some(terms.eq(value, terms.num(first + weight * (second - first))))
                }
                (None, _) => None,
            });
        }
        self.random.shuffle(&mut wishes[..]);
        wishes
    }

    /// A path that meets the demands, and each wish that agrees with them and with the wishes before it.
    fn grant(&mut self, mut demands: Vec<Term>, wishes: Vec<Term>, steps: usize) -> Option<Path> {
        let limit = self.control.child(MOST_FOR_A_STEP);
        let mut solve = |conditions: &[Term]| {
            (self.smt.check(conditions, &limit) == Answer::Sat).then(|| self.smt.path(steps)).flatten()
        };
        let mut path = solve(&demands)?;
        for wish in wishes {
            demands.push(wish);
            if path.evaluator(self.model.terms, 0).value(wish) != Ok(Value::Bool(true)) {
                match solve(&demands) {
                    Some(better) => path = better,
                    None => demands.truncate(demands.len() - 1),
                }
            }
        }
        Some(path)
    }
}

fn helpers(model: &Model) -> Vec<VarId> {
    let mut bound = model.terms.free_vars([model.init, model.state]);
    bound.extend(model.modes.iter().flat_map(|mode| [mode.dynamics.flowing.clone(), mode.reads(model.terms)].concat()));
    model.reals().into_iter().filter(|var| !bound.contains(var)).collect()
}

/// For each real, the numbers with which a formula compares it alone at this step.
fn landmarks(model: &Model, formula: Term, step: u32) -> BTreeMap<VarId, Vec<Rational>> {
    let mut landmarks: BTreeMap<VarId, Vec<Rational>> = BTreeMap::new();
    for Atom { form, .. } in atoms(model.terms, [formula]).into_iter().filter(|atom| atom.form.parts.len() == 1) {
        for (&part, coefficient) in &form.parts {
            if let Some((var, _)) = model.terms.as_var(part).filter(|&(_, at)| at == step) {
                landmarks.entry(var).or_default().push(-&form.constant / coefficient);
            }
        }
    }
    landmarks
}
