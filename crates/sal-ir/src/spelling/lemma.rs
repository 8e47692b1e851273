//! Formulas over one state as text that an assertion about the module can hold.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Layout;
use crate::{Op, Sort, SortKind, System, Term, Terms, Var, VarId, VarKind};

/// Nobody would read a longer one.
const LONGEST: usize = 2_000;

/// A formula as valid SAL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Written {
    pub text: String,
    /// What the text says. It is weaker than the formula that was asked for where that reads a field of a constructor:
    /// the text speaks only of the states in which the field exists.
    pub meaning: Term,
}

impl System {
    /// `None` if a formula mentions what SAL has no words for in this file, such as an undefined value.
    pub fn write_lemma(&self, formula: Term) -> Option<Written> {
        let mut writer = Writer::new(self);
        let meaning = writer.guarded(formula);
        let text = writer.formula(meaning).filter(|text| text.len() <= LONGEST)?;
        Some(Written { text, meaning })
    }
}

struct Writer<'a> {
    system: &'a System,
    terms: &'a Terms,
    tags: FxHashSet<VarId>,
    /// For a leaf of a field, that the values around it have the right constructors.
    premises: FxHashMap<VarId, Vec<Term>>,
    /// The variables that are bound around the part being written.
    bound: Vec<(VarId, String)>,
}

impl<'a> Writer<'a> {
    fn new(system: &'a System) -> Writer<'a> {
        let (tags, premises, bound) = Default::default();
        let mut writer = Writer { system, terms: &system.terms, tags, premises, bound };
        for compound in &system.spelling.compounds {
            writer.survey(&compound.layout, &mut compound.leaves.iter().copied(), &[]);
        }
        writer
    }

    fn survey(&mut self, layout: &Layout, leaves: &mut dyn Iterator<Item = VarId>, premises: &[Term]) {
        let terms = self.terms;
        match layout {
            Layout::Tuple(parts) => parts.iter().for_each(|part| self.survey(part, leaves, premises)),
            Layout::Record(parts) | Layout::Table(_, parts) => {
                parts.iter().for_each(|(_, part)| self.survey(part, leaves, premises))
            }
            Layout::Tagged(constructors, _) => {
                let Some(tag) = leaves.next() else { return };
                self.tags.insert(tag);
                self.premises.insert(tag, premises.to_vec());
                for (fields, at) in constructors.iter().zip(0..) {
                    let is = terms.eq(terms.var(tag), terms.element(terms.info(tag).sort, at));
                    fields.iter().for_each(|field| self.survey(field, leaves, &[premises, &[is]].concat()));
                }
            }
            _ => self.premises.extend(leaves.take(layout.leaves()).map(|leaf| (leaf, premises.to_vec()))),
        }
    }

    /// Each clause of `formula` under the premise that the fields in it exist.
    fn guarded(&self, formula: Term) -> Term {
        let terms = self.terms;
        if let Op::Forall(var) = *terms.op(formula) {
            return terms.forall(var, self.guarded(terms.args(formula)[0]));
        }
        let conjuncts = terms.conjuncts(formula);
        if conjuncts.len() > 1 {
            return terms.and(conjuncts.into_iter().map(|conjunct| self.guarded(conjunct)));
        }
        let mut premises = Vec::new();
        for term in terms.post_order([formula]) {
            match *terms.op(term) {
                Op::Var(var, _) => premises.extend(self.premises.get(&var).into_iter().flatten()),
                Op::Field(constructor, _) if !terms.has_binder(formula) => {
                    premises.push(terms.is(constructor, terms.args(term)[0]))
                }
                _ => {}
            }
        }
        terms.or(premises.into_iter().map(|premise| terms.not(premise)).chain(terms.disjuncts(formula)))
    }

    fn formula(&mut self, formula: Term) -> Option<String> {
        let terms = self.terms;
        let (conjuncts, disjuncts) = (terms.conjuncts(formula), terms.disjuncts(formula));
        if conjuncts.len() > 1 {
            return self.list(&conjuncts, " AND ");
        }
        if disjuncts.len() > 1 {
            return self.clause(disjuncts);
        }
        match (terms.op(formula), terms.args(formula)) {
            (Op::Forall(_) | Op::Exists(_), _) => self.quantified(formula),
            (Op::Not, &[inner]) if matches!(terms.op(inner), Op::Forall(_) | Op::Exists(_)) => {
                Some(format!("NOT ({})", self.quantified(inner)?))
            }
            _ => self.atom(formula),
        }
    }

    /// What is denied becomes the premise, so that `pc /= busy OR x <= 3` reads `pc = busy => x <= 3`.
    fn clause(&mut self, disjuncts: Vec<Term>) -> Option<String> {
        let terms = self.terms;
        let is_denial =
            |&it: &Term| *terms.op(it) == Op::Not && !matches!(terms.op(terms.args(it)[0]), Op::Le | Op::Lt);
        let (denials, conclusions): (Vec<Term>, Vec<Term>) = disjuncts.into_iter().partition(is_denial);
        let mut premises: Vec<Term> = denials.into_iter().map(|denial| terms.not(denial)).collect();
        // A field is read only after the test that it exists.
        let depth = |&premise: &Term| {
            let is_field = |&&it: &&Term| matches!(terms.op(it), Op::Field(..));
            let around = terms.free_vars([premise]).into_iter().map(|var| self.premises.get(&var).map_or(0, Vec::len));
            around.max().unwrap_or(0) + terms.post_order([premise]).iter().filter(is_field).count()
        };
        premises.sort_by_cached_key(depth);
        let (premise, conclusion) = (self.list(&premises, " AND ")?, self.list(&conclusions, " OR ")?);
        Some(match (premises.is_empty(), conclusions.is_empty()) {
            (true, _) => conclusion,
            (_, true) => format!("NOT ({premise})"),
            _ => format!("{premise} => {conclusion}"),
        })
    }

    fn list(&mut self, operands: &[Term], separator: &str) -> Option<String> {
        let (terms, mut parts, mut length) = (self.terms, Vec::new(), 0);
        for &operand in operands {
            let is_compound = terms.conjuncts(operand).len() > 1 || terms.disjuncts(operand).len() > 1;
            let text = self.formula(operand)?;
            length += text.len();
            (length <= LONGEST).then_some(())?;
            parts.push(if is_compound || terms.has_binder(operand) { format!("({text})") } else { text });
        }
        Some(parts.join(separator))
    }

    fn quantified(&mut self, formula: Term) -> Option<String> {
        let (terms, outer) = (self.terms, self.bound.len());
        let is_universal = matches!(terms.op(formula), Op::Forall(_));
        let (mut body, mut binders) = (formula, Vec::new());
        while let (&Op::Forall(var), true) | (&Op::Exists(var), false) = (terms.op(body), is_universal) {
            let name = self.fresh_name(var);
            let (domain, rest) = match self.declared_domain(var, terms.args(body)[0], is_universal) {
                Some(declared) => declared,
                None => (self.domain(var, &name)?, terms.args(body)[0]),
            };
            binders.push(format!("{name}: {domain}"));
            self.bound.push((var, name));
            body = rest;
        }
        let body = self.formula(body)?;
        self.bound.truncate(outer);
        Some(format!("{} ({}): {body}", if is_universal { "FORALL" } else { "EXISTS" }, binders.join(", ")))
    }

    /// The name of the type that `var` ranges over, and `body` without the guard that says so.
    fn declared_domain(&self, var: VarId, body: Term, is_universal: bool) -> Option<(String, Term)> {
        let (terms, info) = (self.terms, self.terms.info(var));
        let signed = |formula: Term| if is_universal { terms.not(formula) } else { formula };
        let parts = terms.conjuncts(signed(body));
        self.system.family.as_ref()?.domains.iter().find_map(|domain| {
            let (own, guards) = (terms.info(domain.element), terms.conjuncts(domain.restricts(terms, terms.var(var))));
            let is_alike =
                (own.sort, &own.low, &own.high) == (info.sort, &info.low, &info.high) && domain.last.is_none();
            let rest = parts.iter().copied().filter(|part| !guards.contains(part));
            let name = domain.name.clone().filter(|_| is_alike && guards.iter().all(|guard| parts.contains(guard)))?;
            Some((name, signed(terms.and(rest))))
        })
    }

    /// One that hides no variable, constant or element.
    fn fresh_name(&self, var: VarId) -> String {
        let terms = self.terms;
        let own = head(&terms.info(var).name);
        let stem = if own.starts_with(|first: char| first.is_ascii_alphabetic()) { own } else { "i" };
        let is_element = |name: &str| {
            terms.sorts().iter().any(|sort| match sort {
                SortKind::Enum { elements, .. } => elements.iter().any(|element| element == name),
                SortKind::Datatype { constructors, .. } => constructors.iter().any(|it| it.name == name),
                _ => false,
            })
        };
        let is_free = |name: &String| {
            let mut vars = self.system.vars.iter().chain(&self.system.rigid);
            !vars.any(|&var| terms.info(var).name.split(['(', ')']).any(|part| head(part) == name))
                && self.bound.iter().all(|(_, taken)| taken != name)
                && !is_element(name)
        };
        let plain = [stem, "i", "j", "k"].map(str::to_owned).into_iter();
        plain.chain((2..).map(|number| format!("{stem}{number}"))).find(is_free).expect("names are without end")
    }

    fn domain(&self, var: VarId, name: &str) -> Option<String> {
        let info = self.terms.info(var);
        Some(match (self.terms.sort_kind(info.sort), &info.low, &info.high) {
            (_, Some(low), Some(high)) => format!("[{low}..{high}]"),
            (_, Some(low), None) if low.is_zero() => "NATURAL".to_owned(),
            (_, Some(low), None) => format!("{{{name}: INTEGER | {name} >= {low}}}"),
            (_, None, Some(high)) => format!("{{{name}: INTEGER | {name} <= {high}}}"),
            (SortKind::Array { .. }, ..) => return None,
            _ => {
                let shown = self.terms.show_sort(info.sort);
                format!("{}{}", self.qualifier(info.sort)?, shown.rsplit('!').next()?)
            }
        })
    }

    fn qualifier(&self, sort: Sort) -> Option<&str> {
        let listed = self.system.spelling.qualifiers.iter().find(|(other, _)| *other == sort);
        listed.map_or(Some(""), |(_, prefix)| prefix.as_deref())
    }

    /// What the plain printer would misspell is first replaced by a variable with the right text as its name.
    fn atom(&self, atom: Term) -> Option<String> {
        let (terms, undefined) = (self.terms, self.system.undefined_vars());
        let stand_in = |text: String, sort: Sort| terms.var(terms.helper(Var::new(text, sort, VarKind::Bound), 0));
        let is_tag = |term: Term| terms.as_var(term).is_some_and(|(var, _)| self.tags.contains(&var));
        let mut replaced = FxHashMap::default();
        let mut pending = vec![atom];
        let mut seen = FxHashSet::default();
        while let Some(term) = pending.pop().filter(|_| seen.len() <= LONGEST) {
            let (args, sort) = (terms.args(term), terms.sort(term));
            match *terms.op(term) {
                _ if !seen.insert(term) => {}
                Op::Eq if args.iter().any(|&arg| is_tag(arg)) => {
                    let (tag, element) = if is_tag(args[0]) { (args[0], args[1]) } else { (args[1], args[0]) };
                    let (var, _) = terms.as_var(tag).filter(|_| terms.is_literal(element))?;
                    (!self.system.spelling.unwritable.contains(&var) && !undefined.contains(&var)).then_some(())?;
                    let (_, operand) = terms.info(var).name.split_once('(')?;
                    let text = format!("{}{}?({operand}", self.qualifier(terms.sort(tag))?, terms.show(element));
                    replaced.insert(term, stand_in(text, Sort::BOOL));
                }
                Op::Var(var, 0) if terms.info(var).kind == VarKind::Bound => {
                    self.bound.iter().find(|(bound, _)| *bound == var)?;
                }
                Op::Var(var, 0) if terms.info(var).kind != VarKind::Choice && !is_tag(term) => {
                    (!self.system.spelling.unwritable.contains(&var) && !undefined.contains(&var)).then_some(())?;
                }
                Op::Enum(_) => match self.qualifier(sort)? {
                    "" => {}
                    prefix => _ = replaced.insert(term, stand_in(format!("{prefix}{}", terms.show(term)), sort)),
                },
                Op::Construct(_) if self.qualifier(sort) != Some("") => return None,
                Op::Is(_) | Op::Field(..) if self.qualifier(terms.sort(args[0])) != Some("") => return None,
                // Ours are total, and SAL's are not.
                Op::Div | Op::IntDiv | Op::Mod if terms.as_num(args[1]).is_none_or(|it| it.is_zero()) => return None,
                Op::Var(..) | Op::Floor | Op::Elementary(_) | Op::ConstArray | Op::Temporal(_) => return None,
                Op::Forall(_) | Op::Exists(_) | Op::Lambda(_) | Op::Function => return None,
                _ => pending.extend(args),
            }
        }
        let name = |var| self.bound.iter().rfind(|(bound, _)| *bound == var).map(|(_, name)| name.clone());
        let text = terms.show_with(terms.rewrite(atom, &mut replaced, |term| term), &name);
        (seen.len() <= LONGEST && !text.contains('…')).then_some(text)
    }
}

/// The identifier that a leaf's name starts with.
fn head(name: &str) -> &str {
    name.split(|it: char| !it.is_alphanumeric() && !"_?".contains(it)).next().unwrap_or_default()
}
