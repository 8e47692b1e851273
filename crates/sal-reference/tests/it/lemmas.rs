//! A term that is written as a lemma is valid SAL, and means what it is said to.

use std::time::Duration;

use sal_ir::{Control, Sort, System, Term, Var, VarKind};
use sal_lower::{Budget, OpenModule, Reach};
use sal_reference::generate::{self, Style};
use sal_reference::{Seeds, load};
use sal_solver::{Answer, Solver};

/// Returns the text, if there is one.
fn read_back(module: &mut OpenModule, system: &System, formula: Term) -> Option<String> {
    let (terms, written) = (&system.terms, system.write_lemma(formula)?);
    let read = module.condition(&written.text, Reach::State);
    let read = read.unwrap_or_else(|error| panic!("{}", error.within(&written.text)));
    let query = [system.state_formula(), terms.ne(read, written.meaning)];
    let answer = Solver::quick(terms, &Control::new(Duration::MAX)).check(&query);
    assert_ne!(answer, Answer::Sat, "`{}` is not {}", written.text, terms.show(written.meaning));
    Some(written.text)
}

#[test]
fn the_conditions_of_generated_models_read_back_as_lemmas() {
    let generate = |seed| generate::model(seed, Style::ALL[seed as usize % Style::ALL.len()]);
    Seeds::or_first(20).run(generate, |_, model| {
        let (db, file) = load(model);
        let module = OpenModule::new(&db, file, model.instance.as_deref(), "system", Budget::default());
        let Ok(mut module) = module else { return false };
        let system = module.lowered(&[]).0.problem.system;
        let terms = &system.terms;
        let all = terms.post_order([system.init_formula(), system.step_formula()]);
        let formulas = all.into_iter().filter(|&it| terms.sort(it) == Sort::BOOL && !terms.has_next(it));
        formulas.take(60).filter_map(|formula| read_back(&mut module, &system, formula)).count() > 0
    });
}

#[test]
fn a_quantifier_keeps_its_place_and_hides_no_name() {
    let text = "q: CONTEXT = BEGIN m: MODULE = BEGIN OUTPUT i: INTEGER, a: ARRAY INTEGER OF INTEGER END; END";
    let mut db = sal_sema::Database::new();
    let file = db.set_text("q.sal".as_ref(), text.into());
    let mut module = OpenModule::new(&db, file, None, "m", Budget::default()).unwrap();
    let system = module.lowered(&[]).0.problem.system;
    let (terms, [i, a]) = (&system.terms, [0, 1].map(|at| system.terms.var(system.vars[at])));
    let [p, q] =
        [0, 0].map(|low| terms.declare(Var { low: Some(low.into()), ..Var::new("i", Sort::INT, VarKind::Bound) }));
    let [at_p, at_q] = [p, q].map(|index| terms.select(a, terms.var(index)));
    let ordered = terms.implies(terms.eq(at_p, i), terms.le(at_p, at_q));
    let formula = terms.and([terms.forall(p, terms.forall(q, ordered)), terms.le(terms.num(0), i)]);
    let text = read_back(&mut module, &system, formula).unwrap();
    assert!(text.contains("(FORALL (j: NATURAL, k: NATURAL): ") && text.contains(" => a[j] <= a[k])"), "{text}");
}
