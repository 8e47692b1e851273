//! Turns Z3's formulas of Booleans and numbers back into our terms.

use rustc_hash::FxHashMap;
use sal_ir::{Rational, Term};
use z3_sys::{DeclKind, Z3_ast};

use crate::context::{text, z3};
use crate::translate::Translator;

/// `known` gives the meaning of each constant.
pub(crate) fn read(translator: &Translator, root: Z3_ast, mut known: FxHashMap<Z3_ast, Term>) -> Option<Term> {
    let mut pending = vec![root];
    while let Some(&ast) = pending.last() {
        let args = translator.context.operands(ast)?;
        let before = pending.len();
        pending.extend(args.iter().filter(|arg| !known.contains_key(arg)));
        if pending.len() == before {
            if !known.contains_key(&ast) {
                known.insert(ast, operator(translator, ast, &args.iter().map(|arg| known[arg]).collect::<Vec<_>>())?);
            }
            pending.pop();
        }
    }
    known.get(&root).copied()
}

fn operator(translator: &Translator, ast: Z3_ast, args: &[Term]) -> Option<Term> {
    let (context, terms) = (&translator.context, &translator.terms);
    let function = context.function(ast);
    Some(match (z3!(context, Z3_get_decl_kind, function), args) {
        (DeclKind::True, _) => Term::TRUE,
        (DeclKind::False, _) => Term::FALSE,
        (DeclKind::Anum, _) => terms.num(text(z3!(context, Z3_get_numeral_string, ast)).parse::<Rational>().ok()?),
        (DeclKind::Not, &[one]) => terms.not(one),
        (DeclKind::And, _) => terms.and(args.iter().copied()),
        (DeclKind::Or, _) => terms.or(args.iter().copied()),
        (DeclKind::Implies, &[one, other]) => terms.implies(one, other),
        (DeclKind::Ite, &[condition, then, otherwise]) => terms.ite(condition, then, otherwise),
        (DeclKind::Eq | DeclKind::Iff, &[one, other]) => terms.eq(one, other),
        (DeclKind::Le, &[one, other]) => terms.le(one, other),
        (DeclKind::Lt, &[one, other]) => terms.lt(one, other),
        (DeclKind::Ge, &[one, other]) => terms.ge(one, other),
        (DeclKind::Gt, &[one, other]) => terms.gt(one, other),
        (DeclKind::Add, _) => terms.sum(args.iter().copied()),
        (DeclKind::Sub, &[one, other]) => terms.sub(one, other),
        (DeclKind::Uminus, &[one]) => terms.neg(one),
        (DeclKind::Mul, _) => args.iter().copied().reduce(|product, factor| terms.mul(product, factor))?,
        (DeclKind::Mod, &[one, other]) => terms.modulo(one, other),
        (DeclKind::ToReal, &[one]) => one,
        (DeclKind::ToInt, &[one]) => terms.floor(one),
        _ => return None,
    })
}
