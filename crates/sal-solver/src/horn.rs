//! An invariant as the unknown of three Horn clauses: for Spacer, and as SMT-LIB text.

use std::time::Duration;

use sal_ir::{Control, Term, Terms, VarId};
use z3::ast::{self, Ast, Bool, Dynamic};
use z3::{Fixedpoint, FuncDecl, Params, SatResult};

use crate::formulas::{and, truth};
use crate::read::read;
use crate::slices::for_one_slice;
use crate::translate::Translator;

const FIRST_ATTEMPT: Duration = Duration::from_millis(500);

pub struct Horn {
    /// The arguments of the invariant.
    pub vars: Vec<VarId>,
    pub init: Term,
    /// Over steps 0 and 1.
    pub step: Term,
    pub bad: Term,
}

pub enum HornAnswer {
    /// With an invariant that Spacer takes for inductive.
    Safe(Term),
    Unsafe,
    OutOfTime,
    GaveUp,
}

struct Clauses {
    invariant: FuncDecl,
    /// What each argument of the invariant stands for.
    meanings: Vec<Term>,
    /// For the initial states, a step and a violation.
    rules: [Bool; 3],
}

impl Horn {
    /// A violation implies `failure`.
    fn clauses(&self, mut translator: Translator, failure: &Bool) -> Clauses {
        let arguments = |translator: &mut Translator, step| -> (Vec<Dynamic>, Vec<Term>) {
            self.vars.iter().flat_map(|&var| translator.constants(var, step)).unzip()
        };
        let (now, meanings) = arguments(&mut translator, 0);
        let sorts: Vec<z3::Sort> = now.iter().map(Ast::get_sort).collect();
        let invariant = FuncDecl::new("reachable!", &sorts.iter().collect::<Vec<_>>(), &z3::Sort::bool());
        let before = truth(&invariant.apply(&erased(&now)));
        let init = rule(&mut translator, None, self.init, &before);
        let violation = rule(&mut translator, Some(&before), self.bad, failure);
        let after = truth(&invariant.apply(&erased(&arguments(&mut translator, 1).0)));
        let step = rule(&mut translator, Some(&before), self.step, &after);
        Clauses { invariant, meanings, rules: [init, step, violation] }
    }

    /// A script that is `sat` if no bad state is reachable.
    pub fn to_smtlib(&self, terms: &Terms) -> String {
        let solver = z3::Solver::new();
        let Clauses { rules, .. } = self.clauses(Translator::with_names(terms), &Bool::from_bool(false));
        rules.iter().for_each(|rule| solver.assert(rule));
        let script = solver.to_smt2();
        let (_own_title, commands) = script.split_once('\n').unwrap_or_default();
        format!("; sat means that the assertion holds\n(set-logic HORN)\n{commands}")
    }

    /// Spacer cannot resume, so it gets ever longer attempts, of which the last takes `limit`.
    pub fn solve(&self, terms: &Terms, control: &Control, limit: Duration) -> HornAnswer {
        let failure = Bool::new_const("failure!");
        let Clauses { invariant, meanings, rules } = self.clauses(Translator::new(terms), &failure);
        let (spacer, mut parameters) = (Fixedpoint::new(), Params::new());
        parameters.set_symbol("engine", "spacer");
        // These would change the invariant's arguments.
        for key in ["xform.slice", "xform.inline_linear", "xform.inline_eager"] {
            parameters.set_bool(key, false);
        }
        spacer.set_params(&parameters);
        spacer.register_relation(&invariant);
        spacer.register_relation(&failure.decl());
        rules.iter().for_each(|rule| spacer.add_rule(rule, None));
        let longer = |&last: &Duration| (last < limit).then(|| last.saturating_mul(4).min(limit));
        let mut attempts =
            std::iter::successors(Some(FIRST_ATTEMPT.min(limit)), longer).take_while(|_| !control.should_stop());
        match attempts.find_map(|time| for_one_slice(control, time.min(control.remaining()), || spacer.query(&failure)))
        {
            None => HornAnswer::OutOfTime,
            Some(SatResult::Sat) => HornAnswer::Unsafe,
            Some(SatResult::Unsat) => {
                let found = spacer.get_cover_delta(-1, &invariant).and_then(|it| read(terms, it.into(), &meanings));
                found.map_or(HornAnswer::GaveUp, HornAnswer::Safe)
            }
            Some(SatResult::Unknown) => HornAnswer::GaveUp,
        }
    }
}

/// `premise` and `body` imply `head`, for all values of the variables so far.
fn rule(translator: &mut Translator, premise: Option<&Bool>, body: Term, head: &Bool) -> Bool {
    let body = translator.formula(body, 0);
    let body = and(&[&translator.side_conditions[..], &[body]].concat());
    let implication = and(&premise.cloned().into_iter().chain([body]).collect::<Vec<_>>()).implies(head);
    ast::forall_const(&erased(&translator.free), &[], &implication)
}

fn erased(asts: &[Dynamic]) -> Vec<&dyn Ast> {
    asts.iter().map(|ast| ast as &dyn Ast).collect()
}
