//! Multiplies a composition tree out into the alternative steps of the whole system.

use rustc_hash::FxHashMap;
use sal_ir::{Base, Command, Process, System, Term, Terms, Var, VarId, VarKind};

/// One way for the system to step. A variable that is neither updated nor kept is free, but for the conditions.
#[derive(Clone, Default)]
pub struct Alternative {
    pub name: String,
    pub conditions: Vec<Term>,
    /// At most one for each variable, and none for one that is kept.
    pub updates: Vec<(VarId, Term)>,
    pub choices: Vec<VarId>,
    /// The asynchronous branches that it belongs to, innermost first. Any two are nested or disjoint.
    pub groups: Vec<usize>,
    /// Indexed by variable.
    kept: Vec<bool>,
}

impl Alternative {
    pub fn keeps(&self, var: VarId) -> bool {
        self.kept.get(var.index()) == Some(&true)
    }

    fn keep(&mut self, terms: &Terms, vars: impl IntoIterator<Item = VarId>) {
        for var in vars {
            if self.kept.len() <= var.index() {
                self.kept.resize(var.index() + 1, false);
            }
            self.kept[var.index()] = true;
        }
        for (var, value) in std::mem::take(&mut self.updates) {
            self.update(terms, var, value, false);
        }
    }

    fn update(&mut self, terms: &Terms, var: VarId, value: Term, may_repeat: bool) {
        if self.keeps(var) || (may_repeat && self.updates.iter().any(|&(other, _)| other == var)) {
            self.conditions.push(terms.eq(terms.next(var), value));
        } else {
            self.updates.push((var, value));
        }
    }
}

/// Synchronous parts are multiplied out while that gives at most `limit` alternatives, and the part with the most
/// always is. Each of the others becomes one condition.
pub fn flatten(system: &System, limit: usize) -> Vec<Alternative> {
    Flattener { system, terms: &system.terms, limit, groups: 0, selects: false }.process(&system.process)
}

/// No synchronous parts are multiplied out. Each chooses its command by a new variable, and so keeps its updates, which
/// lets constants run through an unrolling and spares a solver the bits that nothing reads.
pub fn flatten_by_selectors(system: &System) -> Vec<Alternative> {
    Flattener { system, terms: &system.terms, limit: 0, groups: 0, selects: true }.process(&system.process)
}

struct Flattener<'a> {
    system: &'a System,
    terms: &'a Terms,
    limit: usize,
    groups: usize,
    selects: bool,
}

impl Flattener<'_> {
    fn process(&mut self, process: &Process) -> Vec<Alternative> {
        match process {
            Process::Base(base) => base.commands.iter().map(|command| self.command(base, command)).collect(),
            Process::Sync(parts) => {
                let parts = parts.iter().map(|part| self.process(part)).collect();
                self.synchronise(parts)
            }
            Process::Async { branches, frame } => {
                let mut all = Vec::new();
                for branch in branches {
                    let kept = branch.kept(frame);
                    for mut alternative in self.process(&branch.process) {
                        alternative.keep(self.terms, kept.iter().copied());
                        alternative.groups.push(self.groups);
                        all.push(alternative);
                    }
                    self.groups += 1;
                }
                all
            }
        }
    }

    fn command(&self, base: &Base, command: &Command) -> Alternative {
        let name = [&base.name, command.label.as_deref().unwrap_or_default(), &command.instance].join(" ");
        let mut alternative = Alternative {
            name: name.trim().into(),
            conditions: vec![command.guard, command.constraint],
            updates: command.updates.clone(),
            choices: command.choices.clone(),
            ..Alternative::default()
        };
        alternative.keep(self.terms, command.kept(base));
        alternative
    }

    fn synchronise(&self, mut parts: Vec<Vec<Alternative>>) -> Vec<Alternative> {
        let sizes = parts.iter().map(Vec::len);
        let multiply = sizes.clone().fold(1, usize::saturating_mul) <= self.limit;
        let is_interleaved = |part: &[Alternative]| part.first().is_some_and(|first| !first.groups.is_empty());
        let main = (0..parts.len()).max_by_key(|&index| (is_interleaved(&parts[index]), parts[index].len()));
        let main = main.filter(|&main| is_interleaved(&parts[main]) || sizes.filter(|&size| size > 1).count() <= 1);
        let main = main.map_or_else(|| vec![Alternative::default()], |main| parts.remove(main));
        let mut others = vec![Alternative::default()];
        for part in parts {
            let part = match () {
                () if multiply || part.len() <= 1 => part,
                () if self.selects => vec![self.select(part)],
                () => vec![self.collapse(part)],
            };
            others = self.product(others, &part);
        }
        self.product(main, &others)
    }

    /// The groups are those of `left`.
    fn product(&self, left: Vec<Alternative>, right: &[Alternative]) -> Vec<Alternative> {
        let join = |mut one: Alternative, other: &Alternative| {
            if one.name.is_empty() {
                one.name.clone_from(&other.name);
            }
            one.conditions.extend(&other.conditions);
            one.choices.extend(&other.choices);
            one.keep(self.terms, self.system.vars.iter().copied().filter(|&var| other.keeps(var)));
            other.updates.iter().for_each(|&(var, value)| one.update(self.terms, var, value, true));
            one
        };
        left.into_iter().flat_map(|one| right.iter().map(move |other| join(one.clone(), other))).collect()
    }

    fn select(&self, part: Vec<Alternative>) -> Alternative {
        let (terms, mut whole) = (self.terms, Alternative::default());
        let selector = terms.declare(Var::range("command", 0, part.len() - 1, VarKind::Choice));
        let chosen: Vec<Term> = (0..part.len()).map(|at| terms.eq(terms.var(selector), terms.num(at))).collect();
        let updates: Vec<FxHashMap<VarId, Term>> = part.iter().map(|it| it.updates.iter().copied().collect()).collect();
        let mut conditions: Vec<Vec<Term>> = part.iter().map(|it| it.conditions.clone()).collect();
        let mut kept = Vec::new();
        for &var in &self.system.vars {
            let value = |at: usize| updates[at].get(&var).copied().or(part[at].keeps(var).then(|| terms.var(var)));
            let values: Vec<Option<Term>> = (0..part.len()).map(value).collect();
            if let Some(values) = values.iter().copied().collect::<Option<Vec<Term>>>() {
                let choose = |rest, (&chosen, &value)| terms.ite(chosen, value, rest);
                match chosen.iter().zip(&values).skip(1).fold(values[0], choose) {
                    same if same == terms.var(var) => kept.push(var),
                    value => whole.updates.push((var, value)),
                }
            } else {
                let equations = values.into_iter().map(|value| value.map(|it| terms.eq(terms.next(var), it)));
                conditions.iter_mut().zip(equations).for_each(|(own, equation)| own.extend(equation));
            }
        }
        whole.keep(terms, kept);
        whole.conditions = chosen.iter().zip(conditions).map(|(&it, own)| terms.implies(it, terms.and(own))).collect();
        whole.choices = part.into_iter().flat_map(|alternative| alternative.choices).chain([selector]).collect();
        whole
    }

    fn collapse(&self, part: Vec<Alternative>) -> Alternative {
        let (terms, vars) = (self.terms, self.system.vars.iter().copied());
        let mut whole = Alternative::default();
        whole.keep(terms, vars.clone().filter(|&var| part.iter().all(|alternative| alternative.keeps(var))));
        let relation = |alternative: &Alternative| {
            let updates = alternative.updates.iter().map(|&(var, value)| terms.eq(terms.next(var), value));
            let frame = terms.unchanged(vars.clone().filter(|&var| alternative.keeps(var) && !whole.keeps(var)));
            terms.and(alternative.conditions.iter().copied().chain(updates).chain([frame]))
        };
        whole.conditions = vec![terms.or(part.iter().map(relation))];
        whole.choices = part.into_iter().flat_map(|alternative| alternative.choices).collect();
        whole
    }
}
