//! What is known of one flow, as text for people and for plain SAL.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use sal_ir::{Fired, HybridOptions, Op, Rational, Sort, System, Term, Terms, Var, VarId, VarKind};
use serde::{Deserialize, Serialize};

use crate::dynamics::Dynamics;
use crate::mode::{Flows, Mode};
use crate::notation::Notation;
use crate::relations::{Fact, Relations};
use sal_math::number::{decimal, literal};

/// The facts of one flow command. All formulas are in SAL syntax.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlowFacts {
    /// Such as `dx/dt = x - y`.
    pub equations: Vec<String>,
    /// The columns of `matrix`: the flowing variables, then those that are held constant, and last `1`.
    pub variables: Vec<String>,
    /// A row for each flowing variable.
    pub matrix: Vec<Vec<String>>,
    /// As decimals, such as `-1 ± 2i` or `0 (2 times)`.
    pub eigenvalues: Vec<String>,
    /// What must hold throughout the flow.
    pub invariant: Option<String>,
    /// The name that stands for the duration in `relations`, if they mention it.
    pub duration: Option<String>,
    pub relations: Vec<Relation>,
}

/// Something that holds between the two ends of a flow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relation {
    pub title: String,
    /// It may have several lines.
    pub formula: String,
    pub why: String,
}

impl Relation {
    /// The title as the start of a sentence.
    pub fn heading(&self) -> String {
        let (first, rest) = self.title.split_at(self.title.len().min(1));
        first.to_uppercase() + rest
    }
}

/// A flow command as a relation of plain SAL.
#[derive(Clone, Debug, PartialEq)]
pub struct Replacement {
    /// The duration of its relations, if they still have one, is to be quantified.
    pub facts: FlowFacts,
    /// Inputs that flow at the same time in another module, so that nothing may take them for constants.
    pub shared: Vec<String>,
}

/// The names at the place where a [`Replacement`] will stand.
pub struct Scope<'a> {
    /// A relation that needs a variable without a name is left out.
    pub name: &'a dyn Fn(VarId) -> Option<String>,
    /// Whether the model has declared this name.
    pub is_taken: &'a dyn Fn(&str) -> bool,
    /// Whether this element of an enumeration is hidden by no other name.
    pub is_literal: &'a dyn Fn(&str) -> bool,
    /// Stands for the next value of the last flowing variable.
    pub last_value: &'a str,
}

/// The facts of the flow command `fired`, with variables called as `name` says.
pub fn explain(
    system: &System,
    fired: Fired,
    options: &HybridOptions,
    name: &dyn Fn(VarId) -> String,
) -> Result<FlowFacts, String> {
    let terms = &system.terms;
    let mode = Flows::new(system, options).mode(vec![fired])?;
    let duration = terms.declare(Var::new("t", Sort::REAL, VarKind::Bound));
    let facts = Relations::new(terms, &mode, terms.var(duration)).initial(options);
    let names = Namer::new(system, name, &|_| false);
    let notation = Notation { terms, name: &|var, step| names.text(var, step), has_extrema: true };
    Ok(describe(&mode, &facts, duration, &notation))
}

/// The relations of the flow command `fired`, in a form that needs no new state variable.
pub fn replacement(
    system: &System,
    fired: Fired,
    options: &HybridOptions,
    scope: &Scope,
) -> Result<Replacement, String> {
    let (terms, flows) = (&system.terms, Flows::new(system, options));
    let mode = flows.mode(vec![fired])?;
    let bases = system.process.bases();
    let partners = flows.combinations()?.into_iter().filter(|commands| commands.contains(&fired)).flatten();
    let partners = partners.filter_map(|other| bases[other.base].commands[other.command].flow.as_ref());
    let read = [mode.dynamics.held.clone(), terms.free_vars([mode.invariant.certain])].concat();
    let mut shared: Vec<VarId> = partners.flat_map(|flow| &flow.rates).map(|&(var, _)| var).collect();
    shared.retain(|var| read.contains(var) && !mode.dynamics.flowing.contains(var));
    shared.sort_unstable();
    shared.dedup();

    let duration = terms.declare(Var::new("t", Sort::REAL, VarKind::Bound));
    let mut facts = Relations::new(terms, &mode, terms.var(duration)).initial(options);
    if !shared.is_empty() {
        let independent = independent_part(terms, &mode, &shared);
        facts = independent
            .map_or_else(Vec::new, |mode| Relations::new(terms, &mode, terms.var(duration)).initial(options));
    }
    let command = &bases[fired.base].commands[fired.command];
    let duration_or_named = |var: VarId| var == duration || (scope.name)(var).is_some();
    // Other operations are written with names, or bind some, which may mean something else in the model's text.
    let is_plain = |term: Term| match *terms.op(term) {
        Op::Var(var, _) => duration_or_named(var),
        Op::Enum(_) => (scope.is_literal)(&terms.show(term)),
        Op::Bool(_) | Op::Num(_) | Op::Not | Op::And | Op::Or | Op::Ite | Op::Eq | Op::Le | Op::Lt => true,
        Op::Add | Op::Mul | Op::Div => true,
        _ => false,
    };
    let can_be_written = |formula: Term| terms.post_order([formula]).into_iter().all(is_plain);
    let written = terms.conjuncts(command.guard);
    let mut copies = terms.conjuncts(flows.guard(bases[fired.base], command));
    copies.retain(|copy| !written.contains(copy) && can_be_written(flows.expand(*copy)));
    let why = "With `--copyguard`, what the guard asks of the start holds at the end too.";
    facts.push(Fact::new("copied guard", why, flows.expand(terms.and(copies))));
    let mut facts = without_duration(terms, &mode.dynamics, facts, duration, options);
    facts.retain(|fact| can_be_written(fact.formula(terms)));

    let name = |var| (scope.name)(var).unwrap_or_else(|| terms.info(var).name.to_string());
    let is_taken = |name: &str| name == scope.last_value || (scope.is_taken)(name);
    let names = Namer::new(system, &name, &is_taken);
    let last = mode.dynamics.flowing[mode.dynamics.size() - 1];
    let text = |var, step| if (var, step) == (last, 1) { scope.last_value.to_owned() } else { names.text(var, step) };
    let notation = Notation { terms, name: &text, has_extrema: !is_taken("min") && !is_taken("max") };
    Ok(Replacement {
        facts: describe(&mode, &facts, duration, &notation),
        shared: shared.into_iter().map(name).collect(),
    })
}

/// The equations that do not depend on `shared`, without the invariant.
fn independent_part(terms: &Terms, mode: &Mode, shared: &[VarId]) -> Option<Mode> {
    let dynamics = &mode.dynamics;
    let rates = dynamics.rates.iter().map(|rate| dynamics.term(terms, rate, 0));
    let mut equations: Vec<(VarId, Term)> = dynamics.flowing.iter().copied().zip(rates).collect();
    let mut unknown = shared.to_vec();
    while let Some(index) = equations.iter().position(|&(_, rate)| unknown.iter().any(|&var| terms.mentions(rate, var)))
    {
        unknown.push(equations.remove(index).0);
    }
    let dynamics = Dynamics::new(terms, &equations).ok().filter(|dynamics| dynamics.size() > 0)?;
    Some(Mode::unbounded(mode.commands.clone(), dynamics))
}

/// Reads the duration off the period or a clock. Without either it is dropped, unless an option needs it.
fn without_duration(
    terms: &Terms,
    dynamics: &Dynamics,
    mut facts: Vec<Fact>,
    duration: VarId,
    options: &HybridOptions,
) -> Vec<Fact> {
    let clock = facts.iter().find_map(|fact| {
        let form = crate::logic::Atom::of(terms, fact.body)
            .filter(|atom| atom.comparison == crate::logic::Comparison::Equal)?
            .form;
        let rate = form.parts.get(&terms.var(duration)).filter(|_| dynamics.moves(terms, fact.body))?;
        Some(terms.sub(terms.var(duration), terms.scale(&(Rational::ONE / rate), form.to_term(terms))))
    });
    match options.timed.clone().map(|period| terms.num(period)).or(clock) {
        Some(value) => {
            for fact in &mut facts {
                fact.body = terms.substitute(fact.body, |var, _| (var == duration).then_some(value));
            }
        }
        None if options.time_aware || options.nonlinear => {}
        None => facts.retain(|fact| !terms.mentions(fact.body, duration)),
    }
    facts.retain(|fact| fact.body != Term::TRUE);
    facts
}

fn describe(mode: &Mode, facts: &[Fact], duration: VarId, notation: &Notation) -> FlowFacts {
    let (dynamics, terms, name) = (&mode.dynamics, notation.terms, notation.name);
    let equation = |(&var, rate): (&VarId, &Vec<Rational>)| {
        format!("d{}/dt = {}", name(var, 0), notation.value(dynamics.term(terms, rate, 0)))
    };
    let relation =
        |fact: &Fact| Relation { title: fact.title.clone(), formula: notation.fact(fact), why: fact.why.clone() };
    FlowFacts {
        equations: dynamics.flowing.iter().zip(&dynamics.rates).map(equation).collect(),
        variables: dynamics.columns().into_iter().map(|var| name(var, 0)).chain(["1".to_string()]).collect(),
        matrix: dynamics.rates.iter().map(|rate| rate.iter().map(literal).collect()).collect(),
        eigenvalues: eigenvalues(dynamics),
        invariant: (mode.invariant.certain != Term::TRUE).then(|| notation.formula(mode.invariant.certain, " ")),
        duration: facts.iter().any(|fact| terms.mentions(fact.body, duration)).then(|| name(duration, 0)),
        relations: facts.iter().map(relation).collect(),
    }
}

fn eigenvalues(dynamics: &Dynamics) -> Vec<String> {
    let mut values: Vec<(Rational, String, usize)> = Vec::new();
    for part in &dynamics.spectrum.parts {
        for root in &part.factor.roots {
            let (re, im) = (decimal(&root.centre.re), decimal(&root.centre.im));
            let text = if root.is_real() { re } else { format!("{re} ± {im}i") };
            values.push((root.centre.re.clone(), text, part.multiplicity));
        }
    }
    let zeros = dynamics.size() - dynamics.spectrum.rank;
    values.extend((zeros > 0).then(|| (Rational::ZERO, "0".to_string(), zeros)));
    values.sort_by(|a, b| b.0.cmp(&a.0));
    values
        .into_iter()
        .map(|(_, text, count)| if count > 1 { format!("{text} ({count} times)") } else { text })
        .collect()
}

/// Gives abbreviations names that hide nothing.
struct Namer<'a> {
    system: &'a System,
    name: &'a dyn Fn(VarId) -> String,
    is_taken: &'a dyn Fn(&str) -> bool,
    given: RefCell<FxHashMap<String, String>>,
}

impl<'a> Namer<'a> {
    fn new(system: &'a System, name: &'a dyn Fn(VarId) -> String, is_taken: &'a dyn Fn(&str) -> bool) -> Namer<'a> {
        Namer { system, name, is_taken, given: RefCell::default() }
    }

    fn fresh(&self, wish: &str) -> String {
        let mut given = self.given.borrow_mut();
        if let Some(name) = given.get(wish) {
            return name.clone();
        }
        let mut name: String = wish.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        let vars = || self.system.vars.iter().chain(&self.system.rigid).map(|&var| (self.name)(var));
        while (self.is_taken)(&name) || vars().chain(given.values().cloned()).any(|other| other == name) {
            name.push('_');
        }
        given.insert(wish.to_owned(), name.clone());
        name
    }

    fn text(&self, var: VarId, step: u32) -> String {
        let info = self.system.terms.info(var);
        match (info.kind, step) {
            (VarKind::Bound, _) => self.fresh(&info.name),
            (_, 0) => (self.name)(var),
            _ => {
                let mut name = (self.name)(var);
                name.insert(name.find(['[', '.', '(']).unwrap_or(name.len()), '\'');
                name
            }
        }
    }
}
