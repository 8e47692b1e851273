//! Turns Z3's formulas of Booleans and numbers back into our terms.

use rustc_hash::FxHashMap;
use sal_ir::{Term, Terms};
use z3::ast::{Ast, Dynamic};
use z3::{AstKind, DeclKind};

use crate::formulas::rational;

/// `variables` gives the meaning of each of Z3's numbered variables.
pub(crate) fn read(terms: &Terms, root: Dynamic, variables: &[Term]) -> Option<Term> {
    let mut known: FxHashMap<Dynamic, Term> = FxHashMap::default();
    let mut pending = vec![root.clone()];
    while let Some(ast) = pending.pop() {
        let term = match ast.kind() {
            _ if known.contains_key(&ast) => continue,
            // Only its text tells its number.
            AstKind::Var => {
                *variables.get(ast.to_string().strip_prefix("(:var ")?.strip_suffix(')')?.parse::<usize>().ok()?)?
            }
            AstKind::App | AstKind::Numeral => {
                let children = ast.children();
                let Some(args) = children.iter().map(|it| known.get(it).copied()).collect::<Option<Vec<_>>>() else {
                    pending.extend([ast].into_iter().chain(children));
                    continue;
                };
                operator(terms, &ast, &args)?
            }
            _ => return None,
        };
        known.insert(ast, term);
    }
    known.get(&root).copied()
}

fn operator(terms: &Terms, ast: &Dynamic, args: &[Term]) -> Option<Term> {
    Some(match (ast.decl().kind(), args) {
        (DeclKind::True, _) => Term::TRUE,
        (DeclKind::False, _) => Term::FALSE,
        (DeclKind::Anum, _) => terms.num(rational(ast)?),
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
