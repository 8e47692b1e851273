//! An invariant as the unknown of three Horn clauses: for Spacer, and as SMT-LIB text.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use sal_ir::{Control, Sort, Term, Terms, VarId};
use z3_sys::{Z3_L_FALSE, Z3_L_TRUE, Z3_ast, Z3_func_decl, Z3_sort};

use crate::context::{make, text, z3};
use crate::read::read;
use crate::translate::Translator;
use crate::watchdog::watch;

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
    translator: Translator,
    invariant: Z3_func_decl,
    /// Each argument of the invariant, and what it stands for.
    arguments: Vec<(Z3_ast, Term)>,
    /// For the initial states and for a step.
    rules: [Z3_ast; 2],
    violation: Z3_ast,
}

impl Horn {
    fn clauses(&self, mut translator: Translator) -> Clauses {
        let arguments: Vec<(Z3_ast, Term)> = self.vars.iter().flat_map(|&var| translator.constants(var, 0)).collect();
        let body = |translator: &mut Translator, formula: Term| {
            let formula = translator.formula(formula, 0);
            translator.context.and(&[&translator.side_conditions[..], &[formula]].concat())
        };
        let (init, bad) = (body(&mut translator, self.init), body(&mut translator, self.bad));
        let next: Vec<Z3_ast> = self.vars.iter().flat_map(|&var| translator.constants(var, 1)).map(|it| it.0).collect();
        let step = body(&mut translator, self.step);

        let (boolean, context) = (translator.sort(Sort::BOOL), &translator.context);
        let now: Vec<Z3_ast> = arguments.iter().map(|it| it.0).collect();
        let sorts: Vec<Z3_sort> = now.iter().map(|&it| context.expect(z3!(context, Z3_get_sort, it))).collect();
        let name = context.symbol("reachable!");
        let invariant =
            context.expect(z3!(context, Z3_mk_func_decl, name, sorts.len() as u32, sorts.as_ptr(), boolean));
        make!(context, Z3_func_decl_to_ast, invariant);
        let (before, after) = (context.apply(invariant, &now), context.apply(invariant, &next));
        let rules = [(init, before), (context.and(&[before, step]), after)];
        let rules = rules.map(|(body, head)| rule(&translator, invariant, body, head));
        Clauses { violation: context.and(&[before, bad]), translator, invariant, arguments, rules }
    }

    /// A script that is `sat` if no bad state is reachable.
    pub fn to_smtlib(&self, terms: &Terms) -> String {
        let Clauses { translator, invariant, rules, violation, .. } = self.clauses(Translator::with_names(terms));
        let context = &translator.context;
        let query = rule(&translator, invariant, violation, context.bool(false));
        let (title, logic) = (c"sat means that the assertion holds".as_ptr(), c"HORN".as_ptr());
        let (status, none) = (c"unknown".as_ptr(), c"".as_ptr());
        text(z3!(context, Z3_benchmark_to_smtlib_string, title, logic, status, none, 2, rules.as_ptr(), query))
    }

    pub fn solve(&self, terms: &Terms, control: &Control, limit: Duration) -> HornAnswer {
        let Clauses { mut translator, invariant, arguments, rules, violation } = self.clauses(Translator::new(terms));
        let (boolean, context) = (translator.sort(Sort::BOOL), &translator.context);
        let spacer = context.expect(z3!(context, Z3_mk_fixedpoint));
        z3!(context, Z3_fixedpoint_inc_ref, spacer);
        let parameters = context.expect(z3!(context, Z3_mk_params));
        z3!(context, Z3_params_inc_ref, parameters);
        let (key, value) = (context.symbol("engine"), context.symbol("spacer"));
        z3!(context, Z3_params_set_symbol, parameters, key, value);
        // These would change the invariant's arguments.
        for key in ["xform.slice", "xform.inline_linear", "xform.inline_eager"].map(|key| context.symbol(key)) {
            z3!(context, Z3_params_set_bool, parameters, key, false);
        }
        z3!(context, Z3_fixedpoint_set_params, spacer, parameters);
        z3!(context, Z3_params_dec_ref, parameters);

        let failure = context.constant(boolean);
        for relation in [invariant, context.function(failure)] {
            z3!(context, Z3_fixedpoint_register_relation, spacer, relation);
        }
        for rule in rules.into_iter().chain([rule(&translator, invariant, violation, failure)]) {
            z3!(context, Z3_fixedpoint_add_rule, spacer, rule, None);
        }
        let deadline = Instant::now() + limit.min(control.remaining());
        let answer =
            match watch(context.raw, None, control, deadline, || z3!(context, Z3_fixedpoint_query, spacer, failure)) {
                _ if Instant::now() >= deadline || control.should_stop() => HornAnswer::OutOfTime,
                Z3_L_TRUE => HornAnswer::Unsafe,
                Z3_L_FALSE => {
                    let (constants, meanings): (Vec<Z3_ast>, FxHashMap<_, _>) =
                        arguments.iter().map(|&it| (it.0, it)).unzip();
                    let found = z3!(context, Z3_fixedpoint_get_cover_delta, spacer, -1, invariant).and_then(|body| {
                        let body = context.keep(Some(body));
                        z3!(context, Z3_substitute_vars, body, constants.len() as u32, constants.as_ptr())
                    });
                    let found = found.and_then(|found| read(&translator, context.keep(Some(found)), meanings));
                    found.map_or(HornAnswer::GaveUp, HornAnswer::Safe)
                }
                _ => HornAnswer::GaveUp,
            };
        z3!(context, Z3_fixedpoint_dec_ref, spacer);
        answer
    }
}

/// `body => head`, for all values of the constants in it but a head that is one.
fn rule(translator: &Translator, invariant: Z3_func_decl, body: Z3_ast, head: Z3_ast) -> Z3_ast {
    let context = &translator.context;
    let implication = make!(context, Z3_mk_implies, body, head);
    let mut constants = context.constants_in(implication, &mut Default::default());
    constants.retain(|&it| it != head && context.function(it) != invariant);
    let bound: Vec<_> = constants.into_iter().map(|it| context.expect(z3!(context, Z3_to_app, it))).collect();
    if bound.is_empty() {
        return implication;
    }
    make!(context, Z3_mk_forall_const, 1, bound.len() as u32, bound.as_ptr(), 0, std::ptr::null(), implication)
}
