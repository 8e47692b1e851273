//! What evidence about flows comes to: the problems that stand for a claim, and the run that a flight describes.

use sal_ir::{
    Abstracted, Assignment, Claim, Constraint, ConstraintKind, Control, Flight, Landing, Op, Options, Reading,
};
use sal_ir::{System, Temporal, Term, Trace, VarKind};
use sal_solver::decide_closed;

use crate::abstraction::Abstraction;
use crate::claims::{Parts, is_safety, lookahead};
use crate::confirm::{Plan, validate};
use crate::instants::{Instants, unseen_modes};
use crate::model::{Model, Path};
use crate::recipes::Recipes;
use crate::runs::{allow_halting, lacks_a_certain_step};
use crate::trap::Trap;

/// A model, with the instants of its flows made into states as a [`Reading`] says.
pub struct View<'a> {
    /// With none of its flows cut in two.
    pub plain: &'a Model<'a>,
    pub model: &'a Model<'a>,
    pub instants: Option<&'a Instants>,
    pub reading: &'a Reading,
    pub options: &'a Options,
}

/// `G(holds)`, where `holds` looks `reach` steps ahead.
#[derive(Clone, Copy, Debug)]
pub struct Lookahead {
    pub holds: Term,
    pub reach: usize,
    /// A run may break it in fewer than `reach` steps, and then stop.
    pub may_fail_early: bool,
}

/// A claim about a system without flows.
pub struct Discrete {
    pub system: System,
    pub claim: Claim,
    /// It stands for the model only if these are unsatisfiable.
    pub side_conditions: Vec<Term>,
}

/// The error says why the flows cannot be read.
pub fn with_view<T>(
    plain: &Model,
    reading: &Reading,
    options: &Options,
    work: impl FnOnce(&View) -> T,
) -> Result<T, String> {
    if reading.watches.iter().flat_map(|watch| &watch.modes).any(|&mode| mode >= plain.modes.len()) {
        return Err("there is no such mode".to_owned());
    }
    let instants = Instants::new(plain, reading.watches.clone());
    let cut = instants.as_ref().map(|instants| instants.model(&options.hybrid)).transpose()?;
    Ok(work(&View { plain, model: cut.as_ref().unwrap_or(plain), instants: instants.as_ref(), reading, options }))
}

impl View<'_> {
    /// What an invariant of the model is here.
    pub fn invariant(&self, holds: Term) -> Term {
        self.instants.map_or(holds, |instants| instants.invariant(holds))
    }

    /// What a formula says of the states between steps.
    pub fn between_steps(&self, formula: Term) -> Term {
        self.instants.map_or(formula, |instants| instants.plain(formula))
    }

    pub fn is_watched(&self, invariant: Term) -> bool {
        self.reading.watches.iter().any(|watch| watch.invariant == invariant && !watch.modes.is_empty())
    }

    /// Whether every flow is watched during which the claim's invariant could fail unseen.
    pub fn misses_no_instant(&self, claim: &Claim, control: &Control) -> bool {
        let &Claim::Formula(formula) = claim else { return true };
        let invariant = Parts::of(self.model.terms, formula).invariant;
        let own = || self.reading.watches.iter().filter(|watch| watch.invariant == invariant);
        let is_watched = |mode: usize| own().any(|watch| watch.modes.contains(&mode));
        (0..self.plain.modes.len()).all(is_watched)
            || unseen_modes(self.plain, invariant, control).into_iter().all(is_watched)
    }

    /// The claims here that together are `claim`: itself, or what is left of it and then its watched invariant.
    pub fn parts(&self, claim: &Claim) -> Vec<Claim> {
        let (terms, &Claim::Formula(formula)) = (self.model.terms, claim) else { return vec![claim.clone()] };
        let (Parts { invariant, rest }, always) =
            (Parts::of(terms, formula), |holds| Claim::always(terms, self.invariant(holds)));
        let lifted = |claim: Claim| claim.invariant(terms).map_or(claim, always);
        match rest {
            Term::TRUE => vec![always(invariant)],
            _ if self.is_watched(invariant) => vec![lifted(Claim::Formula(rest)), always(invariant)],
            _ => vec![lifted(claim.clone())],
        }
    }

    /// One of the [`View::parts`], if it is an invariant or `G` of a formula whose only temporal operator is `X`.
    pub fn lookahead(&self, part: &Claim) -> Option<Lookahead> {
        let terms = self.model.terms;
        if let Some(holds) = part.invariant(terms) {
            return Some(Lookahead { holds, reach: 0, may_fail_early: false });
        }
        let &Claim::Formula(formula) = part else { return None };
        let body = *terms.args(formula).first().filter(|_| *terms.op(formula) == Op::Temporal(Temporal::G))?;
        let next = |term| {
            if *terms.op(term) == Op::Temporal(Temporal::X) { terms.shift(terms.args(term)[0], 1) } else { term }
        };
        let holds = terms.rewrite(body, &mut Default::default(), next);
        let (least, reach) = lookahead(terms, body);
        let holds = terms.implies(terms.shift(self.model.between, reach as u32), holds);
        (!terms.is_temporal(holds)).then_some(Lookahead { holds, reach, may_fail_early: least < reach })
    }

    /// Whether the claim asks that some steps exist.
    pub fn is_branching(&self, claim: &Claim) -> bool {
        let terms = self.model.terms;
        matches!(*claim, Claim::Formula(formula) if terms.has_ctl(formula)) && claim.invariant(terms).is_none()
    }

    /// Whether it holds of a system if it holds of one with more steps.
    pub fn is_safety(&self, claim: &Claim) -> bool {
        let terms = self.model.terms;
        claim.invariant(terms).is_some() || matches!(*claim, Claim::Formula(formula) if is_safety(terms, formula))
    }

    /// Whether a deadlock of the model that the abstraction lacks could break the claim.
    pub fn fears_deadlock(&self, claim: &Claim) -> bool {
        let is_indifferent =
            self.is_safety(claim) || (self.options.infinite_runs && matches!(claim, Claim::Formula(_)));
        !is_indifferent && !self.model.is_exact()
    }

    /// The problem of one stage, where `facts` are invariants. `None` if its claim would not carry over to the model.
    pub fn discrete(&self, stage: &Abstracted, recipes: &Recipes, facts: &[Term]) -> Option<Discrete> {
        let (model, claim) = (self.model, stage.formula.map_or(Claim::DeadlockFree, Claim::Formula));
        let (is_invariant, is_safety) = (claim.invariant(model.terms).is_some(), self.is_safety(&claim));
        if (self.is_branching(&claim) && !model.is_exact()) || (stage.is_relaxed && !is_safety) {
            return None;
        }
        let merged = if is_invariant { &stage.merged[..] } else { &[] };
        let mut side_conditions: Vec<Term> =
            merged.iter().map(|&it| Abstraction::unmerged(model, stage.is_relaxed, it)).collect::<Option<_>>()?;
        let mut lemmas: Vec<Term> =
            stage.recipes.iter().map(|(mode, it)| recipes.lemma(*mode, it)).collect::<Option<_>>()?;
        if let Some(polytope) = stage.trap {
            let trap = Trap::new(model, polytope)?;
            lemmas.push(trap.lemma);
            side_conditions.push(trap.leak);
        }
        lemmas.extend((!is_invariant).then(|| model.is_whole()));
        let mut system = Abstraction::new(model, stage.is_relaxed, merged.to_vec()).system(model, lemmas, is_invariant);
        // Elsewhere a fact that is only assumed could make a state look stuck.
        let assume = |&holds: &Term| Constraint { holds, kind: ConstraintKind::Encoding, origin: None };
        system.constraints.extend(facts.iter().filter(|_| is_safety).map(assume));
        match self.fears_deadlock(&claim) {
            true if stage.is_total => side_conditions.push(lacks_a_certain_step(self.plain)),
            true => allow_halting(self.plain, &mut system),
            false => {}
        }
        Some(Discrete { system, claim, side_conditions })
    }

    /// That the steps of `path` are a run that ends as `landing` says, apart from the differential equations.
    pub fn violation(&self, part: &Claim, path: &Path, landing: &Landing) -> Option<Term> {
        let (model, terms) = (self.model, self.model.terms);
        let end = match landing {
            Landing::Anywhere => {
                let Lookahead { holds, reach, .. } = self.lookahead(part)?;
                terms.not(terms.shift(holds, path.steps().checked_sub(reach)? as u32))
            }
            Landing::Exactly { .. } => {
                let states = (0..)
                    .zip(&path.states)
                    .flat_map(|(step, state)| model.system.vars.iter().map(move |var| (var, step, state)));
                let all = states.chain(model.system.rigid.iter().map(|var| (var, 0, &path.rigid)));
                let pin = |(var, step, values): (&sal_ir::VarId, u32, &Assignment)| {
                    Some(terms.eq(terms.var_at(*var, step), terms.value(values.get(var)?)?))
                };
                terms.and(all.map(pin).collect::<Option<Vec<Term>>>()?)
            }
        };
        Some(terms.and([model.run(model.step, path.steps()), end]))
    }

    /// The run of the differential equations that a flight describes, if it is certainly one and violates `claim`.
    pub fn fly(&self, claim: &Claim, flight: &Flight, control: &Control) -> Option<Trace> {
        let (model, part) = (self.model, self.parts(claim).into_iter().nth(flight.part)?);
        let path = self.path_of(flight)?;
        let plan = Plan::new(model, self.violation(&part, &path, &flight.landing)?, &path, flight.keeps_instants)?;
        let mut run = (flight.free.len() == plan.columns.len()).then(|| validate(&plan, &flight.free))??;
        if let Landing::Exactly { recipes, loop_to, ends_in_deadlock } = &flight.landing {
            (run.loop_to, run.ends_in_deadlock) = (*loop_to, *ends_in_deadlock);
            if let Some(to) = *loop_to {
                let last = run.states.pop()?;
                let returns = |var| last.values.get(var) == run.states.get(to).and_then(|it| it.values.get(var));
                model.system.vars.iter().all(returns).then_some(())?;
                run.loop_fired = last.fired;
            }
            self.breaks_abstraction(&part, &path, &run, recipes, control).then_some(())?;
        }
        self.instants.iter().for_each(|instants| instants.restore(&mut run));
        Some(run)
    }

    /// The abstraction has all the steps of the model, so a state that is stuck there is stuck.
    fn breaks_abstraction(
        &self,
        part: &Claim,
        path: &Path,
        run: &Trace,
        recipes: &[(usize, sal_ir::Recipe)],
        control: &Control,
    ) -> bool {
        let (terms, hybrid, is_deadlock) =
            (self.model.terms, &self.options.hybrid, matches!(part, Claim::DeadlockFree));
        let lacks_flows = hybrid.opt || hybrid.min_dwell.is_some();
        if self.is_branching(part)
            || ((run.ends_in_deadlock || is_deadlock) && lacks_flows)
            || (run.ends_in_deadlock && !is_deadlock && self.options.infinite_runs)
        {
            return false;
        }
        let formula = if let &Claim::Formula(formula) = part { Some(formula) } else { None };
        let stage = Abstracted { formula, recipes: recipes.to_vec(), is_total: true, ..Abstracted::default() };
        let Some(Discrete { system, .. }) = self.discrete(&stage, &Recipes::new(self.model, &self.reading.tested), &[])
        else {
            return false;
        };
        let states = path.states[..run.states.len()].iter().cloned().map(sal_ir::State::new).collect();
        let mut run = Trace { states, ends_in_deadlock: run.ends_in_deadlock || is_deadlock, ..run.clone() };
        let decide = |formula| decide_closed(terms, formula, control);
        !matches!(part, Claim::Implements(_))
            && sal_ir::Replayer::new(&system).deciding_with(&decide).counterexample(part, &mut run).is_ok()
    }

    fn path_of(&self, flight: &Flight) -> Option<Path> {
        let (terms, mut path) = (self.model.terms, Path { rigid: Assignment::new(), states: vec![Assignment::new()] });
        for (term, value) in &flight.values {
            let (var, step) = terms.as_var(*term).filter(|&(_, step)| (step as usize) < flight.values.len())?;
            value.has_sort(terms, terms.info(var).sort).then_some(())?;
            path.states.resize(path.states.len().max(step as usize + 1), Assignment::new());
            let values =
                if terms.info(var).kind == VarKind::Rigid { &mut path.rigid } else { &mut path.states[step as usize] };
            values.insert(var, value.clone());
        }
        Some(path)
    }
}
