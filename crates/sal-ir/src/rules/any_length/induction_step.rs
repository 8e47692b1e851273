//! The system on which one step of an induction on the index is proved: finitely many components, and no arrays.

use std::collections::BTreeMap;

use crate::{Base, Command, Constraint, ConstraintKind, Op, Process, Sort, System, Term, Terms, Var, VarId, VarKind};
use rustc_hash::FxHashMap;

use super::{Copy, aliasing, helper};

/// The most neighbours that a step takes in.
pub const NEIGHBOURS: usize = 3;

/// The bound variable and body of `FORALL j: body`, if `j` is an integer with a least value.
pub fn over_indices(terms: &Terms, conjunct: Term) -> Option<(VarId, Term)> {
    let Op::Forall(bound) = *terms.op(conjunct) else { return None };
    terms.info(bound).low.is_some().then(|| (bound, terms.args(conjunct)[0]))
}

/// What the quantified conjuncts of `formula` say at `index`.
pub fn instances(terms: &Terms, formula: Term, index: Term) -> Term {
    terms.and(terms.conjuncts(formula).into_iter().filter_map(|conjunct| {
        let (bound, body) = over_indices(terms, conjunct)?;
        let body = terms.substitute(body, |var, _| (var == bound).then_some(index));
        Some(terms.implies(terms.within_bounds(bound, index), body))
    }))
}

/// What the quantified conjuncts of `formula` say of the indices before `index`.
pub fn below(terms: &Terms, formula: Term, index: Term) -> Term {
    terms.and(terms.conjuncts(formula).into_iter().filter_map(|conjunct| {
        let (bound, body) = over_indices(terms, conjunct)?;
        Some(terms.forall(bound, terms.implies(terms.lt(terms.var(bound), index), body)))
    }))
}

fn unindexed(terms: &Terms, formula: Term) -> Term {
    terms.and(terms.conjuncts(formula).into_iter().filter(|&conjunct| over_indices(terms, conjunct).is_none()))
}

/// Holds for every `index` exactly when `formula` holds.
pub fn at_index(terms: &Terms, formula: Term, index: Term) -> Term {
    terms.and([unindexed(terms, formula), instances(terms, formula, index)])
}

pub struct InductionStep {
    system: System,
    pub index: Term,
}

impl InductionStep {
    pub fn new(generic: &System) -> InductionStep {
        let terms = &generic.terms;
        let mut system = System { generic: None, hazards: Vec::new(), undefined: Vec::new(), ..generic.clone() };
        let variable = terms.helper(Var::new("index", Sort::INT, VarKind::Rigid), 0);
        let index = terms.var(variable);
        system.rigid.push(variable);
        system.axioms.extend(components(generic).iter().map(|&own| placed(generic, own, own, index)));
        InductionStep { system, index }
    }

    /// Adds the component before the index, and those at the other places that a component reads.
    pub fn add_neighbours(&mut self, generic: &System) {
        let (terms, own) = (&generic.terms, components(generic));
        let at_index = |place: Term| terms.substitute(place, |var, _| own.contains(&var).then_some(self.index));
        let mut places: Vec<Term> = self.indices(&[]).into_iter().map(at_index).collect();
        places.retain(|&place| place != self.index && terms.post_order([place]).contains(&self.index));
        places.sort_unstable();
        places.dedup();
        places
            .into_iter()
            .take(NEIGHBOURS)
            .enumerate()
            .for_each(|(which, place)| self.add_neighbour(generic, which, place));
    }

    /// Every run of an instance is a run of the generic system wherever its component stands. So the step may
    /// also obey a second copy of that system, which shares all but the component's own variables.
    fn add_neighbour(&mut self, generic: &System, which: usize, place: Term) {
        let (terms, own) = (&generic.terms, components(generic));
        let elements = generic.generic.iter().flat_map(|generic| &generic.elements);
        let moves = |element: Term| own.iter().any(|&index| terms.mentions(element, index));
        let proxies: Vec<VarId> = elements.filter(|&&(_, element)| moves(element)).map(|&(proxy, _)| proxy).collect();
        let choices = generic.choices();
        let copy = |&var: &VarId| (var, helper(terms, terms.info(var).clone(), var.index(), Copy::Neighbour(which)));
        // What a partial operation yields may differ from one component to the next.
        let unknowns = generic.undefined.iter().flat_map(|it| &it.leaves).map(|&(var, _)| var);
        let (fixed, varying): (Vec<VarId>, Vec<VarId>) =
            unknowns.partition(|&var| terms.info(var).kind == VarKind::Rigid);
        let (rigid, proxies) = ([own, &fixed].concat(), [proxies, varying].concat());
        let copies: FxHashMap<VarId, VarId> = rigid.iter().chain(&proxies).chain(&choices).map(copy).collect();
        let copied = |term: Term| terms.substitute(term, |var, step| Some(terms.var_at(*copies.get(&var)?, step)));

        let system = &mut self.system;
        system.rigid.extend(rigid.iter().map(|var| copies[var]));
        system.vars.extend(proxies.iter().map(|var| copies[var]));
        system.axioms.push(encoding(copied(generic.rigid_formula())));
        system.axioms.extend(own.iter().map(|index| placed(generic, *index, copies[index], place)));
        system.init.push(copied(generic.init_formula()));
        let state = terms.conjuncts(generic.state_formula()).into_iter();
        system.constraints.extend(state.filter(|&holds| copied(holds) != holds).map(|holds| encoding(copied(holds))));
        let choices = choices.iter().map(|var| copies[var]).collect();
        let commands = vec![Command { choices, constraint: copied(generic.step_formula()), ..Command::default() }];
        system.process =
            Process::Sync(vec![system.process.clone(), Process::Base(Base { commands, ..Base::default() })]);
    }

    /// The index, its predecessor, and every other constant place at which an array is read.
    pub fn indices(&self, claims: &[Term]) -> Vec<Term> {
        let terms = &self.system.terms;
        let mut roots = claims.to_vec();
        self.system.clone().map_terms(|term| {
            roots.push(term);
            term
        });
        let read = terms.post_order(roots).into_iter().filter_map(|term| Some(constant_read(terms, term)?.2));
        let mut indices: Vec<Term> = read.chain([self.index, terms.sub(self.index, terms.num(1))]).collect();
        indices.sort_unstable();
        indices.dedup();
        indices
    }

    pub fn assume(&mut self, facts: impl Iterator<Item = Term>) {
        self.system.constraints.extend(facts.map(encoding));
    }

    /// Instantiates the quantified constraints, and gives each element that is read a variable of its own.
    /// Both only weaken the system, since no command writes or keeps these arrays.
    pub fn without_arrays(mut self, indices: &[Term], claims: &[Term]) -> (System, Vec<Term>) {
        let terms = self.system.terms.clone();
        for constraint in &mut self.system.constraints {
            constraint.holds = terms.and(indices.iter().map(|&index| at_index(&terms, constraint.holds, index)));
        }
        let mut written = aliasing::held(&self.system);
        written.extend(self.system.definitions.iter().map(|&(var, _)| var));
        let mut elements: BTreeMap<(VarId, Term), VarId> = BTreeMap::new();
        let mut memo = FxHashMap::default();
        let mut scalar = |root: Term| {
            terms.rewrite(root, &mut memo, |term| match constant_read(&terms, term) {
                Some((array, step, index)) if !written.contains(&array) => {
                    let name = || terms.show(terms.select(terms.var(array), index));
                    let number = elements.len();
                    let declare =
                        || helper(&terms, Var::new(name(), terms.sort(term), VarKind::State), number, Copy::Element);
                    terms.var_at(*elements.entry((array, index)).or_insert_with(declare), step)
                }
                _ => term,
            })
        };
        self.system.map_terms(&mut scalar);
        let claims: Vec<Term> = claims.iter().map(|&claim| scalar(claim)).collect();

        let mut roots = claims.clone();
        self.system.map_terms(|term| {
            roots.push(term);
            term
        });
        let still_read = terms.free_vars(roots);
        let is_gone = |var: VarId| elements.keys().any(|&(array, _)| array == var) && !still_read.contains(&var);
        self.system.vars.retain(|&var| !is_gone(var));
        self.system.inputs.retain(|&var| !is_gone(var));
        self.system.locals.retain(|&var| !is_gone(var));
        self.system.vars.extend(elements.values());
        let mut links = Vec::new();
        for (&(array, index), &element) in &elements {
            if !is_gone(array) {
                links.push(terms.eq(terms.select(terms.var(array), index), terms.var(element)));
            }
            for (&(_, other_index), &other) in elements.range((array, Term::FALSE)..(array, index)) {
                links.push(terms.implies(terms.eq(index, other_index), terms.eq(terms.var(element), terms.var(other))));
            }
        }
        self.assume(links.into_iter());
        (self.system, claims)
    }
}

fn components(generic: &System) -> &[VarId] {
    generic.generic.as_ref().map_or(&[], |generic| &generic.indices)
}

/// That `index` is `place`, if the multi-composition of `component` has one there.
fn placed(generic: &System, component: VarId, index: VarId, place: Term) -> Constraint {
    let terms = &generic.terms;
    let range = generic.axioms.iter().map(|axiom| axiom.holds).filter(|&holds| terms.mentions(holds, component));
    let in_range = terms.substitute(terms.and(range), |var, _| (var == component).then_some(place));
    let in_range = terms.and([in_range, terms.within_bounds(component, place)]);
    encoding(terms.implies(in_range, terms.eq(terms.var(index), place)))
}

fn encoding(holds: Term) -> Constraint {
    Constraint { holds, kind: ConstraintKind::Encoding, origin: None }
}

/// The array, step and index of a read of a state variable at an integer that never changes.
fn constant_read(terms: &Terms, term: Term) -> Option<(VarId, u32, Term)> {
    let (Op::Select, &[array, index]) = (terms.op(term), terms.args(term)) else { return None };
    let (array, step) = terms.as_var(array).filter(|&(array, _)| terms.info(array).kind == VarKind::State)?;
    let is_fixed = |part: Term| terms.as_var(part).is_none_or(|(var, _)| terms.info(var).kind == VarKind::Rigid);
    (terms.sort(index) == Sort::INT && terms.post_order([index]).into_iter().all(is_fixed))
        .then_some((array, step, index))
}
