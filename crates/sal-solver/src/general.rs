//! Z3, which takes any of our terms.

use std::time::Instant;

use rustc_hash::FxHashMap;
use sal_ir::{Control, Op, Term, Terms, Value};
use z3_sys::{Z3_L_FALSE, Z3_L_TRUE, Z3_ast, Z3_solver};

use crate::Answer;
use crate::context::{make, z3};
use crate::model::Model;
use crate::outside::Outside;
use crate::translate::Translator;
use crate::watchdog::watch;

pub(crate) struct GeneralSolver {
    translator: Translator,
    raw: Z3_solver,
    control: Control,
    model: Option<Model>,
    sides_asserted: usize,
    /// For each formula that has been assumed, a literal that implies it. Z3 would make a new one at each check.
    proxies: FxHashMap<Term, Z3_ast>,
    /// The assumptions of the last check.
    assumed: FxHashMap<Z3_ast, Term>,
    /// It answers in Z3's place, until it refuses something.
    outside: Option<Outside>,
}

impl GeneralSolver {
    pub fn new(terms: &Terms, control: &Control, outside: Option<&str>) -> GeneralSolver {
        let translator = Translator::new(terms);
        let raw = translator.context.expect(z3!(translator.context, Z3_mk_simple_solver));
        z3!(translator.context, Z3_solver_inc_ref, raw);
        GeneralSolver {
            translator,
            raw,
            control: control.clone(),
            model: None,
            sides_asserted: 0,
            proxies: FxHashMap::default(),
            assumed: FxHashMap::default(),
            outside: outside.map(Outside::new),
        }
    }

    /// Z3's older simplex is several times faster on linear formulas, and weaker on all others. Call this first.
    pub fn prefer_linear(&mut self) {
        let context = &self.translator.context;
        let (name, parameters) = (context.symbol("arith.solver"), context.expect(z3!(context, Z3_mk_params)));
        z3!(context, Z3_params_inc_ref, parameters);
        z3!(context, Z3_params_set_uint, parameters, name, 2);
        z3!(context, Z3_solver_set_params, self.raw, parameters);
        z3!(context, Z3_params_dec_ref, parameters);
    }

    pub fn reset(&mut self) {
        z3!(self.translator.context, Z3_solver_reset, self.raw);
        self.sides_asserted = 0;
        self.proxies.clear();
        self.outside.iter_mut().for_each(Outside::reset);
    }

    pub fn assert_at(&mut self, formula: Term, step: u32) {
        let formula = self.translator.formula(formula, step);
        self.assert_encoded(formula);
    }

    fn assert_encoded(&mut self, formula: Z3_ast) {
        z3!(self.translator.context, Z3_solver_assert, self.raw, formula);
        self.outside.iter_mut().for_each(|outside| outside.assert(&self.translator.context, formula));
    }

    pub fn check(&mut self, assumptions: &[Term], deadline: Instant) -> Answer {
        self.forget_model();
        let formulas: Vec<Z3_ast> = assumptions.iter().map(|&term| self.proxy(term)).collect();
        self.assumed = formulas.iter().copied().zip(assumptions.iter().copied()).collect();
        while let Some(&condition) = self.translator.side_conditions.get(self.sides_asserted) {
            self.sides_asserted += 1;
            self.assert_encoded(condition);
        }
        let context = &self.translator.context;
        match self.outside.as_mut().map(|outside| outside.check(context, &formulas, &self.control, deadline)) {
            Some(Ok(answer)) => return answer,
            _ => self.outside = None,
        }
        let check = || z3!(context, Z3_solver_check_assumptions, self.raw, formulas.len() as u32, formulas.as_ptr());
        match watch(context.raw, Some(self.raw), &self.control, deadline, check) {
            Z3_L_TRUE => Answer::Sat,
            Z3_L_FALSE => Answer::Unsat,
            _ => Answer::Unknown,
        }
    }

    fn proxy(&mut self, formula: Term) -> Z3_ast {
        if let Some(&known) = self.proxies.get(&formula) {
            return known;
        }
        let terms = &self.translator.terms;
        let atom = if *terms.op(formula) == Op::Not { terms.not(formula) } else { formula };
        let is_literal = terms.as_var(atom).is_some();
        let mut literal = self.translator.formula(formula, 0);
        if !is_literal {
            let (context, meaning) = (&self.translator.context, literal);
            literal = context.constant(context.keep_sort(z3!(context, Z3_mk_bool_sort)));
            let implication = make!(context, Z3_mk_implies, literal, meaning);
            self.assert_encoded(implication);
        }
        self.proxies.insert(formula, literal);
        literal
    }

    pub fn core(&mut self) -> Vec<Term> {
        let literals = match &mut self.outside {
            Some(outside) => outside.core(&self.control),
            None => self.own_core(),
        };
        let found = literals.and_then(|literals| literals.iter().map(|it| self.assumed.get(it).copied()).collect());
        found.unwrap_or_else(|| self.assumed.values().copied().collect())
    }

    fn own_core(&self) -> Option<Vec<Z3_ast>> {
        let context = &self.translator.context;
        let core = z3!(context, Z3_solver_get_unsat_core, self.raw)?;
        z3!(context, Z3_ast_vector_inc_ref, core);
        let literals =
            (0..z3!(context, Z3_ast_vector_size, core)).map(|at| z3!(context, Z3_ast_vector_get, core, at)).collect();
        z3!(context, Z3_ast_vector_dec_ref, core);
        literals
    }

    pub fn value_at(&mut self, term: Term, step: u32) -> Option<Value> {
        if self.model.is_none() {
            let context = &self.translator.context;
            let raw = match &mut self.outside {
                Some(outside) => outside.model(context, &self.control)?,
                None => {
                    z3!(context, Z3_solver_get_model, self.raw).inspect(|&raw| z3!(context, Z3_model_inc_ref, raw))?
                }
            };
            self.model = Some(Model { raw, elements: Vec::new() });
        }
        self.model.as_mut()?.value(&mut self.translator, term, step)
    }

    fn forget_model(&mut self) {
        if let Some(model) = self.model.take() {
            z3!(self.translator.context, Z3_model_dec_ref, model.raw);
        }
    }
}

impl Drop for GeneralSolver {
    fn drop(&mut self) {
        self.forget_model();
        z3!(self.translator.context, Z3_solver_dec_ref, self.raw);
    }
}
