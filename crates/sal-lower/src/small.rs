//! Small actuals for a parametric context, each within the type of its parameter.

use sal_ir::{Rational, Sort, Term};
use sal_sema::hir::ContextParam;
use sal_sema::{Database, File};

use crate::lowerer::Lowerer;
use crate::value::{Actual, TyKind, Val};

/// How many values each parameter takes.
const SIZES: usize = 4;
/// An only parameter takes as many as the search for a failing size tries.
const SIZES_OF_ONE: usize = 6;
/// How many instances are kept, besides those in which all parameters grow in step.
const MOST: usize = 12;
/// Where a type allows no small value, the search for its least ones ends here.
const LARGEST: i64 = 128;

#[derive(Clone)]
enum Choice {
    Type,
    Bool(bool),
    Number(Rational),
}

/// Each as it would stand between the braces, smallest first.
pub fn small_instances(db: &Database, file: File) -> Vec<String> {
    if db.broken_dependency(db.header(file)).is_some() {
        return Vec::new();
    }
    // Each choice comes with its rank among those for its parameter.
    let mut instances: Vec<Vec<(usize, Choice)>> = vec![Vec::new()];
    for param in db.context_params(file) {
        let mut longer = Vec::new();
        for earlier in &instances {
            for choice in choices(db, file, earlier, param).into_iter().enumerate() {
                longer.push([&earlier[..], &[choice]].concat());
            }
        }
        let largest = |instance: &[(usize, Choice)]| instance.iter().map(|it| it.0).max();
        longer.sort_by_key(|instance| (largest(instance), instance.iter().map(|it| it.0).sum::<usize>()));
        instances.clear();
        for (at, instance) in longer.into_iter().enumerate() {
            let mut sizes = instance.iter().filter(|it| matches!(it.1, Choice::Number(_))).map(|it| it.0);
            if at < MOST || (instances.len() < 2 * MOST && sizes.all(|size| Some(size) == largest(&instance))) {
                instances.push(instance);
            }
        }
    }
    let spell = |(_, choice): &(usize, Choice)| match choice {
        Choice::Type => "BOOLEAN".to_owned(),
        Choice::Bool(value) => value.to_string().to_uppercase(),
        Choice::Number(value) => value.to_string(),
    };
    let instance = |choices: &Vec<(usize, Choice)>| {
        let (types, values): (Vec<_>, Vec<_>) = choices.iter().partition(|it| matches!(it.1, Choice::Type));
        let lists = [types, values].map(|list| list.into_iter().map(spell).collect::<Vec<_>>().join(", "));
        if lists[0].is_empty() { lists[1].clone() } else { lists.join("; ").trim_end().to_owned() }
    };
    instances.iter().map(instance).collect()
}

fn choices(db: &Database, file: File, earlier: &[(usize, Choice)], param: &ContextParam) -> Vec<Choice> {
    let &ContextParam::Value(binder) = param else { return vec![Choice::Type] };
    let mut lowerer = Lowerer::new(db, file, crate::Budget::default());
    let terms = lowerer.terms.clone();
    let actual = |choice: &Choice| match choice {
        Choice::Type => Actual::Type(TyKind::scalar(Sort::BOOL)),
        Choice::Bool(value) => Actual::Value(Val::Term(terms.bool(*value))),
        Choice::Number(value) => Actual::Value(Val::Term(terms.num(value.clone()))),
    };
    let instance = lowerer.instance(file, earlier.iter().map(|(_, choice)| actual(choice)).collect());
    let env = lowerer.env(instance, db.header(file));
    let Ok(ty) = lowerer.binder_type(&env, &[binder]) else { return Vec::new() };
    let candidates: Vec<Choice> = match ty.bare() {
        TyKind::Scalar { sort: Sort::BOOL, .. } => vec![Choice::Bool(false), Choice::Bool(true)],
        TyKind::Scalar { sort, low, high } if sort.is_numeric() => {
            let least = Rational::from(low.clone().unwrap_or_default()).max(Rational::ONE);
            let greatest = Rational::from(high.clone().unwrap_or_default()).min(Rational::ZERO);
            let upward = (0..LARGEST).map(|it| &least + Rational::from(it));
            let downward = (0..LARGEST).map(|it| &greatest - Rational::from(it));
            let fractions = (2..=5).map(|it| Rational::ONE / Rational::from(it));
            upward.chain(downward).chain(fractions).map(Choice::Number).collect()
        }
        _ => Vec::new(),
    };
    let mut fits = |choice: &Choice| match actual(choice) {
        Actual::Value(value) => lowerer.member(&ty, &value).is_ok_and(|holds| holds == Term::TRUE),
        Actual::Type(_) => false,
    };
    let mut chosen: Vec<Choice> = candidates
        .into_iter()
        .filter(&mut fits)
        .take(if db.context_params(file).len() == 1 { SIZES_OF_ONE } else { SIZES })
        .collect();
    // Zero comes last, since it often makes a type empty.
    let zero = Choice::Number(Rational::ZERO);
    let is_positive = |choice: &Choice| matches!(choice, Choice::Number(value) if *value >= Rational::ONE);
    if !chosen.is_empty() && chosen.iter().all(is_positive) && fits(&zero) {
        chosen.push(zero);
    }
    chosen
}
