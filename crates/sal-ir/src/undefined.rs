//! Values that the language does not give, and when they matter.
//!
//! A partial operation outside its domain yields unknowns that nothing constrains but their type. They are variables
//! like any other, so whatever holds of all runs holds whatever those values are.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Claim, Evaluator, Op, Problem, System, Term, Terms, Trace, Undefined, VarId};

/// Conditions that hold at least where an undefined value has an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exposure {
    pub initial: Term,
    pub state: Term,
    /// Over a state, any next state and any choices.
    pub step: Term,
}

impl Exposure {
    pub const NEVER: Exposure = Exposure { initial: Term::FALSE, state: Term::FALSE, step: Term::FALSE };

    pub fn anywhere(self, terms: &Terms) -> Term {
        terms.or([self.initial, self.state, self.step])
    }
}

/// The formulas of a system or of some claims, as far as they read undefined values.
pub struct Readers<'a> {
    system: &'a System,
    /// The subterms that read one, operands first.
    order: Vec<Term>,
    /// The roots of each part of an [`Exposure`], each after the condition under which it is evaluated.
    roots: [Vec<(Term, Term)>; 3],
}

impl<'a> Readers<'a> {
    pub fn of_system(system: &'a System) -> Readers<'a> {
        let types: FxHashSet<Term> = system.undefined.iter().map(|it| it.fits).collect();
        let constraints = system.axioms.iter().chain(&system.constraints).map(|it| it.holds);
        let state = constraints.filter(|it| !types.contains(it)).chain(system.definitions.iter().map(|it| it.1));
        let step = system.commands().flat_map(|command| {
            // A flow leaves the state in which its guard held.
            let guard = if command.flow.is_some() { Term::TRUE } else { command.guard };
            let effect = command.terms().skip(1).map(move |term| (guard, term));
            effect.chain([(Term::TRUE, command.guard)])
        });
        Readers::new(system, [always([system.init_formula()]), always(state), step.collect()])
    }

    pub fn of_claim(system: &'a System, claim: &Claim) -> Readers<'a> {
        let roots = match claim {
            &Claim::Formula(formula) if system.terms.is_temporal(formula) => [vec![], always([formula]), vec![]],
            &Claim::Formula(formula) => [always([formula]), vec![], vec![]],
            Claim::Implements(it) => [it.init, it.state, it.step].map(|root| always([root])),
            Claim::DeadlockFree => Default::default(),
        };
        Readers::new(system, roots)
    }

    fn new(system: &'a System, mut roots: [Vec<(Term, Term)>; 3]) -> Readers<'a> {
        let (terms, unknowns) = (&system.terms, system.undefined_vars());
        let mut reading = FxHashSet::default();
        let mut order = terms.post_order(roots.iter().flatten().map(|&(_, root)| root));
        order.retain(|&term| {
            let is_unknown = terms.as_var(term).is_some_and(|(var, _)| unknowns.contains(&var));
            (is_unknown || terms.args(term).iter().any(|arg| reading.contains(arg))) && reading.insert(term)
        });
        roots.iter_mut().for_each(|roots| roots.retain(|(_, root)| reading.contains(root)));
        Readers { system, order, roots }
    }

    pub fn exposure(&self, undefined: &Undefined) -> Exposure {
        let terms = &self.system.terms;
        // For each subterm, when its value may depend on the undefined one.
        let mut depends: FxHashMap<Term, Term> = FxHashMap::default();
        for &term in &self.order {
            let of = |part: &Term| depends.get(part).copied().unwrap_or(Term::FALSE);
            let args = terms.args(term);
            let any = terms.or(args.iter().map(of));
            let when = match *terms.op(term) {
                Op::Var(var, _) => terms.bool(undefined.leaves.iter().any(|&(own, _)| own == var)),
                // A guard outside a temporal operator speaks of another state.
                _ if any == Term::FALSE || terms.is_temporal(term) => any,
                Op::Ite => terms.or([of(&args[0]), terms.ite(args[0], of(&args[1]), of(&args[2]))]),
                Op::And => terms.and(args.iter().map(|arg| terms.or([*arg, of(arg)])).chain([any])),
                Op::Or => terms.and(args.iter().map(|arg| terms.or([terms.not(*arg), of(arg)])).chain([any])),
                Op::Forall(var) | Op::Exists(var) | Op::Lambda(var) => terms.project(&[var], 0, any),
                _ => any,
            };
            depends.extend((when != Term::FALSE).then_some((term, when)));
        }
        let [initial, state, step] = self.roots.each_ref().map(|roots| {
            terms.or(roots.iter().filter_map(|(guard, root)| Some(terms.and([*guard, *depends.get(root)?]))))
        });
        Exposure { initial, state, step }
    }
}

fn always(roots: impl IntoIterator<Item = Term>) -> Vec<(Term, Term)> {
    roots.into_iter().map(|root| (Term::TRUE, root)).collect()
}

impl System {
    pub fn undefined_vars(&self) -> FxHashSet<VarId> {
        self.undefined.iter().flat_map(|it| &it.leaves).map(|&(var, _)| var).collect()
    }

    /// The undefined values that bear on a run, or on what `claim` says of it, each after its step.
    pub fn undefined_in(&self, trace: &Trace, claim: Option<&Claim>) -> Vec<(usize, VarId)> {
        if self.undefined.is_empty() {
            return Vec::new();
        }
        let (of_system, of_claim) = (Readers::of_system(self), claim.map(|it| Readers::of_claim(self, it)));
        let is_invariant = claim.is_some_and(|claim| claim.invariant(&self.terms).is_some());
        let is_stuck = trace.ends_in_deadlock || matches!(claim, Some(Claim::DeadlockFree));
        let mut chosen = Vec::new();
        for undefined in &self.undefined {
            let own = of_system.exposure(undefined);
            let claimed = of_claim.as_ref().map_or(Exposure::NEVER, |it| it.exposure(undefined));
            for (step, state) in trace.states.iter().enumerate() {
                let is_last = step + 1 == trace.states.len();
                let next = if is_last { trace.loop_to } else { Some(step + 1) };
                let states: Vec<_> = [state].into_iter().chain(next.map(|at| &trace.states[at])).collect();
                let values: Vec<_> = states.iter().map(|state| &state.values).collect();
                let mut conditions = vec![own.state];
                conditions.extend((is_last || !is_invariant).then_some(claimed.state));
                conditions.extend([own.initial, claimed.initial].into_iter().filter(|_| step == 0));
                conditions.extend([own.step, claimed.step].into_iter().filter(|_| next.is_some() || is_stuck));
                if Evaluator::new(&self.terms, &trace.rigid, &values).holds(self.terms.or(conditions)) != Ok(false) {
                    chosen.extend(undefined.leaves.iter().map(|&(var, _)| (step, var)));
                }
            }
        }
        chosen.sort_unstable();
        chosen
    }
}

impl Problem {
    /// For each of the system's undefined values, where it has an effect on the system or on any goal.
    pub fn exposures(&self) -> Vec<Exposure> {
        let (system, terms) = (&self.system, &self.system.terms);
        if system.undefined.is_empty() {
            return Vec::new();
        }
        let of_goals = self.goals.iter().map(|goal| Readers::of_claim(system, &goal.claim));
        let readers: Vec<Readers> = of_goals.chain([Readers::of_system(system)]).collect();
        let join = |one: Exposure, other: Exposure| Exposure {
            initial: terms.or([one.initial, other.initial]),
            state: terms.or([one.state, other.state]),
            step: terms.or([one.step, other.step]),
        };
        let exposure = |undefined| readers.iter().map(|it| it.exposure(undefined)).fold(Exposure::NEVER, join);
        system.undefined.iter().map(exposure).collect()
    }

    /// Takes out each of the system's undefined values that `is_idle`, which must have no effect.
    pub fn drop_undefined(&mut self, is_idle: &[bool]) {
        let (system, mut flags) = (&mut self.system, is_idle.iter());
        let idle: Vec<Undefined> = system.undefined.extract_if(.., |_| flags.next() == Some(&true)).collect();
        if idle.is_empty() {
            return;
        }
        let stand_ins: FxHashMap<VarId, Term> = idle.iter().flat_map(|it| &it.leaves).copied().collect();
        let types: FxHashSet<Term> = idle.iter().map(|it| it.fits).filter(|&it| it != Term::TRUE).collect();
        for vars in [&mut system.vars, &mut system.rigid] {
            vars.retain(|var| !stand_ins.contains_key(var));
        }
        for constraints in [&mut system.constraints, &mut system.axioms] {
            constraints.retain(|constraint| !types.contains(&constraint.holds));
        }
        let terms = system.terms.clone();
        let is_idle = |mut term: Term| {
            while *terms.op(term) == Op::Select {
                term = terms.args(term)[0];
            }
            terms.as_var(term).is_some_and(|(var, _)| stand_ins.contains_key(&var))
        };
        let (mut pruned, mut replaced) = Default::default();
        let mut without = |root: Term| {
            let root = terms.rewrite(root, &mut pruned, |term| match (terms.op(term), terms.args(term)) {
                (Op::Ite, &[_, then, otherwise]) if is_idle(then) => otherwise,
                (Op::Ite, &[_, then, otherwise]) if is_idle(otherwise) => then,
                _ => term,
            });
            terms.substitute_with(root, &mut replaced, |var, _| stand_ins.get(&var).copied())
        };
        system.map_terms(&mut without);
        for goal in &mut self.goals {
            let mut roots = match &mut goal.claim {
                Claim::Formula(formula) => vec![formula],
                Claim::Implements(it) => vec![&mut it.state, &mut it.init, &mut it.step],
                Claim::DeadlockFree => Vec::new(),
            };
            roots.extend(goal.premises.iter_mut().filter_map(|premise| premise.never.as_mut()));
            roots.extend(goal.hazards.iter_mut().map(|hazard| &mut hazard.condition));
            roots.into_iter().for_each(|root| *root = without(*root));
        }
    }
}
