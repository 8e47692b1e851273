//! Constants and equal variables: groups the variables by their initial values, splits the groups until every step
//! treats the members of each alike, and defines all members by one.

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Evaluator, Evidence, Induction, Op, Problem, Sort, System, Term, Terms, Trace, VarId, VarKind};

use super::lift::Lift;
use super::updates::{determined, has_sort_of, is_discrete, next_state_functions};

/// Each round reads the whole model, and a long pipeline would split one stage at a time.
const MOST_ROUNDS: usize = 24;

/// Variables with what each is taken to equal: a term over constants, or the first variable of its group.
type Equations = Vec<(VarId, Term)>;

/// The commands that change a variable, by number, each with the new value. `None` stands for every step.
type Changes = Vec<(Option<usize>, Term)>;

pub fn constants(problem: &Problem) -> Option<(Problem, Lift)> {
    let (system, terms) = (&problem.system, problem.system.terms.clone());
    let equations = is_discrete(system).then(|| inductive_equations(system)).flatten().filter(|it| !it.is_empty())?;
    let values: FxHashMap<VarId, Term> = equations.iter().copied().collect();
    let mut reduced = system.ignoring(&equations.iter().map(|it| it.0).collect::<Vec<_>>());
    let mut memo = FxHashMap::default();
    reduced.map_terms(|term| {
        terms.substitute_with(term, &mut memo, |var, step| Some(terms.shift(*values.get(&var)?, step)))
    });
    reduced.definitions.splice(0..0, equations.iter().copied());
    reduced.process.bases_mut().into_iter().for_each(|base| base.commands.retain(|it| it.guard != Term::FALSE));

    let fixed = Induction::new(equations.iter().map(|&(var, value)| terms.eq(terms.var(var), value)).collect(), 1);
    let lift = move |evidence, _: &_| match evidence {
        Evidence::Invariant(mut inductions) => {
            for induction in &mut inductions {
                induction.uses = induction.uses.iter().map(|used| used + 1).chain([0]).collect();
            }
            inductions.insert(0, fixed.clone());
            Some(Evidence::Invariant(inductions))
        }
        Evidence::Reachable(set) => Some(Evidence::Reachable(terms.and(fixed.formulas.iter().copied().chain([set])))),
        Evidence::Run(run) => completed(&terms, run, &equations).map(Evidence::Run),
        _ => None,
    };
    Some((Problem { system: reduced, goals: problem.goals.clone() }, Lift::new("constants", lift)))
}

fn completed(terms: &Terms, mut run: Trace, equations: &Equations) -> Option<Trace> {
    for state in &mut run.states {
        let mut values = Evaluator::new(terms, &run.rigid, &[&state.values]);
        let missing = equations.iter().map(|&(var, value)| Some((var, values.value(value).ok()?)));
        let missing: Vec<_> = missing.collect::<Option<_>>()?;
        state.values.extend(missing);
    }
    Some(run)
}

fn inductive_equations(system: &System) -> Option<Equations> {
    let terms = &system.terms;
    let starts = initial_values(system);
    let is_constant = |value: Term| {
        !terms.has_binder(value) && terms.free_vars([value]).iter().all(|&var| terms.info(var).kind == VarKind::Rigid)
    };
    let mut members =
        grouped(terms, starts.iter().map(|&(var, value)| (var, value, is_constant(value).then_some(value))));
    let functions = next_state_functions(terms, &system.process);
    for _ in 0..MOST_ROUNDS {
        let changes = changes(system, &functions, &members.iter().copied().collect());
        let split = grouped(
            terms,
            members.iter().map(|&(var, value)| {
                let own = changes.get(&var);
                (var, (value, own), (own.is_none() && is_constant(value)).then_some(value))
            }),
        );
        if split == members {
            members.retain(|&(var, value)| value != terms.var(var));
            return Some(members);
        }
        members = split;
    }
    None
}

/// Gives each variable its constant, if it has one, or else the first variable of its sort with the same key.
fn grouped<K: std::hash::Hash + Eq>(terms: &Terms, vars: impl Iterator<Item = (VarId, K, Option<Term>)>) -> Equations {
    let mut leaders: FxHashMap<(Sort, K), Term> = FxHashMap::default();
    let value = |(var, key, constant): (VarId, K, Option<Term>)| {
        (var, constant.unwrap_or_else(|| *leaders.entry((terms.info(var).sort, key)).or_insert(terms.var(var))))
    };
    vars.map(value).collect()
}

/// For each variable that the commands determine, a term that it equals initially, which may be itself.
fn initial_values(system: &System) -> Equations {
    let (terms, determined) = (&system.terms, determined(&system.process));
    let (mut values, mut read) = (FxHashMap::default(), FxHashSet::default());
    for conjunct in terms.conjuncts(system.init_formula()) {
        let sides = match (terms.op(conjunct), terms.args(conjunct)) {
            (Op::Eq, &[left, right]) => vec![(right, left), (left, right)],
            (Op::Not, &[var]) => vec![(var, Term::FALSE)],
            _ => vec![(conjunct, Term::TRUE)],
        };
        let assignment = sides.into_iter().find_map(|(side, value)| {
            let var = terms.as_var(side)?.0;
            let value = terms.as_var(value).and_then(|(other, _)| values.get(&other).copied()).unwrap_or(value);
            let is_new = determined.contains(&var) && !values.contains_key(&var) && !read.contains(&side);
            (is_new && has_sort_of(terms, var, value)).then_some((var, value))
        });
        read.extend(assignment.map(|it| it.1));
        values.extend(assignment);
    }
    let vars = system.vars.iter().filter(|var| determined.contains(var));
    vars.map(|&var| (var, values.get(&var).copied().unwrap_or(terms.var(var)))).collect()
}

/// What the steps change, from a state in which each variable has its value of `values`.
fn changes(
    system: &System,
    functions: &FxHashMap<VarId, Term>,
    values: &FxHashMap<VarId, Term>,
) -> FxHashMap<VarId, Changes> {
    let (terms, mut memo) = (&system.terms, FxHashMap::default());
    let mut now =
        |term| terms.substitute_with(term, &mut memo, |var, step| values.get(&var).copied().filter(|_| step == 0));
    let mut changes: FxHashMap<VarId, Changes> = FxHashMap::default();
    for (number, command) in system.commands().enumerate() {
        if now(command.guard) == Term::FALSE {
            continue;
        }
        for &(var, update) in &command.updates {
            let change = (Some(number).filter(|_| functions.get(&var) != Some(&update)), now(update));
            if values.get(&var).is_some_and(|&old| old != change.1) {
                let own = changes.entry(var).or_default();
                own.extend((own.last() != Some(&change)).then_some(change));
            }
        }
    }
    changes
}
