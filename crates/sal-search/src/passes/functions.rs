//! Substitution of next-state functions: where a command reads a next value that is known, it reads the function
//! instead. Terms are shared, so nothing is copied. The steps stay the same.

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Command, Evidence, Problem, Term, Terms, VarId};

use super::lift::Lift;
use super::updates::{has_sort_of, is_discrete, next_state_functions};

pub fn functions(problem: &Problem) -> Option<(Problem, Lift)> {
    let (system, terms) = (&problem.system, &problem.system.terms);
    if !is_discrete(system) || !system.commands().flat_map(|it| it.terms()).any(|it| terms.has_next(it)) {
        return None;
    }
    let (mut reduced, mut has_changed) = (problem.clone(), false);
    for command in reduced.system.process.bases_mut().into_iter().flat_map(|base| &mut base.commands) {
        has_changed |= solve_constraint(terms, command);
    }
    let mut everywhere = Substitution::new(terms, next_state_functions(terms, &reduced.system.process));
    for base in reduced.system.process.bases_mut() {
        for at in 0..base.commands.len() {
            if !base.commands[at].terms().any(|it| terms.has_next(it)) {
                continue;
            }
            let kept = base.commands[at].kept(base).into_iter().map(|var| (var, terms.var(var)));
            let (command, before) = (&mut base.commands[at], has_changed);
            let old: Vec<Term> = command.terms().collect();
            command.map_terms(|term| everywhere.apply(term));
            let mut here = Substitution::new(terms, command.updates.iter().copied().chain(kept).collect());
            command.map_terms(|term| here.apply(term));
            has_changed = before || command.terms().ne(old);
        }
    }
    let lift = |evidence, _: &_| Some(evidence).filter(|it| !matches!(it, Evidence::By(..)));
    has_changed.then(|| (reduced, Lift::new("functions", lift)))
}

/// Makes an update of each equation that the constraint has for a free variable, and says whether there was one.
fn solve_constraint(terms: &Terms, command: &mut Command) -> bool {
    let (mut free, before) = (FxHashSet::from_iter(command.havoc.iter().copied()), command.updates.len());
    let mut rest = terms.conjuncts(command.constraint);
    rest.retain(|&conjunct| {
        let unknowns = terms.timed_vars([conjunct]).into_iter().filter(|(var, step)| *step == 1 && free.contains(var));
        let mut solutions = unknowns.filter_map(|(var, _)| Some((var, terms.solution(conjunct, terms.next(var))?)));
        let Some((var, value)) = solutions.find(|&(var, value)| !terms.timed_vars([value]).contains(&(var, 1))) else {
            return true;
        };
        free.remove(&var);
        command.updates.push((var, value));
        false
    });
    command.havoc.retain(|var| free.contains(var));
    command.constraint = terms.and(rest);
    command.updates.len() > before
}

/// Replaces next values by functions that read none of those replaced.
struct Substitution<'a> {
    terms: &'a Terms,
    resolved: FxHashMap<VarId, Term>,
    memo: FxHashMap<Term, Term>,
}

impl<'a> Substitution<'a> {
    /// Functions that wait on a circle are left out.
    fn new(terms: &'a Terms, functions: FxHashMap<VarId, Term>) -> Substitution<'a> {
        let mut functions: Vec<(VarId, Term)> =
            functions.into_iter().filter(|it| has_sort_of(terms, it.0, it.1)).collect();
        functions.sort_unstable();
        // A term waits for its operands, and a next value for its function.
        let (mut users, mut missing) = (FxHashMap::<Term, Vec<Term>>::default(), FxHashMap::<Term, usize>::default());
        let values: FxHashMap<Term, Term> = functions.iter().map(|&(var, value)| (terms.next(var), value)).collect();
        let roots = functions.iter().flat_map(|&(var, value)| [terms.next(var), value]);
        let mut ready = Vec::new();
        for term in terms.post_order_until(roots, |term| !terms.has_next(term)) {
            let operands = terms.args(term).iter().chain(values.get(&term)).filter(|&&it| terms.has_next(it));
            let count = operands.map(|&operand| users.entry(operand).or_default().push(term)).count();
            if count == 0 { ready.push(term) } else { _ = missing.insert(term, count) }
        }
        let mut substitution = Substitution { terms, resolved: FxHashMap::default(), memo: FxHashMap::default() };
        while let Some(term) = ready.pop() {
            if let (Some(&value), Some((var, _))) = (values.get(&term), terms.as_var(term)) {
                let value = substitution.apply(value);
                substitution.resolved.insert(var, value);
            }
            for user in users.remove(&term).unwrap_or_default() {
                let count = missing.entry(user).or_default();
                *count -= 1;
                ready.extend((*count == 0).then_some(user));
            }
        }
        substitution
    }

    fn apply(&mut self, term: Term) -> Term {
        if !self.terms.has_next(term) {
            return term;
        }
        let resolved = &self.resolved;
        self.terms.substitute_with(term, &mut self.memo, |var, step| resolved.get(&var).copied().filter(|_| step == 1))
    }
}
