//! Runs to each kind of state that a simulation has reached, from which later walks go on.
//!
//! States are of one kind if they agree on the discrete variables, and on the comparisons in the guards.

use rustc_hash::FxHashMap;
use sal_flow::logic::atoms;
use sal_flow::model::{Model, Path};
use sal_ir::{Sort, Term, Terms, Value, VarKind};

const MOST_OUTPOSTS: usize = 1024;
const PATIENCE: usize = 16;
const LONGEST_RUN: usize = 96;

struct Outpost {
    run: Path,
    /// The discrete part of its kind, as an index of [`Outposts::places`].
    location: usize,
    departures: u32,
}

pub struct Outposts<'a> {
    terms: &'a Terms,
    discrete: Vec<Term>,
    step: Term,
    locations: FxHashMap<Vec<Value>, usize>,
    /// For each location, the comparisons that a step from it makes, and how many walks have left from it.
    places: Vec<(Vec<Term>, u32)>,
    kinds: FxHashMap<(usize, Vec<Value>), usize>,
    outposts: Vec<Outpost>,
    /// The walks since the last new kind.
    fruitless: usize,
}

impl<'a> Outposts<'a> {
    pub fn new(model: &Model<'a>) -> Outposts<'a> {
        let (terms, vars) = (model.terms, &model.system.vars);
        let discrete = vars.iter().map(|&var| terms.var(var)).filter(|&it| terms.sort(it) != Sort::REAL).collect();
        let (locations, places, kinds, outposts) = Default::default();
        Outposts { terms, discrete, step: model.step, locations, places, kinds, outposts, fruitless: 0 }
    }

    /// Those of the guards that read one state, and matter with these values of the discrete variables.
    fn comparisons(&self, values: &[Value]) -> Vec<Term> {
        let terms = self.terms;
        let value =
            |var, step| terms.value(&values[self.discrete.iter().position(|&it| it == terms.var_at(var, step))?]);
        let of_a_state = |it: &Term| {
            !terms.has_next(*it) && terms.free_vars([*it]).iter().all(|&var| terms.info(var).kind == VarKind::State)
        };
        atoms(terms, [terms.substitute(self.step, value)])
            .iter()
            .map(|it| it.to_term(terms))
            .filter(of_a_state)
            .collect()
    }

    /// Says whether the run is the first to its kind of state. A later one may replace it, since the exact values
    /// may decide whether there is a way on.
    pub fn visit(&mut self, run: &Path, random: &mut fastrand::Rng) -> bool {
        if run.steps() > LONGEST_RUN || self.outposts.len() >= MOST_OUTPOSTS {
            return false;
        }
        let mut last = run.evaluator(self.terms, run.steps());
        let mut values = |all: &[Term]| all.iter().map(|&it| last.value(it).ok()).collect::<Option<Vec<Value>>>();
        let Some(here) = values(&self.discrete) else { return false };
        if !self.locations.contains_key(&here) {
            self.places.push((self.comparisons(&here), 0));
        }
        let location = *self.locations.entry(here).or_insert(self.places.len() - 1);
        let kind = *self
            .kinds
            .entry((location, values(&self.places[location].0).unwrap_or_default()))
            .or_insert(self.outposts.len());
        let is_new = kind == self.outposts.len();
        self.fruitless = if is_new { 0 } else { self.fruitless };
        match self.outposts.get_mut(kind) {
            None => self.outposts.push(Outpost { run: run.clone(), location, departures: 0 }),
            Some(known) if run.steps() <= known.run.steps() + random.usize(..2) => known.run = run.clone(),
            Some(_) => {}
        }
        is_new
    }

    /// One that few walks have left from, or `None` for a new start.
    pub fn choose(&mut self, random: &mut fastrand::Rng) -> Option<Path> {
        self.fruitless += 1;
        if self.fruitless > PATIENCE + self.locations.len() {
            // These runs may share a choice, such as of a constant, that bars the way.
            (self.locations, self.places, self.kinds, self.outposts, self.fruitless) = Default::default();
        }
        (random.usize(..=self.locations.len()) > 0).then_some(())?;
        let wear = |it: &Outpost| f64::from(1 + it.departures).powi(2) * f64::from(1 + self.places[it.location].1);
        let wears: Vec<f64> = self.outposts.iter().map(|it| wear(it) * random.f64()).collect();
        let chosen = &mut self.outposts[(0..wears.len()).min_by(|&a, &b| wears[a].total_cmp(&wears[b]))?];
        chosen.departures += 1;
        self.places[chosen.location].1 += 1;
        Some(chosen.run.clone())
    }
}
