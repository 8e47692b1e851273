//! Names and expressions in the languages of other checkers.

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{IBig, Op, Sort, SortKind, System, Temporal, Term, Terms, VarId};

use crate::encode::expand_quantifier;

/// Promela cannot name a subexpression, so one that is used many times over can grow past any use.
const MAX_EXPRESSION_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Smv,
    Promela,
}

pub struct Printer<'a> {
    terms: &'a Terms,
    dialect: Dialect,
    taken: FxHashSet<String>,
    vars: FxHashMap<VarId, String>,
    elements: FxHashMap<Sort, Vec<String>>,
    texts: FxHashMap<Term, String>,
    /// SMV's names for long subexpressions.
    pub abbreviations: Vec<(String, String)>,
}

/// A copy of the system with its quantifiers written out.
pub fn without_quantifiers(system: &System) -> Result<System, String> {
    if !crate::is_finite(system) {
        return Err("only a finite model can be exported to this format".into());
    }
    let mut copy = system.clone();
    copy.map_terms(|term| expand(&system.terms, term));
    Ok(copy)
}

/// A quantifier that is too wide stays, for the printer to refuse.
pub fn expand(terms: &Terms, term: Term) -> Term {
    match terms.has_binder(term) {
        true => terms.rewrite(term, &mut FxHashMap::default(), |term| expand_quantifier(terms, term).unwrap_or(term)),
        false => term,
    }
}

/// Both languages compute with 32 bits.
pub fn integer(number: &IBig) -> Result<i32, String> {
    i32::try_from(number).map_err(|_| format!("the number {number} does not fit in 32 bits"))
}

impl<'a> Printer<'a> {
    pub fn new(terms: &'a Terms, dialect: Dialect) -> Printer<'a> {
        let (taken, vars, elements, texts, abbreviations) = Default::default();
        Printer { terms, dialect, taken, vars, elements, texts, abbreviations }
    }

    /// The prefix keeps it clear of keywords.
    fn identifier(&mut self, prefix: &str, name: &str) -> String {
        let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut name = [prefix].into_iter().chain(words).collect::<Vec<_>>().join("_");
        while !self.taken.insert(name.clone()) {
            name.push('_');
        }
        name
    }

    pub fn var(&mut self, var: VarId) -> String {
        if !self.vars.contains_key(&var) {
            let name = self.identifier("v", &self.terms.info(var).name);
            self.vars.insert(var, name);
        }
        self.vars[&var].clone()
    }

    /// Empty unless the sort is an enumeration.
    pub fn elements(&mut self, sort: Sort) -> Vec<String> {
        if let (SortKind::Enum { elements, .. }, None) = (self.terms.sort_kind(sort), self.elements.get(&sort)) {
            let names = elements.iter().map(|element| self.identifier("e", element)).collect();
            self.elements.insert(sort, names);
        }
        self.elements.get(&sort).cloned().unwrap_or_default()
    }

    pub fn enumerations(&self) -> Vec<&Vec<String>> {
        let mut all: Vec<_> = self.elements.values().collect();
        all.sort();
        all
    }

    /// From now on `term` is printed as `text`.
    pub fn alias(&mut self, term: Term, text: String) {
        self.texts.insert(term, text);
    }

    pub fn print(&mut self, root: Term) -> Result<String, String> {
        let terms = self.terms;
        for term in terms.post_order_until([root], |term| self.texts.contains_key(&term)) {
            let mut text = self.operation(term)?;
            if self.dialect == Dialect::Smv && text.len() > 100 && !terms.is_temporal(term) {
                let name = format!("t{}", self.abbreviations.len());
                self.abbreviations.push((name.clone(), std::mem::replace(&mut text, name)));
            } else if text.len() > MAX_EXPRESSION_BYTES {
                return Err("an expression of the model is too large to be written out".into());
            }
            self.texts.insert(term, text);
        }
        Ok(self.texts[&root].clone())
    }

    fn operation(&mut self, term: Term) -> Result<String, String> {
        let (terms, is_smv) = (self.terms, self.dialect == Dialect::Smv);
        let spell = |smv: &'static str, promela: &'static str| if is_smv { smv } else { promela };
        let args: Vec<String> = terms.args(term).iter().map(|arg| self.texts[arg].clone()).collect();
        let infix = |operator: &str| format!("({})", args.join(&format!(" {operator} ")));
        let choose = |condition: &str, then: &str, otherwise: &str| match is_smv {
            true => format!("case {condition} : {then}; TRUE : {otherwise}; esac"),
            false => format!("({condition} -> {then} : {otherwise})"),
        };
        let (equals, rest) = (spell("=", "=="), spell("mod", "%"));
        let unless_zero = |result: String, by_zero: &str| match terms.is_literal(terms.args(term)[1]) {
            true => result,
            false => choose(&format!("{} {equals} 0", args[1]), by_zero, &result),
        };
        Ok(match *terms.op(term) {
            Op::Bool(value) => if value { spell("TRUE", "true") } else { spell("FALSE", "false") }.into(),
            Op::Num(ref value) if value.is_int() => match integer(value.numerator())? {
                negative @ ..0 => format!("({negative})"),
                natural => natural.to_string(),
            },
            Op::Enum(index) => self.elements(terms.sort(term)).swap_remove(index as usize),
            Op::Var(var, 0) => self.var(var),
            Op::Var(var, _) => format!("next({})", self.var(var)),
            Op::Not => format!("(!{})", args[0]),
            Op::And => infix(spell("&", "&&")),
            Op::Or => infix(spell("|", "||")),
            Op::Eq if terms.is_temporal(term) => infix("<->"),
            Op::Eq => infix(equals),
            Op::Ite if terms.is_temporal(term) => {
                format!("(({0} -> {1}) {3} ((!{0}) -> {2}))", args[0], args[1], args[2], spell("&", "&&"))
            }
            Op::Ite => choose(&args[0], &args[1], &args[2]),
            Op::Le => infix("<="),
            Op::Lt => infix("<"),
            Op::Add => infix("+"),
            Op::Mul => infix("*"),
            Op::IntDiv => unless_zero(infix("/"), "0"),
            Op::Mod => {
                let size = match terms.as_num(terms.args(term)[1]) {
                    Some(divisor) => integer(divisor.numerator())?.unsigned_abs().to_string(),
                    None => choose(&format!("{} < 0", args[1]), &format!("(0 - {})", args[1]), &args[1]),
                };
                unless_zero(format!("((({} {rest} {size}) + {size}) {rest} {size})", args[0]), &args[0])
            }
            Op::Temporal(Temporal::U) => infix("U"),
            Op::Temporal(Temporal::G) => format!("({} {})", spell("G", "[]"), args[0]),
            Op::Temporal(Temporal::F) => format!("({} {})", spell("F", "<>"), args[0]),
            Op::Temporal(Temporal::AU) => format!("A [{} U {}]", args[0], args[1]),
            Op::Temporal(Temporal::EU) => format!("E [{} U {}]", args[0], args[1]),
            Op::Temporal(operator) => format!("({operator:?} {})", args[0]),
            _ => {
                let shown: String = terms.show(term).chars().take(80).collect();
                return Err(format!("`{shown}` cannot be written in {}", spell("SMV", "Promela")));
            }
        })
    }
}
