//! Along random runs, a lowered system has the reference's initial states, steps and truths.

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use sal_ir::{Claim, Control, System, Term};
use sal_lower::{Lowered, Refusal, RefusalKind, lower_assertions};
use sal_reference::generate::{self, Model, Style};
use sal_reference::{Case, Reading, Seeds, State, Truth, assertions, load};
use sal_sema::DeclId;
use sal_solver::{Answer, Solver};

use crate::leaves::state_is;

const RUNS: usize = 3;
const STATES_IN_A_RUN: u32 = 4;
/// Of the states that must be able to come next, so many are tried.
const TRIED: usize = 8;

#[test]
fn lowering_agrees_with_the_reference() {
    let generate = |seed| generate::model(seed, Style::ALL[seed as usize % Style::ALL.len()]);
    let test = move || Seeds::or_first(40).run(generate, compare);
    std::thread::Builder::new().stack_size(sal_syntax::STACK_SIZE).spawn(test).unwrap().join().unwrap();
}

fn compare(seed: u64, model: &Model) -> bool {
    let (db, file) = load(model);
    let cases = |readings: &[Reading]| Case::all(&db, file, model.instance.as_deref(), readings);
    let samples: &[Reading] = if model.is_partial { &Reading::SAMPLES } else { &[] };
    let (Ok(open), Ok(sampled)) = (cases(&[Reading::Open]), cases(samples)) else { return false };
    let lowering =
        lower_assertions(&db, file, model.instance.as_deref(), &assertions(&db, file), sal_lower::Budget::default());
    if let Some((_, Refusal { kind, message, span })) = lowering.refused.first() {
        assert_eq!(*kind, RefusalKind::Unsupported, "{message}");
        println!("seed {seed}: {message}: {}", &db.text(span.file)[span.range]);
    }
    let ([lowered], Some(case)) = (&lowering.problems[..], open.first()) else { return false };
    let (system, mut rng) = (&lowered.problem.system, Rng::with_seed(seed));
    let mut solver = Solver::quick(&system.terms, &Control::new(Duration::from_secs(60)));
    (0..RUNS).all(|_| {
        solver.reset();
        let (possible, certain) = (open.iter().collect(), open.iter().chain(&sampled).collect());
        let mut run = Run { lowered, system, solver: &mut solver, case, possible, certain, states: Vec::new() };
        run.compare(&mut rng).is_some()
    })
}

/// The same run on both sides. Each side keeps the values of the constants under which it is a run.
struct Run<'a, 'db> {
    lowered: &'a Lowered,
    system: &'a System,
    solver: &'a mut Solver,
    case: &'a Case<'db>,
    /// These have all the behaviour that the language allows.
    possible: Vec<&'a Case<'db>>,
    /// What is sure in these, it demands.
    certain: Vec<&'a Case<'db>>,
    states: Vec<State>,
}

impl<'db> Run<'_, 'db> {
    /// Gives nothing if the solver gives up.
    fn compare(&mut self, rng: &mut Rng) -> Option<()> {
        let terms = &self.system.terms;
        for step in 0..STATES_IN_A_RUN {
            self.solver.assert_at(self.system.state_formula(), step);
            match step.checked_sub(1) {
                None => self.solver.assert(self.system.init_formula()),
                Some(before) => self.solver.assert_at(self.system.step_formula(), before),
            }
            let possible: Vec<_> = self.possible.iter().map(|case| self.next(case)).collect();
            let next = |&case: &&Case<'db>| match self.possible.iter().position(|&it| std::ptr::eq(it, case)) {
                Some(at) => possible[at].clone(),
                None => self.next(case),
            };
            let certain: Vec<_> = self.certain.iter().map(next).collect();
            let is = |state: &State| state_is(self.system, self.case.names(), state, step);

            let allowed: BTreeSet<&State> = possible.iter().flatten().map(|(state, _)| state).collect();
            if self.can(terms.not(terms.or(allowed.into_iter().map(is))))? {
                let values = self.system.vars.iter().map(|&var| {
                    let value = self.solver.value_at(terms.var(var), step).map(|it| terms.show_value(&it));
                    format!("{} = {}", terms.info(var).name, value.unwrap_or_default())
                });
                let values: Vec<String> = values.collect();
                panic!("only lowering has the state {} after {}", values.join(", "), self.shown());
            }
            let demanded = certain.iter().flatten().filter(|(_, truth)| *truth == Truth::Yes);
            let mut demanded = Vec::from_iter(demanded.map(|(state, _)| state).collect::<BTreeSet<_>>());
            rng.shuffle(&mut demanded);
            for &state in demanded.iter().take(TRIED) {
                assert!(self.can(is(state))?, "only the reference has {} after {}", self.show(state), self.shown());
            }

            let Some(&state) = demanded.first() else { break };
            self.solver.assert(is(state));
            for (cases, found, least) in
                [(&mut self.possible, &possible, Truth::Maybe), (&mut self.certain, &certain, Truth::Yes)]
            {
                let mut found = found.iter();
                cases.retain(|_| found.next().unwrap().iter().any(|(it, truth)| it == state && *truth >= least));
            }
            self.states.push(state.clone());
            self.compare_claims(step)?;
        }
        Some(())
    }

    fn next(&self, case: &Case) -> Vec<(State, Truth)> {
        self.states.last().map_or_else(|| case.initial_states(), |from| case.successors(from))
    }

    fn compare_claims(&mut self, step: u32) -> Option<()> {
        let terms = &self.system.terms;
        for (goal, &assertion) in self.lowered.problem.goals.iter().zip(&self.lowered.assertions) {
            let holds = match (&goal.claim, goal.claim.invariant(terms), step.checked_sub(1)) {
                (_, Some(invariant), _) => terms.shift(invariant, step),
                (Claim::Implements(it), _, None) => terms.and([it.state, it.init]),
                (Claim::Implements(it), _, Some(before)) => {
                    terms.shift(terms.and([it.step, terms.shift(it.state, 1)]), before)
                }
                _ => continue,
            };
            let truths =
                |cases: &[&Case]| cases.iter().map(|case| self.truth(case, assertion)).collect::<Option<Vec<_>>>();
            let (Some(possible), Some(certain)) = (truths(&self.possible), truths(&self.certain)) else { continue };
            for (truth, formula) in [(Truth::Yes, holds), (Truth::No, terms.not(holds))] {
                let is_right = match self.can(formula)? {
                    true => possible.iter().any(|&it| it != !truth),
                    false => !certain.contains(&truth),
                };
                assert!(is_right, "{} is {certain:?} for the reference at the end of {}", goal.name, self.shown());
            }
        }
        Some(())
    }

    fn truth(&self, case: &Case, assertion: DeclId) -> Option<Truth> {
        let (last, earlier) = self.states.split_last()?;
        case.invariant_holds(assertion, last).or_else(|| case.is_specified(assertion, earlier.last(), last))
    }

    fn can(&mut self, formula: Term) -> Option<bool> {
        let answer = self.solver.check_within(&[formula], Duration::from_secs(2));
        (answer != Answer::Unknown).then_some(answer == Answer::Sat)
    }

    fn show(&self, state: &State) -> String {
        let values = self.case.names().iter().zip(state.iter()).map(|(name, value)| format!("{name} = {value}"));
        values.collect::<Vec<_>>().join(", ")
    }

    fn shown(&self) -> String {
        format!("{:?}", self.states.iter().map(|state| self.show(state)).collect::<Vec<_>>())
    }
}
