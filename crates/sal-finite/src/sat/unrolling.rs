//! Paths of growing length as one circuit.
//!
//! With reduction this is Stuttering Bounded Two-Phase (Vander Meulen and Pecheur). A round first has each component
//! take a fixed number of safe moves, and idle where it has none. It then expands in full. The expansion here lets
//! each component in turn move or idle, where the original lets just one move: that covers the same paths and more.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use sal_ir::Control;
use sal_solver::Answer;

use super::cnf::Cnf;
use crate::encode::{Bit, Gate, Lit, Model, Path, State};
use crate::reduction::Component;
use crate::tableau::Tableau;

/// The most safe moves that a component takes in one round.
const SAFE_STEPS: usize = 8;
const CASES: RangeInclusive<usize> = 4..=128;
/// With its clauses and the solver's records.
const BYTES_PER_GATE: usize = 600;

/// A move with its updated next values written out.
pub struct Step {
    pub conditions: Vec<Lit>,
    pub updates: Vec<(Bit, Lit)>,
    pub enabled: Option<Lit>,
}

pub enum Wanted {
    State(Lit),
    /// What the tableau describes. The path may end in a deadlock where the predicate holds.
    Run(Tableau, Lit),
}

/// What is known of the loop of a lasso, up to the last state.
struct Loop {
    /// A guess at the state in which it starts.
    start: Vec<Lit>,
    /// Whether it has begun, at each index of the path where it may.
    begun: Vec<(usize, Lit)>,
    has_moved: Lit,
    has_met: Vec<Lit>,
}

pub struct Unrolling<'a> {
    model: &'a Model<'a>,
    steps: &'a [Step],
    components: &'a [Component],
    wanted: &'a Wanted,
    cnf: Cnf,
    control: Control,
    /// The bits of the system and of the tableau.
    bits: Vec<Bit>,
    /// Each state, by bit, after whether a move led to it.
    path: Vec<(Lit, Vec<Lit>)>,
    cycle: Loop,
}

impl<'a> Unrolling<'a> {
    /// The paths start where all of `init` hold.
    pub fn new(
        model: &'a Model<'a>,
        steps: &'a [Step],
        components: &'a [Component],
        wanted: &'a Wanted,
        init: &[Lit],
        control: &Control,
    ) -> Unrolling<'a> {
        let mut cnf = Cnf::new(model.circuit().clone(), control);
        let size = cnf.circuit.bit_count();
        let mut state: Vec<Lit> = (0..size).map(|_| cnf.fresh()).collect();
        for lit in init {
            if let Gate::Input { bit, .. } = cnf.circuit.gate(lit.gate()) {
                state[bit as Bit] = Lit::constant(!lit.is_negated());
            }
        }
        let start = (0..size).map(|_| cnf.fresh()).collect();
        let cycle = Loop { start, begun: vec![(0, Lit::FALSE)], has_moved: Lit::FALSE, has_met: Vec::new() };
        let (bits, path) = ((0..model.state_bits).collect(), vec![(Lit::TRUE, state)]);
        let mut unrolling =
            Unrolling { model, control: control.clone(), steps, components, wanted, cnf, bits, path, cycle };
        let mut init = init.to_vec();
        if let Wanted::Run(tableau, _) = wanted {
            unrolling.bits.extend(&tableau.bits);
            unrolling.cycle.has_met = vec![Lit::FALSE; tableau.fairness.len()];
            init.extend([tableau.start, tableau.always]);
        }
        unrolling.now(init).into_iter().for_each(|lit| unrolling.cnf.require_if(Lit::TRUE, lit));
        unrolling
    }

    pub fn is_larger_than(&self, megabytes: u64) -> bool {
        (self.cnf.circuit.gate_count() * BYTES_PER_GATE + self.path.len() * size_of_val(self.last())) as u64 >> 20
            >= megabytes
    }

    fn last(&self) -> &[Lit] {
        &self.path[self.path.len() - 1].1
    }

    /// The value of predicates in the last state.
    fn now(&mut self, mut lits: Vec<Lit>) -> Vec<Lit> {
        let state = &self.path[self.path.len() - 1].1;
        self.cnf.circuit.substitute(&mut lits, |bit, _| Some(state[bit]));
        lits
    }

    fn is_at_loop_start(&mut self) -> Lit {
        let (state, circuit) = (&self.path[self.path.len() - 1].1, &mut self.cnf.circuit);
        let same: Vec<Lit> = self.bits.iter().map(|&bit| circuit.iff(state[bit], self.cycle.start[bit])).collect();
        circuit.all(same)
    }

    /// A wanted path of the present length. It is an error that the solver was stopped.
    pub fn search(&mut self) -> Result<Option<Path>, ()> {
        let (tableau, stuck) = match *self.wanted {
            Wanted::State(bad) => return Ok(self.path_to(&[bad])?.map(Path::finite)),
            Wanted::Run(ref tableau, stuck) => (tableau, stuck),
        };
        if let Some(states) = self.path_to(&[tableau.may_end])? {
            return Ok(Some(Path::finite(states)));
        }
        let closes = [self.is_at_loop_start(), self.cycle.has_moved];
        let closes = self.cnf.circuit.all(self.cycle.has_met.iter().copied().chain(closes));
        let Some(mut states) = self.path_with(closes)? else {
            return Ok(self.path_to(&[tableau.may_halt, stuck])?.map(Path::halting));
        };
        states.pop();
        let value = self.cnf.solution();
        let start = self.cycle.begun.iter().find(|&&(_, begun)| value(begun));
        let loop_to = start.map(|&(start, _)| self.path[1..=start].iter().filter(|&&(taken, _)| value(taken)).count());
        Ok(Some(Path { loop_to, ..Path::finite(states) }))
    }

    /// Whether a path ends where `bad` holds. Of many like ways to that, a solver is far quicker to rule out one at a time.
    pub fn reaches(&mut self, bad: Lit) -> Result<bool, ()> {
        let conjuncts = Some(self.cnf.circuit.conjuncts([!bad])).filter(|it| CASES.contains(&it.len()));
        for good in conjuncts.unwrap_or(vec![!bad]) {
            if self.path_to(&[!good])?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A path whose last state satisfies all of `predicates`.
    fn path_to(&mut self, predicates: &[Lit]) -> Result<Option<Vec<State>>, ()> {
        let now = self.now(predicates.to_vec());
        let found = self.cnf.circuit.all(now);
        self.path_with(found)
    }

    fn path_with(&mut self, found: Lit) -> Result<Option<Vec<State>>, ()> {
        match if found == Lit::FALSE { Answer::Unsat } else { self.cnf.solve(found) } {
            Answer::Unknown => Err(()),
            Answer::Unsat => Ok(None),
            Answer::Sat => {
                let value = self.cnf.solution();
                let taken = self.path.iter().filter(|&&(taken, _)| value(taken));
                Ok(Some(taken.map(|(_, state)| state.iter().map(|&lit| value(lit)).collect()).collect()))
            }
        }
    }

    /// For each state, whether any of `lits` holds in it.
    fn any_along(&mut self, lits: &[Lit]) -> Vec<Lit> {
        let circuit = &mut self.cnf.circuit;
        let any = |(_, state): &(Lit, Vec<Lit>)| {
            let mut lits = lits.to_vec();
            circuit.substitute(&mut lits, |bit, _| Some(state[bit]));
            circuit.any(lits)
        };
        self.path.iter().map(any).collect()
    }

    /// Keeps only the paths on which none of `lits` has held so far.
    pub fn exclude_everywhere(&mut self, lits: &[Lit]) {
        self.any_along(lits).into_iter().for_each(|any| self.cnf.require_if(Lit::TRUE, !any));
    }

    /// Adds one step, or with reduction one round.
    pub fn extend(&mut self) {
        if let Wanted::Run(..) = self.wanted {
            let (begins, matches) = (self.cnf.fresh(), self.is_at_loop_start());
            self.cnf.require_if(begins, matches);
            let begun = self.cnf.circuit.or(self.in_loop(), begins);
            self.cycle.begun.push((self.path.len() - 1, begun));
        }
        let moves: Vec<usize> = (0..self.steps.len()).collect();
        if self.components.is_empty() {
            let taken = self.any_step(&moves);
            return self.cnf.require_if(Lit::TRUE, taken);
        }
        for component in self.components {
            (0..component.safe.len().min(SAFE_STEPS)).for_each(|_| self.safe_step(component));
        }
        let model = self.model;
        for own in moves.chunk_by(|&one, &other| model.moves[one].groups.first() == model.moves[other].groups.first()) {
            self.any_step(own);
        }
    }

    fn in_loop(&self) -> Lit {
        self.cycle.begun[self.cycle.begun.len() - 1].1
    }

    /// Takes a safe move if they form an ample set. The solver chooses only where several are enabled.
    fn safe_step(&mut self, component: &Component) {
        let enabled: Option<Vec<Lit>> = component.safe.iter().map(|&index| self.steps[index].enabled).collect();
        let Some(enabled) = enabled else { return };
        let (enabled, undisturbed) = (self.now(enabled), self.now(vec![component.undisturbed])[0]);
        let offers: Vec<Lit> = (0..enabled.len())
            .map(|place| {
                let (preferred, circuit) = (self.cnf.fresh(), &mut self.cnf.circuit);
                let has_rival = circuit.any(enabled[place + 1..].iter().copied());
                let wins = circuit.or(preferred, !has_rival);
                circuit.all([undisturbed, enabled[place], wins])
            })
            .collect();
        self.take_first(&component.safe, &offers);
    }

    /// Takes one of `moves` or idles, with the tableau in step. Returns whether it moves.
    fn any_step(&mut self, moves: &[usize]) -> Lit {
        let offers: Vec<Lit> = moves.iter().map(|_| self.cnf.fresh()).collect();
        let taken = self.take_first(moves, &offers);
        let Wanted::Run(tableau, _) = self.wanted else { return taken };
        let (before, mut after, in_loop) = (self.last().to_vec(), self.last().to_vec(), self.in_loop());
        for &bit in &tableau.bits {
            let guess = self.cnf.fresh();
            after[bit] = self.cnf.circuit.ite(taken, guess, before[bit]);
        }
        let mut promises = tableau.step.clone();
        self.cnf.circuit.substitute(&mut promises, |bit, next| Some(if next { after[bit] } else { before[bit] }));
        promises.into_iter().for_each(|kept| self.cnf.require_if(taken, kept));
        self.path.pop();
        self.path.push((taken, after));
        let now = self.now([&[tableau.always, tableau.finally], &tableau.fairness[..]].concat());
        self.cnf.require_if(Lit::TRUE, now[0]);
        self.cnf.require_if(in_loop, now[1]);
        let records = [&mut self.cycle.has_moved].into_iter().chain(&mut self.cycle.has_met);
        for (record, &event) in records.zip([&taken].into_iter().chain(&now[2..])) {
            let counts = self.cnf.circuit.and(in_loop, event);
            *record = self.cnf.circuit.or(*record, counts);
        }
        taken
    }

    /// Appends the state after the first of `moves` that is offered. Returns whether any is.
    fn take_first(&mut self, moves: &[usize], offers: &[Lit]) -> Lit {
        let (before, mut after) = (self.last().to_vec(), self.last().to_vec());
        let mut taken = Lit::FALSE;
        for (&index, &offer) in moves.iter().zip(offers).filter(|&(_, &offer)| offer != Lit::FALSE) {
            // Only to let others have the core: the solver will see that the time is up.
            self.control.should_stop();
            let (step, shape) = (&self.steps[index], &self.model.moves[index]);
            let chosen: FxHashMap<Bit, Lit> =
                shape.free.iter().chain(&shape.choices).map(|&bit| (bit, self.cnf.fresh())).collect();
            let circuit = &mut self.cnf.circuit;
            let mut lits: Vec<Lit> =
                step.updates.iter().map(|&(_, value)| value).chain(step.conditions.iter().copied()).collect();
            circuit.substitute(&mut lits, |bit, next| {
                Some(if next || bit >= self.model.state_bits { chosen[&bit] } else { before[bit] })
            });
            let (values, conditions) = lits.split_at(step.updates.len());
            let offer = if conditions.contains(&Lit::FALSE) { Lit::FALSE } else { offer };
            let selected = circuit.and(offer, !taken);
            taken = circuit.or(taken, offer);
            let updated = step.updates.iter().zip(values).map(|(&(bit, _), &value)| (bit, value));
            for (bit, value) in updated.chain(shape.free.iter().map(|&bit| (bit, chosen[&bit]))) {
                after[bit] = circuit.ite(selected, value, after[bit]);
            }
            conditions.iter().for_each(|&condition| self.cnf.require_if(selected, condition));
        }
        self.path.push((taken, after));
        taken
    }
}
