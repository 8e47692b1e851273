//! The `=` assignments of a module, and which of them may give a value outside a type.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::{FxHashMap, FxHashSet};

use super::obvious::Obvious;
use crate::{Constraint, ConstraintKind, Equation, Fired, Op, Section, Sort, System, Term, Terms, VarId, VarKind};

impl Equation {
    /// The step at which its terms read the state that it helps to make.
    pub(super) fn step(&self) -> u32 {
        u32::from(matches!(self.section, Section::Transition(_)))
    }

    /// The variables of that state on which its value depends.
    pub(super) fn sources(&self, terms: &Terms) -> Vec<VarId> {
        let timed = terms.timed_vars(self.value).into_iter();
        timed.filter(|&(_, step)| step == self.step()).map(|(var, _)| var).collect()
    }
}

/// Those of `all` that [`System::equations`] must list. It asks no solver.
pub fn risky_equations(system: &System, all: Vec<Equation>) -> Vec<Equation> {
    let terms = &system.terms;
    let all = without_circles(terms, all);
    let mut risky = FxHashSet::default();
    let mut groups: FxHashMap<Section, FxHashMap<VarId, Vec<&Equation>>> = FxHashMap::default();
    for equation in &all {
        let section = if equation.step() == 0 { Section::Initialization } else { equation.section };
        groups.entry(section).or_default().entry(equation.var).or_default().push(equation);
    }
    let predicates = predicates(system);
    let mut about: FxHashMap<VarId, Vec<usize>> = FxHashMap::default();
    // A predicate on several variables says nothing of a state until all of them have their values.
    let mut in_state: Vec<Term> = system.axioms.iter().map(|axiom| axiom.holds).collect();
    let mut in_step = in_state.clone();
    for (at, predicate) in predicates.iter().enumerate() {
        predicate.vars.iter().for_each(|&var| about.entry(var).or_default().push(at));
        in_step.push(predicate.holds);
        if predicate.vars.len() == 1 {
            in_state.push(predicate.holds);
            in_step.push(terms.shift(predicate.holds, 1));
        }
    }
    let mut provers = [Obvious::new(terms, &in_state), Obvious::new(terms, &in_step)];
    let bases = system.process.bases();

    for equation in &all {
        let (var, obvious) = (equation.var, &mut provers[equation.step() as usize]);
        if risky.contains(&var) || !(terms.info(var).sort == Sort::INT || about.contains_key(&var)) {
            continue;
        }
        let (guard, group) = match equation.section {
            Section::Transition(Fired { base, command }) => {
                let conjuncts = terms.conjuncts(bases[base].commands[command].guard);
                (terms.and(conjuncts.into_iter().filter(|&it| !terms.has_next(it))), &groups[&equation.section])
            }
            _ => (Term::TRUE, &groups[&Section::Initialization]),
        };
        let Some(value) = equation.value.filter(|_| equation.demand == Term::TRUE) else {
            risky.insert(var);
            continue;
        };
        if is_fractional(terms, var, value) || !obvious.follows(guard, terms.within_bounds(var, value)) {
            risky.insert(var);
        }
        for predicate in about.get(&var).into_iter().flatten().map(|&at| &predicates[at]) {
            let mut is_certain = predicate.is_local;
            let afterwards = terms.substitute(predicate.holds, |other, _| match group.get(&other).map(Vec::as_slice) {
                _ if other == var => Some(value),
                Some([Equation { value: Some(value), .. }]) => Some(*value),
                Some(_) => {
                    is_certain = false;
                    None
                }
                None => None,
            });
            if !is_certain || !obvious.follows(guard, afterwards) {
                risky.extend(&predicate.vars);
            }
        }
    }
    // What reads a lost value may be lost with it.
    spread(terms, &all, &mut risky, |var| {
        about.get(&var).into_iter().flatten().flat_map(|&at| predicates[at].vars.clone()).collect()
    });
    all.into_iter().filter(|equation| risky.contains(&equation.var)).collect()
}

/// Initialisations such as `a = b; b = a` give no value. Like `IN`, they choose among those of the type.
fn without_circles(terms: &Terms, mut all: Vec<Equation>) -> Vec<Equation> {
    let initial: Vec<&Equation> = all.iter().filter(|equation| equation.step() == 0).collect();
    let (mut reads, mut nodes) = (DiGraph::<VarId, ()>::new(), FxHashMap::default());
    for equation in &initial {
        nodes.entry(equation.var).or_insert_with(|| reads.add_node(equation.var));
    }
    for equation in initial {
        let sources = equation.sources(terms).into_iter().filter_map(|source| nodes.get(&source));
        sources.for_each(|&source| _ = reads.add_edge(nodes[&equation.var], source, ()));
    }
    let circles = kosaraju_scc(&reads).into_iter().filter(|it| it.len() > 1 || reads.contains_edge(it[0], it[0]));
    let circular: FxHashSet<VarId> = circles.flatten().map(|node| reads[node]).collect();
    all.retain(|equation| equation.section != Section::Initialization || !circular.contains(&equation.var));
    all
}

pub(super) fn is_fractional(terms: &Terms, var: VarId, value: Term) -> bool {
    terms.info(var).sort == Sort::INT && terms.sort(value) == Sort::REAL
}

/// Adds to `marked` each variable whose value depends on a marked one of the same state, and the `fellows` of each.
pub(super) fn spread(
    terms: &Terms,
    equations: &[Equation],
    marked: &mut FxHashSet<VarId>,
    fellows: impl Fn(VarId) -> Vec<VarId>,
) {
    if marked.is_empty() {
        return;
    }
    let mut readers: FxHashMap<VarId, Vec<VarId>> = FxHashMap::default();
    for equation in equations {
        equation.sources(terms).into_iter().for_each(|source| readers.entry(source).or_default().push(equation.var));
    }
    let mut pending: Vec<VarId> = marked.iter().copied().collect();
    while let Some(var) = pending.pop() {
        let next = readers.remove(&var).unwrap_or_default().into_iter().chain(fellows(var));
        pending.extend(next.filter(|&other| marked.insert(other)));
    }
}

/// What a type says of some state variables.
#[derive(Clone)]
pub(super) struct Predicate {
    pub holds: Term,
    pub vars: Vec<VarId>,
    /// False if it relates an element to others, so that an assignment may also break it at another index.
    pub is_local: bool,
}

/// The subtype predicates, and in a generic system what they say of each element that a variable stands for.
pub(super) fn predicates(system: &System) -> Vec<Predicate> {
    let terms = &system.terms;
    let mut all = Vec::new();
    for &Constraint { holds, .. } in system.constraints.iter().filter(|it| it.kind == ConstraintKind::Type) {
        let vars = terms.free_vars([holds]).into_iter().filter(|&var| terms.info(var).kind == VarKind::State);
        all.push(Predicate { holds, vars: vars.collect(), is_local: true });
    }
    let elements = system.generic.as_ref().map_or(&[][..], |generic| &generic.elements);
    for whole in all.clone() {
        let mut seen = FxHashSet::default();
        for &(_, element) in elements {
            let (array, indices) = path_of(terms, element);
            if array.is_some_and(|array| whole.vars.contains(&array)) {
                let mut names = elements.iter().map(|&(proxy, element)| (element, terms.var(proxy))).collect();
                let holds = terms.rewrite(instance(terms, whole.holds, &indices), &mut names, |term| term);
                let is_local = !whole.vars.iter().any(|&array| terms.mentions(holds, array));
                let is_read = |proxy: &VarId| !is_local || terms.mentions(holds, *proxy);
                if seen.insert(holds) {
                    let vars = elements.iter().map(|it| it.0).filter(is_read).collect();
                    all.push(Predicate { holds, vars, is_local });
                }
            }
        }
    }
    all
}

/// The array variable that `element` is read from, and the indices, outermost first.
pub(super) fn path_of(terms: &Terms, element: Term) -> (Option<VarId>, Vec<Term>) {
    let (array, indices) = terms.path(element);
    (terms.as_var(array).map(|(var, _)| var), indices)
}

/// `formula` with `indices` in the place of its outermost universally quantified variables.
fn instance(terms: &Terms, formula: Term, indices: &[Term]) -> Term {
    let args = terms.args(formula);
    match (terms.op(formula), indices) {
        (&Op::Forall(bound), [index, rest @ ..]) if terms.info(bound).sort == terms.sort(*index) => {
            let body = terms.substitute(args[0], |var, _| (var == bound).then_some(*index));
            terms.implies(terms.within_bounds(bound, *index), instance(terms, body, rest))
        }
        (Op::And | Op::Or, _) => {
            terms.rebuild(formula, &args.iter().map(|&arg| instance(terms, arg, indices)).collect::<Vec<_>>())
        }
        _ => formula,
    }
}
