//! A model as diagrams.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use sal_ir::Term;

use super::manager::{Attempt, Bdd, Manager};
use super::relation::{Relation, merge_neighbours};
use crate::encode::{Gate, Lit, Model, Move};

pub struct Machine<'a> {
    pub manager: &'a Manager,
    pub model: &'a Model<'a>,
    pub init: Bdd,
    /// One for each move of the model.
    pub moves: Vec<Rc<Relation>>,
    /// The moves again, with those of one component merged while that stays small.
    pub clusters: Vec<Rc<Relation>>,
    predicates: RefCell<FxHashMap<Lit, Bdd>>,
}

/// Builds the diagrams of gates, each once.
pub struct Translator<'a> {
    manager: &'a Manager,
    model: &'a Model<'a>,
    gates: FxHashMap<usize, Bdd>,
}

impl<'a> Translator<'a> {
    pub fn new(manager: &'a Manager, model: &'a Model<'a>) -> Translator<'a> {
        Translator { manager, model, gates: FxHashMap::default() }
    }

    pub fn translate(&mut self, lit: Lit) -> Attempt<Bdd> {
        let (manager, circuit) = (self.manager, self.model.circuit());
        for index in circuit.cone_until([lit], |gate| self.gates.contains_key(&gate)) {
            let diagram = match circuit.gate(index) {
                Gate::False => manager.zero.clone(),
                Gate::Input { bit, next } => manager.var(bit as usize, next)?,
                Gate::Ite(condition, then, otherwise) => {
                    manager.ite([condition, then, otherwise].map(|lit| (&self.gates[&lit.gate()], lit.is_negated())))?
                }
            };
            self.gates.insert(index, diagram);
        }
        let diagram = &self.gates[&lit.gate()];
        Ok(if lit.is_negated() { manager.not(diagram) } else { diagram.clone() })
    }

    pub fn translate_all(&mut self, lits: &[Lit]) -> Attempt<Vec<Bdd>> {
        lits.iter().map(|&lit| self.translate(lit)).collect()
    }

    /// Single bits go first: they are cheap, and often decide the rest.
    pub fn conjunction(&mut self, lits: &[Lit]) -> Attempt<Bdd> {
        let (manager, circuit) = (self.manager, self.model.circuit());
        let (bits, rest): (Vec<Lit>, Vec<Lit>) =
            lits.iter().partition(|lit| matches!(circuit.gate(lit.gate()), Gate::Input { .. }));
        let bits = merge_neighbours(self.translate_all(&bits)?, |one, other| manager.and(one, other).map(Some))?;
        let start = bits.into_iter().next().unwrap_or_else(|| manager.one.clone());
        rest.into_iter().try_fold(start, |all, lit| manager.and(&all, &self.translate(lit)?))
    }

    fn relation(&mut self, step: &Move) -> Attempt<Relation> {
        let manager = self.manager;
        let mut conjuncts = self.translate_all(&step.conditions)?;
        let mut updates = step.updates.clone();
        updates.sort_unstable_by_key(|&(bit, _)| manager.place(bit));
        for (bit, value) in updates {
            conjuncts.push(manager.iff(&manager.var(bit, true)?, &self.translate(value)?)?);
        }
        Relation::new(manager, conjuncts, step.writes.clone(), &step.choices)
    }
}

/// Merges neighbouring relations while that stays small.
pub fn cluster(manager: &Manager, relations: Vec<Rc<Relation>>) -> Attempt<Vec<Rc<Relation>>> {
    merge_neighbours(relations, |one, other| Ok(one.union(manager, other)?.map(Rc::new)))
}

impl<'a> Machine<'a> {
    pub fn new(manager: &'a Manager, model: &'a Model<'a>) -> Attempt<Machine<'a>> {
        let mut translator = Translator::new(manager, model);
        let init = translator.conjunction(&model.init)?;
        let moves = model.moves.iter().map(|step| translator.relation(step).map(Rc::new));
        let moves = moves.collect::<Attempt<Vec<_>>>()?;
        drop(translator);
        let mut clusters = Vec::new();
        let mut rest = &moves[..];
        for component in model.moves.chunk_by(|one, other| one.groups.first() == other.groups.first()) {
            let (own, later) = rest.split_at(component.len());
            clusters.extend(cluster(manager, own.to_vec())?);
            rest = later;
        }
        Ok(Machine { manager, model, init, moves, clusters, predicates: RefCell::default() })
    }

    pub fn predicate(&self, lit: Lit) -> Attempt<Bdd> {
        if let Some(known) = self.predicates.borrow().get(&lit) {
            return Ok(known.clone());
        }
        let diagram = Translator::new(self.manager, self.model).translate(lit)?;
        self.predicates.borrow_mut().insert(lit, diagram.clone());
        Ok(diagram)
    }

    /// The members of `set` that satisfy `lit`. A predicate can have a far larger diagram than its part of a set,
    /// so it is taken apart at its top connectives.
    pub fn select(&self, set: &Bdd, lit: Lit) -> Attempt<Bdd> {
        let (manager, circuit) = (self.manager, self.model.circuit());
        if let Some(whole) = manager.within_budget(1 << 14, || self.predicate(lit))? {
            return manager.and(set, &whole);
        }
        let of_conjuncts = |set: &Bdd, lit: Lit| {
            circuit
                .conjuncts([lit])
                .into_iter()
                .try_fold(set.clone(), |set, part| manager.and(&set, &self.predicate(part)?))
        };
        let cases = circuit.conjuncts([!lit]).into_iter();
        cases.into_iter().try_fold(manager.zero.clone(), |found, case| manager.or(&found, &of_conjuncts(set, !case)?))
    }

    /// A set of states with one `ite` for each node, unless it has more than `limit`.
    #[expect(clippy::mutable_key_type, reason = "a diagram's hash is that of its edge, which never changes")]
    pub fn as_term(&self, set: &Bdd, limit: usize) -> Option<Term> {
        let mut known =
            FxHashMap::from_iter([(self.manager.one.clone(), Term::TRUE), (self.manager.zero.clone(), Term::FALSE)]);
        (self.manager.size_up_to(set, limit + 1) <= limit)
            .then(|| self.node_as_term(set, &mut known, &mut FxHashMap::default()))
    }

    #[expect(clippy::mutable_key_type, reason = "a diagram's hash is that of its edge, which never changes")]
    fn node_as_term(&self, set: &Bdd, known: &mut FxHashMap<Bdd, Term>, bits: &mut FxHashMap<usize, Term>) -> Term {
        if let Some(&term) = known.get(set) {
            return term;
        }
        let place = self.manager.top(set);
        let [high, low] = self.manager.split(set, place).map(|case| self.node_as_term(&case, known, bits));
        let bit = *bits.entry(place).or_insert_with(|| self.model.bit_as_term(self.manager.bit_at(place)));
        *known.entry(set.clone()).or_insert(self.model.system.terms.ite(bit, high, low))
    }

    /// The members of `set` that have no successor.
    pub fn stuck(&self, set: &Bdd) -> Attempt<Bdd> {
        self.clusters.iter().try_fold(set.clone(), |set, cluster| cluster.stuck(self.manager, &set))
    }
}
