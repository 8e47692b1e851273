//! A model as a hybrid automaton: a location for each reachable value of the discrete variables, and polyhedra over
//! the reals. It has at least the runs of the model.

use rustc_hash::FxHashMap;
use sal_ir::{Control, Linear, Rational, Sort, Term, Terms, VarId};

use super::region::{HalfSpace, Region};
use sal_flow::dynamics::row_over;
use sal_flow::implicant::Implicant;
use sal_flow::logic::{self, Atom, Comparison};
use sal_flow::model::{Model, Path};
use sal_flow::smt::{Answer, Smt};
use sal_math::interval::Interval;
use sal_math::matrix::Row;
use sal_math::number::{abs, approximate, is_negative};

const MOST_DIMENSIONS: usize = 8;
const MOST_CUBES: usize = 600;
/// Larger scales would not keep the bounds of guards exact.
const LARGEST_SCALE: u32 = 1_000_000;

pub struct Automaton {
    pub locations: Vec<Location>,
    pub edges: Vec<Edge>,
    pub gates: Vec<Gate>,
    pub initial: Vec<usize>,
    /// The derivative of each real, as a row over the reals and 1.
    pub fields: Vec<Vec<Row>>,
    /// For each real, a typical length.
    pub units: Vec<f64>,
}

#[derive(Default)]
pub struct Location {
    pub edges: Vec<usize>,
    pub violations: Vec<Region>,
}

/// A place at which states are recorded.
#[derive(PartialEq)]
pub struct Gate {
    pub location: usize,
    pub region: Region,
    /// The states are in the middle of a long flow along this edge.
    pub resumes: Option<usize>,
    /// That flow may have passed through a violation, which counts if it ever ends.
    pub is_tainted: bool,
}

impl Gate {
    fn between_steps(location: usize, region: Region) -> Gate {
        Gate { location, region, resumes: None, is_tainted: false }
    }
}

pub struct Edge {
    pub start: Region,
    /// Over the reals before the step and then those after it.
    pub relation: Region,
    /// Where its steps end. `None` for a flow that changes nothing else, whose steps end at the gates of other edges.
    pub arrival: Option<usize>,
    pub flow: Option<EdgeFlow>,
}

pub struct EdgeFlow {
    pub field: usize,
    pub time_scale: f64,
    pub flowing: Vec<bool>,
    pub invariant: Region,
    /// The parts of the invariant in which a step matters, each with its gate, or `None` for a violation.
    pub exits: Vec<(Region, Option<usize>)>,
    /// Where it can end, if anywhere.
    pub end: Option<Region>,
    /// The violations that it may pass through.
    pub hazards: Vec<Region>,
    /// The gates in the middle of a flow that has not passed through one, and of one that may have.
    pub resume: [usize; 2],
}

/// A conjunction within a formula, and the path that led to it.
struct Cube {
    path: Path,
    atoms: Vec<Atom>,
}

struct Builder<'a> {
    model: &'a Model<'a>,
    terms: &'a Terms,
    control: &'a Control,
    smt: Smt<'a>,
    reals: Vec<VarId>,
    discrete: Vec<VarId>,
    /// Each real is multiplied by its scale, so that the bounds of guards become integers, which floats hold exactly.
    scales: Vec<Rational>,
    valuations: Vec<Vec<Term>>,
    cubes: usize,
    at_instants: bool,
    automaton: Automaton,
}

impl Automaton {
    pub fn new(model: &Model, invariant: Term, at_instants: bool, control: &Control) -> Option<Automaton> {
        let (terms, system) = (model.terms, model.system);
        let own = system.vars.iter().copied().filter(|&var| !model.flows.is_defined(var));
        let (mut reals, discrete): (Vec<VarId>, Vec<VarId>) = own.partition(|&var| terms.info(var).sort == Sort::REAL);
        let [state, init, step, invariant] =
            [model.state, model.init, model.step, invariant].map(|term| model.flows.expand(term));
        let read = read_reals(model, terms.and([state, step]), invariant);
        reals.retain(|var| read.contains(var));
        if !(1..=MOST_DIMENSIONS).contains(&reals.len()) || !system.rigid.is_empty() || model.options.timed.is_some() {
            return None;
        }
        // A location has one value of each variable that does not flow.
        if at_instants && model.modes.iter().any(|mode| !mode.drifting.is_empty()) {
            return None;
        }
        let scales = scales(terms, &reals, terms.and([step, invariant]));
        let (locations, edges, gates, initial, fields, units) = Default::default();
        let automaton = Automaton { locations, edges, gates, initial, fields, units };
        let smt = Smt::new(model, control);
        let mut builder = Builder {
            model,
            terms,
            control,
            smt,
            reals,
            discrete,
            scales,
            valuations: Vec::new(),
            cubes: 0,
            at_instants,
            automaton,
        };
        for cube in builder.cubes(terms.and([state, init]), 0)? {
            let location = builder.location(&cube.path, 0)?;
            if let Some(region) = builder.region(&cube.atoms, 0..1) {
                let gate = builder.gate(Gate::between_steps(location, region));
                builder.automaton.initial.push(gate);
            }
        }
        let mut location = 0;
        while location < builder.valuations.len() {
            builder.explore(
                location,
                terms.and([state, step, terms.shift(state, 1)]),
                terms.and([state, terms.not(invariant)]),
            )?;
            location += 1;
        }
        builder.automaton.units =
            (0..builder.reals.len()).map(|index| builder.automaton.unit(index, &builder.scales[index])).collect();
        Some(builder.automaton)
    }

    /// The least distance between two bounds of guards, or else the size of the initial values and the equilibria.
    fn unit(&self, index: usize, scale: &Rational) -> f64 {
        let ends = |region: &Region| [region.bounds[index].low, region.bounds[index].high];
        let mut cuts: Vec<f64> =
            self.edges.iter().flat_map(|edge| ends(&edge.start)).filter(|end| end.is_finite()).collect();
        cuts.sort_by(f64::total_cmp);
        let widest_gap = cuts.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0).reduce(f64::max);
        let rates = self.fields.iter().map(|field| &field[index]).filter(|rate| !rate[index].is_zero());
        let equilibria = rates.map(|rate| approximate(&(&rate[rate.len() - 1] / &rate[index])));
        let sizes = self.initial.iter().flat_map(|&gate| ends(&self.gates[gate].region)).chain(equilibria).chain(cuts);
        let size = sizes.map(f64::abs).filter(|size| size.is_finite() && *size > 0.0).reduce(f64::max);
        let unit =
            widest_gap.map(|gap| gap.max(size.unwrap_or(0.0) / 8.0)).or(size).unwrap_or_else(|| approximate(scale));
        unit.log2().round().exp2()
    }
}

/// Leaves out a variable that only records something, such as a distance travelled. It would multiply the cells.
fn read_reals(model: &Model, step: Term, invariant: Term) -> Vec<VarId> {
    let terms = model.terms;
    let frames: Vec<Term> = model.reals().into_iter().map(|var| terms.unchanged([var])).collect();
    let mut readers: Vec<Term> = terms.post_order([step]);
    readers.retain(|it| Atom::of(terms, *it).is_some() && !frames.contains(it));
    for mode in &model.modes {
        readers.extend(mode.dynamics.rates.iter().map(|rate| mode.dynamics.term(terms, rate, 0)));
    }
    terms.free_vars(readers.into_iter().chain([invariant]))
}

fn scales(terms: &Terms, reals: &[VarId], formula: Term) -> Vec<Rational> {
    let mut scales = vec![Rational::ONE; reals.len()];
    for Atom { form, .. } in logic::atoms(terms, [formula]).into_iter().filter(|atom| atom.form.parts.len() == 1) {
        for (&part, coefficient) in &form.parts {
            let Some(index) = reals.iter().position(|&real| terms.as_var(part).is_some_and(|(var, _)| var == real))
            else {
                continue;
            };
            let scale =
                &scales[index] * Rational::from((&form.constant / coefficient * &scales[index]).denominator().clone());
            if scale <= Rational::from(LARGEST_SCALE) {
                scales[index] = scale;
            }
        }
    }
    scales
}

impl Builder<'_> {
    /// Covers a formula over `steps` steps with cubes, each of which fixes the last discrete values and the mode.
    fn cubes(&mut self, formula: Term, steps: usize) -> Option<Vec<Cube>> {
        let terms = self.terms;
        let switch = self.smt.switch(formula);
        let mut cubes = Vec::new();
        loop {
            match self.smt.check(&[switch], self.control) {
                Answer::Unsat => return Some(cubes),
                Answer::Sat if self.cubes < MOST_CUBES => self.cubes += 1,
                _ => return None,
            }
            let path = self.smt.path(steps)?;
            let atoms = Implicant::of(terms, formula, &mut path.evaluator(terms, 0)).atoms;
            let mut same: Vec<Term> = atoms.iter().map(|atom| atom.to_term(terms)).collect();
            for &var in self
                .discrete
                .iter()
                .filter(|&&var| steps > 0 || self.valuations.is_empty() || terms.mentions(formula, var))
            {
                same.push(terms.eq(terms.var_at(var, steps as u32), terms.value(path.states[steps].get(&var)?)?));
            }
            if steps > 0 {
                let mode = self.model.mode_of(&path.states[0]);
                let modes = self.model.modes.iter().enumerate();
                same.extend(
                    modes.map(|(index, it)| terms.eq(self.model.selected(it), terms.bool(mode == Some(index)))),
                );
            }
            self.smt.assert(terms.implies(switch, terms.not(terms.and(same))));
            cubes.push(Cube { path, atoms });
        }
    }

    fn location(&mut self, path: &Path, step: usize) -> Option<usize> {
        let values = self.discrete.iter().map(|var| self.terms.value(path.states[step].get(var)?));
        Some(position_or_push(&mut self.valuations, values.collect::<Option<_>>()?))
    }

    fn gate(&mut self, gate: Gate) -> usize {
        position_or_push(&mut self.automaton.gates, gate)
    }

    fn at(&self, location: usize, formula: Term) -> Term {
        let values: FxHashMap<VarId, Term> =
            self.discrete.iter().copied().zip(self.valuations[location].clone()).collect();
        self.terms.substitute(formula, |var, step| values.get(&var).copied().filter(|_| step == 0))
    }

    /// The closure of those atoms that speak only of the reals at these steps. `None` if it is certainly empty.
    fn region(&self, atoms: &[Atom], steps: std::ops::Range<u32>) -> Option<Region> {
        let size = self.reals.len();
        let mut region = Region::everything(size * steps.len());
        let entry = |(&part, coefficient): (&Term, &Rational)| {
            let (var, step) = self.terms.as_var(part).filter(|(_, step)| steps.contains(step))?;
            let index = self.reals.iter().position(|&real| real == var)?;
            Some((index + size * (step - steps.start) as usize, coefficient / &self.scales[index]))
        };
        for form in atoms.iter().flat_map(Atom::sides) {
            match form.parts.iter().map(entry).collect::<Option<Vec<_>>>().as_deref() {
                Some([(index, coefficient)]) => {
                    let (bound, range) = (Interval::of(&(-&form.constant / coefficient)), &mut region.bounds[*index]);
                    if is_negative(coefficient) {
                        range.low = range.low.max(bound.low);
                    } else {
                        range.high = range.high.min(bound.high);
                    }
                }
                Some(entries @ [(_, first), ..]) => region.oblique.push(HalfSpace {
                    coefficients: entries.iter().map(|(index, c)| (*index, Interval::of(&(c / abs(first))))).collect(),
                    constant: Interval::of(&(&form.constant / abs(first))),
                }),
                _ => {}
            }
        }
        region.meet(&Region::everything(size * steps.len()))
    }

    fn explore(&mut self, location: usize, step: Term, violation: Term) -> Option<()> {
        let cubes = self.cubes(self.at(location, violation), 0)?;
        let violations: Vec<Region> = cubes.iter().filter_map(|cube| self.region(&cube.atoms, 0..1)).collect();
        let first = self.automaton.edges.len();
        for cube in self.cubes(self.at(location, step), 1)? {
            let target = self.location(&cube.path, 1)?;
            if let Some(edge) = self.edge(location, target, &cube)? {
                self.automaton.edges.push(edge);
            }
        }
        let edges: Vec<usize> = (first..self.automaton.edges.len()).collect();
        for &edge in edges.iter().filter(|&&edge| self.automaton.edges[edge].arrival.is_none()).collect::<Vec<_>>() {
            let Some((end, _)) = self.automaton.edges[edge].flow.as_mut()?.exits.pop() else { continue };
            let others = edges.iter().filter(|&&other| other != edge);
            let mut regions: Vec<Region> =
                others.filter_map(|&other| end.meet(&self.automaton.edges[other].start)).collect();
            let mut exits: Vec<_> =
                violations.iter().filter_map(|violation| Some((end.meet(violation)?, None))).collect();
            while let Some(region) = regions.pop() {
                if !regions
                    .iter()
                    .chain(exits.iter().map(|(kept, _)| kept))
                    .any(|other| other.certainly_contains(&region))
                {
                    exits.push((region.clone(), Some(self.gate(Gate::between_steps(location, region)))));
                }
            }
            self.automaton.edges[edge].flow.as_mut()?.exits = exits;
        }
        let flows = self.automaton.edges[first..].iter_mut().filter_map(|edge| edge.flow.as_mut());
        for flow in flows.filter(|_| self.at_instants) {
            flow.hazards = violations.iter().filter_map(|violation| flow.invariant.meet(violation)).collect();
        }
        self.automaton.locations.push(Location { edges, violations });
        Some(())
    }

    /// The inner `None` is an edge that cannot be taken.
    fn edge(&mut self, source: usize, target: usize, cube: &Cube) -> Option<Option<Edge>> {
        let (terms, size) = (self.terms, self.reals.len());
        let [Some(start), Some(end), Some(relation)] = [0..1, 1..2, 0..2].map(|steps| self.region(&cube.atoms, steps))
        else {
            return Some(None);
        };
        let region = Region { bounds: relation.bounds[size..].to_vec(), oblique: end.oblique.clone() };
        let arrival = Some(self.gate(Gate::between_steps(target, region)));
        let Some(mode) = self.model.mode_of(&cube.path.states[0]).map(|mode| &self.model.modes[mode]) else {
            return Some(Some(Edge { start, relation, arrival, flow: None }));
        };
        let dynamics = &mode.dynamics;
        let mut field = vec![vec![Rational::ZERO; size + 1]; size];
        for (var, rate) in dynamics.flowing.iter().zip(&dynamics.rates) {
            let Some(index) = self.reals.iter().position(|real| real == var) else { continue };
            let row = row_over(terms, &self.reals, &Linear::of(terms, self.at(source, dynamics.term(terms, rate, 0))))?;
            let scales = self.scales.iter().cloned().chain([Rational::ONE]);
            field[index] = row.iter().zip(scales).map(|(entry, scale)| entry * &self.scales[index] / scale).collect();
        }
        let faces = logic::faces(terms, self.at(source, mode.invariant.certain));
        let faces: Vec<Atom> = faces.into_iter().map(|form| Atom { form, comparison: Comparison::AtMost }).collect();
        let Some(invariant) = self.region(&faces, 0..1) else { return Some(None) };
        let flowing: Vec<bool> = self.reals.iter().map(|var| dynamics.flowing.contains(var)).collect();
        let stays = |&var: &VarId| {
            let unchanged = Atom::of(terms, terms.unchanged([var])).map(|atom| atom.to_term(terms));
            dynamics.flowing.contains(&var) || cube.atoms.iter().any(|atom| Some(atom.to_term(terms)) == unchanged)
        };
        let (arrival, end) = match source == target && self.reals.iter().all(stays) {
            true => (None, end.meet(&invariant)),
            false => {
                let bound = |(&range, &flows): (&Interval, &bool)| if flows { range } else { Interval::ALL };
                let end = Region { bounds: end.bounds.iter().zip(&flowing).map(bound).collect(), oblique: Vec::new() };
                (arrival, end.meet(&invariant))
            }
        };
        let resumes = Some(self.automaton.edges.len());
        let middle = |is_tainted| Gate { location: source, region: invariant.clone(), resumes, is_tainted };
        let flow = EdgeFlow {
            field: position_or_push(&mut self.automaton.fields, field),
            time_scale: dynamics.time_scale(),
            resume: [false, true].map(|is_tainted| self.gate(middle(is_tainted))),
            exits: Vec::from_iter(end.clone().map(|end| (end, arrival))),
            hazards: Vec::new(),
            flowing,
            invariant,
            end,
        };
        Some(Some(Edge { start, relation, arrival, flow: Some(flow) }))
    }
}

fn position_or_push<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}
