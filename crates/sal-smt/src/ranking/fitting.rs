//! Fits lexicographic ranks to runs. The states fall into places. A step between two strongly connected components of
//! places lowers a rank that numbers those. In a component that could be fair, a linear function must fall. What is left
//! of it is treated in the same way.

use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;
use sal_ir::rules::{self, Product};
use sal_ir::{Control, Evaluator, System, Term, Trace};
use sal_search::cube::is_control;

use super::linear::{Point, Step, Templates};

/// So many fits of one kind may fail before the next kind is tried.
const ATTEMPTS: usize = 30;
const MOST_RANKS: usize = 16;

/// How finely places are told apart, and whether a solver chooses the coefficients. The plainest come first.
const KINDS: [(usize, bool); 5] = [(0, false), (1, false), (1, true), (2, false), (2, true)];

pub(super) struct Fitter {
    product: Product,
    templates: Templates,
    /// The promises of the tableau; the control variables; the model's comparisons and the signs of its numbers.
    marks: [Vec<Term>; 3],
    runs: Vec<Trace>,
    attempts: [usize; KINDS.len()],
}

/// The states of the runs.
struct Samples {
    points: Vec<Point>,
    /// What holds at each place.
    places: Vec<Term>,
    steps: Vec<Step>,
}

impl Fitter {
    pub fn new(system: &System, formula: Term) -> Option<Fitter> {
        let (terms, product) = (&system.terms, rules::product(system, formula)?);
        let templates = Templates::new(system, formula);
        let promises = product.system.vars[system.vars.len()..].iter().map(|&var| terms.var(var)).collect();
        let controls = system.process.controlled().into_iter().filter(|&var| is_control(terms, var));
        let marks = [promises, controls.map(|var| terms.var(var)).collect(), templates.signs()];
        Some(Fitter { product, templates, marks, runs: Vec::new(), attempts: Default::default() })
    }

    /// Ranks that suit `run` and all the earlier ones.
    pub fn refit(&mut self, run: Trace, control: &Control) -> Option<Vec<Term>> {
        self.runs.push(run);
        for (kind, &(detail, solves)) in KINDS.iter().enumerate() {
            if self.attempts[kind] < ATTEMPTS
                && let Some(ranks) = self.fit(self.samples(&self.marks[..=detail].concat())?, solves, control)
            {
                self.attempts[kind] += 1;
                return Some(ranks);
            }
        }
        None
    }

    fn samples(&self, marks: &[Term]) -> Option<Samples> {
        let terms = &self.product.system.terms;
        let mut samples = Samples { points: Vec::new(), places: Vec::new(), steps: Vec::new() };
        let mut numbers = FxHashMap::default();
        for run in &self.runs {
            for (at, state) in run.states.iter().enumerate() {
                let mut values = Evaluator::new(terms, &run.rigid, &[&state.values]);
                let marked = marks.iter().map(|&mark| Some(terms.eq(mark, terms.value(&values.value(mark).ok()?)?)));
                let here = terms.and(marked.collect::<Option<Vec<_>>>()?);
                let place = *numbers.entry(here).or_insert(samples.places.len());
                if place == samples.places.len() {
                    samples.places.push(here);
                }
                let fair = self.product.fairness.iter().map(|&it| values.holds(it).ok()).collect::<Option<_>>()?;
                if at > 0 {
                    samples.steps.push((samples.points.len() - 1, samples.points.len()));
                }
                samples.points.push(Point { place, fair, values: self.templates.values(&mut values)? });
            }
        }
        Some(samples)
    }

    fn fit(
        &self,
        Samples { points, places, mut steps }: Samples,
        solves: bool,
        control: &Control,
    ) -> Option<Vec<Term>> {
        let (terms, mut ranks) = (&self.product.system.terms, Vec::new());
        let by_place = |values: Vec<(usize, Term)>| {
            values.into_iter().fold(terms.num(0), |rest, (place, value)| terms.ite(places[place], value, rest))
        };
        let ends = |&(from, to): &Step| (points[from].place, points[to].place);
        while !steps.is_empty() {
            (ranks.len() < MOST_RANKS && !control.should_stop()).then_some(())?;
            // The last to be entered come first.
            let graph = DiGraph::<(), (), usize>::from_edges(steps.iter().map(ends));
            let mut components = tarjan_scc(&graph);
            components.retain(|all| graph.neighbors_undirected(all[0]).next().is_some());
            let components: Vec<Vec<usize>> =
                components.into_iter().map(|all| all.into_iter().map(|it| it.index()).collect()).collect();
            let numbered = components.iter().enumerate().flat_map(|(at, all)| all.iter().map(move |&it| (it, at)));
            let component: FxHashMap<usize, usize> = numbered.clone().collect();
            if steps.iter().map(ends).any(|(from, to)| component[&from] != component[&to]) {
                ranks.push(by_place(numbered.map(|(place, at)| (place, terms.num(at))).collect()));
            }
            let (mut left, mut functions) = (Vec::new(), Vec::new());
            for (at, members) in components.iter().enumerate() {
                let is_inside = |step: &&Step| component[&ends(step).0] == at && component[&ends(step).1] == at;
                let inside: Vec<Step> = steps.iter().filter(is_inside).copied().collect();
                let is_met = |fair: usize| inside.iter().any(|&(from, _)| points[from].fair[fair]);
                if inside.is_empty() || !(0..self.product.fairness.len()).all(is_met) {
                    continue;
                }
                let guessed = self.templates.guess(&points, &inside, members);
                let fit =
                    guessed.or_else(|| self.templates.solve(&points, &inside, members, solves.then_some(control)?))?;
                functions.extend(members.iter().copied().zip(fit.functions));
                left.extend(fit.left);
            }
            if !functions.is_empty() {
                ranks.push(by_place(functions));
            }
            steps = left;
        }
        Some(ranks)
    }
}
