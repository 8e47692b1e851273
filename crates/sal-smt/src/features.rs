//! What a model talks about: its constants, its conditions and its quantities. Invariants are guessed from these.

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Linear, Op, Rational, Sort, Term, Terms, VarKind};

use sal_search::Board;
use sal_search::cube::{Comparison, is_control, primitive_factor, scaled};

const MOST_THRESHOLDS: usize = 24;

/// The formulas of the system and of its open goals.
pub(crate) fn formulas(board: &Board) -> Vec<Term> {
    let goals = board.open_goals().into_iter().map(|goal| goal.holds);
    goals.chain([board.model().step, board.model().init, board.model().state]).collect()
}

/// With what has been proved. A lemma may be all that ties a claim to a function or a product.
pub(crate) fn formulas_and_facts(board: &Board) -> Vec<Term> {
    [formulas(board), board.facts(0)].concat()
}

fn subterms(terms: &Terms, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
    terms.post_order_until(roots, |term| {
        matches!(terms.op(term), Op::Forall(_) | Op::Exists(_) | Op::Lambda(_) | Op::Function)
    })
}

/// For each comparison of numbers in `roots` that reads one state, the difference of its sides.
pub(crate) fn compared_with_zero(terms: &Terms, roots: &[Term]) -> Vec<Term> {
    let is_static = |&sum: &Term| {
        let vars = terms.timed_vars([sum]);
        vars.iter().all(|&(var, step)| step == 0 && terms.info(var).kind != VarKind::Choice)
            && vars.iter().any(|&(var, _)| terms.info(var).kind == VarKind::State && !is_control(terms, var))
    };
    let comparisons = subterms(terms, roots.iter().copied()).into_iter().filter_map(|atom| Comparison::of(terms, atom));
    distinct(comparisons.map(|it| it.sum.to_term(terms)).filter(is_static))
}

/// The numbers at which a bound is worth trying, ascending and closed under negation.
pub(crate) fn thresholds(board: &Board) -> Vec<Rational> {
    let terms = board.model().terms;
    let mut found = vec![Rational::ZERO, Rational::ONE];
    for term in subterms(terms, formulas(board)) {
        let is_case = |arg: &Term| terms.as_var(*arg).is_some_and(|(var, _)| is_control(terms, var));
        if *terms.op(term) == Op::Mul || terms.args(term).iter().any(is_case) {
            continue;
        }
        for number in terms.args(term).iter().filter_map(|&arg| terms.as_num(arg)) {
            let size = number.clone().max(-number);
            if found.len() < MOST_THRESHOLDS && !found.contains(&size) {
                found.push(size);
            }
        }
    }
    let mut all: Vec<Rational> = found.iter().map(|it| -it).chain(found.iter().cloned()).collect();
    all.sort();
    all.dedup();
    all
}

/// Terms over one state, those of the goals first.
pub(crate) struct Features {
    /// For each variable of a few values, that it has each of them.
    pub cases: Vec<Vec<Term>>,
    /// The other atoms, and the conjuncts of guards.
    pub conditions: Vec<Term>,
    /// The goals, whole and by conjunct.
    pub claims: Vec<Term>,
    /// The numeric variables, in classes that the model compares or copies among.
    pub quantities: Vec<Vec<Term>>,
    /// The sums that the model compares with a constant.
    pub sums: Vec<Term>,
}

impl Features {
    pub fn of(board: &Board) -> Features {
        let (model, terms) = (board.model(), board.model().terms);
        let all = subterms(terms, formulas(board));
        let mut transient = FxHashSet::default();
        for &term in &all {
            let is_choice = terms.as_var(term).is_some_and(|(var, _)| terms.info(var).kind == VarKind::Choice);
            if is_choice || terms.has_next(term) || terms.args(term).iter().any(|arg| transient.contains(arg)) {
                transient.insert(term);
            }
        }
        let is_static = |term: &Term| !transient.contains(term) && !terms.has_binder(*term) && !terms.is_literal(*term);
        let variables = || model.system.vars.iter().chain(&model.system.rigid).copied();
        let case = |var, index| Some(terms.eq(terms.var(var), terms.value(&terms.domain_value(var, index))?));
        let cases: Vec<Vec<Term>> = variables()
            .filter(|&var| is_control(terms, var) && terms.domain_size(var) > Some(1))
            .map(|var| (0..terms.domain_size(var).unwrap_or(0)).filter_map(|index| case(var, index)).collect())
            .collect();

        let is_atom = |term: &Term| match terms.op(*term) {
            Op::Not | Op::And | Op::Or | Op::Ite => false,
            _ => terms.sort(*term) == Sort::BOOL && terms.args(*term).iter().all(|&it| terms.sort(it) != Sort::BOOL),
        };
        let atoms: Vec<Term> = all.iter().copied().filter(is_static).filter(is_atom).collect();
        let guards = model.system.commands().flat_map(|command| terms.conjuncts(model.inline(command.guard)));
        let positive = |term: Term| if *terms.op(term) == Op::Not { terms.not(term) } else { term };
        let mut known: FxHashSet<Term> = cases.iter().flatten().map(|&case| model.inline(case)).collect();
        known.extend(terms.conjuncts(model.state));
        let conditions = atoms.iter().copied().chain(guards.map(positive).filter(is_static));
        let conditions: Vec<Term> = conditions.filter(|&it| known.insert(it)).collect();

        let goals = board.open_goals().into_iter().map(|goal| goal.holds);
        let claims = goals.flat_map(|goal| [goal].into_iter().chain(terms.conjuncts(goal)));
        let sum = |&atom: &Term| {
            let sum = Linear { constant: Rational::ZERO, ..Comparison::of(terms, atom)?.sum };
            let sign = if *sum.parts.values().next()? < Rational::ZERO { Rational::NEG_ONE } else { Rational::ONE };
            Some(scaled(&sum, &(primitive_factor(&sum) * sign)).to_term(terms))
        };
        Features {
            claims: distinct(claims),
            quantities: related_quantities(board, &all),
            sums: distinct(conditions.iter().filter_map(sum).filter(|&sum| terms.as_var(sum).is_none())),
            conditions,
            cases,
        }
    }
}

pub(crate) fn distinct(terms: impl Iterator<Item = Term>) -> Vec<Term> {
    let mut seen = FxHashSet::default();
    terms.filter(|&term| seen.insert(term)).collect()
}

/// Numeric variables are related when they meet in a sum, a comparison or the branches of a conditional.
fn related_quantities(board: &Board, subterms: &[Term]) -> Vec<Vec<Term>> {
    let (model, terms) = (board.model(), board.model().terms);
    let mut leaders: FxHashMap<Term, Term> = FxHashMap::default();
    let leader = |leaders: &FxHashMap<Term, Term>, term: Term| {
        std::iter::successors(Some(term), |term| leaders.get(term).copied()).last().unwrap_or(term)
    };
    for &term in subterms {
        let now = terms.as_var(term).map(|(var, _)| terms.var(var));
        let members = terms.args(term).iter().copied().chain([term]).chain(now);
        let members = members.filter(|&it| terms.sort(it).is_numeric() && !terms.is_literal(it));
        let classes = distinct(members.map(|member| leader(&leaders, member)));
        if let Some(&first) = classes.iter().min() {
            leaders.extend(classes.into_iter().filter(|&it| it != first).map(|class| (class, first)));
        }
    }
    let mut classes: std::collections::BTreeMap<Term, Vec<Term>> = Default::default();
    for &var in model.system.vars.iter().chain(&model.system.rigid) {
        if terms.info(var).sort.is_numeric() {
            classes.entry(leader(&leaders, model.inline(terms.var(var)))).or_default().push(terms.var(var));
        }
    }
    classes.into_values().collect()
}
