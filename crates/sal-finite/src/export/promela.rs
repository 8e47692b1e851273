//! The input language of Spin.
//!
//! One process takes each step of the system atomically, so Spin stores the same states as we do, and one more from
//! which it picks an initial state.

use rustc_hash::FxHashMap;
use sal_ir::{Claim, Goal, Op, Problem, Sort, System, Term, Terms, Var, VarId, VarKind, rules};

use super::overflow::refuse_overflow;
use super::syntax::{Dialect, Printer, expand, integer, without_quantifiers};
use super::{INSIDE_A_VALUE, first_goal, model_of};
use crate::encode::{Alternative, Lit, Model, flatten};

/// A guard cannot choose, so each combination of the choices that it reads becomes an option of its own.
const MAX_OPTIONS: usize = 1 << 13;

const HEADER: &str = "/* spin -a -o2 model.pml && cc -O2 -o pan pan.c && ./pan -a -m10000000 */\n";

/// A step with no next values left in it.
#[derive(Clone)]
struct Branch {
    name: String,
    guard: Term,
    /// Scratch variables that take any value before the updates.
    picks: Vec<VarId>,
    updates: Vec<(VarId, Term)>,
}

struct Exporter<'a> {
    system: &'a System,
    terms: &'a Terms,
    model: Model<'a>,
    printer: Printer<'a>,
    definitions: FxHashMap<VarId, Term>,
    /// What makes values a state, beyond the bounds of the variables.
    constraints: Vec<Term>,
    /// The scratch variable in which each variable's next value is picked.
    scratch: FxHashMap<VarId, VarId>,
    picks: Vec<VarId>,
    temporaries: usize,
}

/// The system with its first goal, which must be an invariant, LTL or freedom from deadlock.
pub fn export_promela(problem: &Problem, infinite_runs: bool) -> Result<String, String> {
    let (goal, system) = (first_goal(problem)?, without_quantifiers(&problem.system)?);
    refuse_overflow(&system, &goal.claim)?;
    let terms = &system.terms;
    let bounds = system.definitions.iter().map(|&(var, value)| terms.within_bounds(var, value));
    let mut exporter = Exporter {
        system: &system,
        terms,
        model: model_of(&system)?,
        printer: Printer::new(terms, Dialect::Promela),
        definitions: system.expanded_definitions(),
        constraints: system.axioms.iter().chain(&system.constraints).map(|it| it.holds).chain(bounds).collect(),
        scratch: FxHashMap::default(),
        picks: Vec::new(),
        temporaries: 1,
    };
    exporter.export(goal, infinite_runs)
}

impl Exporter<'_> {
    fn stored(&self) -> Vec<VarId> {
        let vars = self.system.rigid.iter().chain(&self.system.vars).copied();
        vars.filter(|var| !self.definitions.contains_key(var)).collect()
    }

    fn inline_definitions(&self, term: Term) -> Term {
        self.terms.substitute(term, |var, step| self.definitions.get(&var).map(|&value| self.terms.shift(value, step)))
    }

    fn pick_for(&mut self, var: VarId) -> VarId {
        let (terms, info) = (self.terms, self.terms.info(var));
        let name = format!("pick {}", info.name);
        *self.scratch.entry(var).or_insert_with(|| terms.declare(Var { name, kind: VarKind::Choice, ..info.clone() }))
    }

    fn export(&mut self, goal: &Goal, infinite_runs: bool) -> Result<String, String> {
        let terms = self.terms;
        let mut steps = Vec::new();
        for alternative in flatten(self.system, MAX_OPTIONS) {
            let branch = self.step(&alternative);
            steps.extend(self.split(branch)?);
        }
        let start = self.start();
        let start = self.split(start)?;
        let stuck = terms.not(terms.or(steps.iter().map(|step| step.guard)));
        let (observed, property) = self.property(goal, infinite_runs.then_some(stuck))?;
        let mut observe = String::from("started = true");
        for (index, &predicate) in observed.iter().enumerate() {
            observe += &format!(";\n    p{index} = {}", self.printer.print(predicate)?);
        }
        let (start, steps) = (self.options(&start)?, self.options(&steps)?);

        let mut declarations = Vec::new();
        for var in self.stored().into_iter().chain(self.picks.clone()) {
            let (info, name) = (terms.info(var), self.printer.var(var));
            let count = self.printer.elements(info.sort).len() as i32;
            let kind =
                match (info.low.as_ref().map_or(Ok(0), integer)?, info.high.as_ref().map_or(Ok(count - 1), integer)?) {
                    _ if info.sort == Sort::BOOL => "bool",
                    (0.., ..=255) => "byte",
                    (-32768.., ..=32767) => "short",
                    _ => "int",
                };
            declarations.push(format!("{kind} {name};"));
        }
        let elements = self.printer.enumerations().into_iter().flat_map(|elements| elements.iter().enumerate());
        let mut lines: Vec<String> = elements.map(|(index, name)| format!("#define {name} {index}")).collect();
        lines.insert(0, HEADER.into());
        lines.extend(declarations);
        lines.push(format!("hidden int fresh[{}];\nbool started;", self.temporaries));
        lines.extend((0..observed.len()).map(|index| format!("bool p{index};")));
        lines.push(format!("\ninline observe() {{\n  d_step {{\n    {observe}\n  }}\n}}\n"));
        lines.push(format!(
            "active proctype model() {{\nend_without_initial_state:\n  atomic {{\n{start}    observe()\n  }};"
        ));
        lines.push(format!(
            "  do\n  :: atomic {{\n{steps}    observe()\n  }}\n  od\n}}\n\n/* {} */\n{property}\n",
            goal.name
        ));
        Ok(lines.join("\n"))
    }

    /// The predicates that the property reads, which each step stores in `p0`, `p1`, ..., and the property.
    /// Spin repeats the last state of a run that stops, as we do. With `stuck`, only its bad prefixes count.
    fn property(&mut self, goal: &Goal, stuck: Option<Term>) -> Result<(Vec<Term>, String), String> {
        let terms = self.terms;
        let formula = match (&goal.claim, goal.claim.invariant(terms)) {
            (Claim::DeadlockFree, _) => return Ok((Vec::new(), "/* A deadlock is an invalid end state. */".into())),
            (_, Some(invariant)) => terms.temporal(sal_ir::Temporal::G, &[invariant]),
            (&Claim::Formula(formula), _) if !terms.has_ctl(formula) => formula,
            _ => return Err("Promela can state only invariants and LTL; export this assertion to SMV".into()),
        };
        let mut formula = expand(terms, formula);
        if let Some(stuck) = stuck.filter(|_| goal.claim.depends_on_halting_runs(terms)) {
            let is_broken = rules::bad_prefix_formula(terms, formula).ok_or(INSIDE_A_VALUE)?;
            let stops = terms.temporal(sal_ir::Temporal::F, &[stuck]);
            formula = terms.and([terms.or([formula, stops]), terms.not(is_broken)]);
        }
        let parts = terms.post_order_until([formula], |term| !terms.is_temporal(term));
        if parts.iter().any(|&part| *terms.op(part) == Op::Temporal(sal_ir::Temporal::X)) {
            return Err("Spin does not take the next-state operator; export this assertion to SMV".into());
        }
        let operands = parts.iter().flat_map(|&part| terms.args(part)).copied().chain([formula]);
        let mut atoms: Vec<Term> = operands.filter(|&operand| !terms.is_temporal(operand)).collect();
        atoms.sort_unstable();
        atoms.dedup();
        let mut printer = Printer::new(terms, Dialect::Promela);
        atoms.iter().enumerate().for_each(|(index, &atom)| printer.alias(atom, format!("p{index}")));
        let text = format!("(!started) W (started && {})", printer.print(formula)?);
        let observed: Vec<Term> = atoms.into_iter().map(|atom| self.inline_definitions(atom)).collect();
        Ok((observed, format!("ltl property {{ {text} }}")))
    }

    fn start(&mut self) -> Branch {
        let (terms, stored) = (self.terms, self.stored());
        let guard = self.inline_definitions(terms.and(self.system.init.iter().chain(&self.constraints).copied()));
        let mut values: FxHashMap<VarId, Term> = FxHashMap::default();
        for conjunct in terms.conjuncts(guard) {
            let (one, other) = match (terms.op(conjunct), terms.args(conjunct)) {
                (Op::Eq, &[one, other]) if terms.is_literal(one) => (other, one),
                (Op::Eq, &[one, other]) => (one, other),
                (Op::Not, &[negated]) => (negated, Term::FALSE),
                _ => (conjunct, Term::TRUE),
            };
            values.extend(terms.as_var(one).filter(|_| terms.is_literal(other)).map(|(var, _)| (var, other)));
        }
        let open: Vec<VarId> = stored.iter().copied().filter(|var| !values.contains_key(var)).collect();
        let picks: Vec<VarId> = open.iter().map(|&var| self.pick_for(var)).collect();
        let fit = terms.and(values.iter().map(|(&var, &value)| terms.within_bounds(var, value)));
        values.extend(open.into_iter().zip(picks.iter().map(|&pick| terms.var(pick))));
        let guard = terms.and([fit, terms.substitute(guard, |var, _| values.get(&var).copied())]);
        Branch {
            name: "initial state".into(),
            guard,
            picks,
            updates: stored.iter().map(|&var| (var, values[&var])).collect(),
        }
    }

    fn step(&mut self, step: &Alternative) -> Branch {
        let terms = self.terms;
        let mut conditions = step.conditions.clone();
        let mut waiting: Vec<(VarId, Term)> = Vec::new();
        for &(var, value) in &step.updates {
            if self.model.may_leave_type(var, value) {
                conditions.push(terms.within_bounds(var, value));
            }
            waiting.push((var, self.inline_definitions(value)));
        }
        let mut picks = step.choices.clone();
        let mut after: FxHashMap<VarId, Term> = FxHashMap::default();
        for var in self.stored().into_iter().filter(|var| waiting.iter().all(|(updated, _)| updated != var)) {
            let is_kept = step.keeps(var) || self.system.rigid.contains(&var);
            picks.extend((!is_kept).then(|| self.pick_for(var)));
            after.insert(var, terms.var(if is_kept { var } else { self.scratch[&var] }));
        }
        let resolve = |term: Term, after: &FxHashMap<VarId, Term>| {
            terms.substitute(term, |var, step| after.get(&var).copied().filter(|_| step == 1))
        };
        while !waiting.is_empty() {
            let ready = waiting.iter().position(|&(_, value)| !terms.has_next(resolve(value, &after)));
            let (var, value) = waiting.remove(ready.unwrap_or(0));
            if ready.is_none() {
                picks.push(self.pick_for(var));
                conditions.push(terms.eq(terms.next(var), value));
            }
            after.insert(var, if ready.is_some() { resolve(value, &after) } else { terms.var(self.scratch[&var]) });
        }
        let mut guard = vec![resolve(self.inline_definitions(terms.and(conditions)), &after)];
        for constraint in self.constraints.iter().map(|&constraint| self.inline_definitions(constraint)) {
            guard.extend(Some(resolve(terms.shift(constraint, 1), &after)).filter(|&new| new != constraint));
        }
        let updates =
            self.stored().into_iter().map(|var| (var, after[&var])).filter(|&(var, new)| new != terms.var(var));
        picks.sort_unstable();
        picks.dedup();
        Branch { name: step.name.clone(), guard: terms.and(guard), picks, updates: updates.collect() }
    }

    fn values(&self, var: VarId) -> Result<Vec<Term>, String> {
        let size = self.terms.domain_size(var).filter(|&size| size <= MAX_OPTIONS as u64).ok_or_else(too_many)?;
        Ok((0..size).filter_map(|index| self.terms.value(&self.terms.domain_value(var, index))).collect())
    }

    /// Puts in each value of each pick that the guard reads.
    fn split(&mut self, branch: Branch) -> Result<Vec<Branch>, String> {
        let terms = self.terms;
        let (mut pending, mut done) = (vec![branch], Vec::new());
        for _ in 0..8 * MAX_OPTIONS {
            let Some(mut branch) = pending.pop() else { return Ok(done) };
            let read = terms.free_vars([branch.guard]);
            match branch.picks.iter().position(|pick| read.contains(pick) || terms.domain_size(*pick) == Some(0)) {
                None if branch.guard == Term::FALSE => {}
                None => done.push(branch),
                Some(place) => {
                    let pick = branch.picks.remove(place);
                    for value in self.values(pick)?.into_iter().rev() {
                        let put = |term| terms.substitute(term, |var, _| (var == pick).then_some(value));
                        let updates = branch.updates.iter().map(|&(var, new)| (var, put(new))).collect();
                        pending.push(Branch { guard: put(branch.guard), updates, ..branch.clone() });
                    }
                }
            }
        }
        Err(too_many())
    }

    fn options(&mut self, branches: &[Branch]) -> Result<String, String> {
        let mut text = String::from(if branches.is_empty() { "    if\n    :: false\n" } else { "    if\n" });
        for branch in branches {
            let (mut before, mut body, mut commit) = (vec![self.printer.print(branch.guard)?], Vec::new(), Vec::new());
            for (index, &(var, value)) in branch.updates.iter().enumerate() {
                let (name, value) = (self.printer.var(var), self.printer.print(value)?);
                let later = branch.updates[index + 1..].iter().map(|&(_, value)| value);
                if self.terms.free_vars(later).contains(&var) {
                    body.push(format!("fresh[{}] = {value}", commit.len()));
                    commit.push(format!("{name} = fresh[{}]", commit.len()));
                } else {
                    body.push(format!("{name} = {value}"));
                }
            }
            self.temporaries = self.temporaries.max(commit.len());
            for &pick in &branch.picks {
                let name = self.printer.var(pick);
                let cases = self
                    .values(pick)?
                    .into_iter()
                    .map(|value| Ok(format!(":: {name} = {} ", self.printer.print(value)?)));
                before.push(format!("if {}fi", cases.collect::<Result<String, String>>()?));
                commit.push(format!("{name} = 0"));
                if !self.picks.contains(&pick) {
                    self.picks.push(pick);
                }
            }
            let option = match branch.picks.is_empty() {
                true => format!("d_step {{ {} }}", [before, body, commit].concat().join("; ")),
                false => format!("{}; d_step {{ {} }}", before.join("; "), [body, commit].concat().join("; ")),
            };
            text += &format!("    /* {} */\n    :: {option}\n", branch.name.replace("*/", "* /"));
        }
        Ok(text + "    fi;\n")
    }
}

fn too_many() -> String {
    "a guard depends on too many inputs or choices to be written in Promela".into()
}

impl Model<'_> {
    fn may_leave_type(&mut self, var: VarId, value: Term) -> bool {
        !matches!(self.formula(self.system.terms.within_bounds(var, value)), Ok(Lit::TRUE))
    }
}
