//! Evidence as bytes, which any process can read whose system has the same fingerprint.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::{Claim, Evidence, Node, Op, Problem, Sort, SortKind, Term, Terms, Var, VarId};

#[derive(Serialize, Deserialize)]
struct Stored {
    /// All of the arena's, since a rule may add some.
    sorts: Vec<SortKind>,
    /// The variables that are not the system's, under the ids that they had, and with their numbers if they are helpers.
    vars: Vec<(VarId, Var, Option<usize>)>,
    /// Operands, and the terms of `evidence`, are indices into this list.
    entries: Vec<Entry>,
    evidence: Evidence,
}

#[derive(Serialize, Deserialize)]
enum Entry {
    Node(Node),
    /// The invariant of the goal with this fingerprint. A copy would have binders of its own, and be another term.
    Claimed([u8; 32]),
}

fn variable(op: &mut Op) -> Option<&mut VarId> {
    match op {
        Op::Var(var, _) | Op::Forall(var) | Op::Exists(var) | Op::Lambda(var) => Some(var),
        _ => None,
    }
}

fn quantified_invariants(problem: &Problem) -> impl Iterator<Item = (Term, [u8; 32])> {
    let terms = &problem.system.terms;
    let invariants = problem.goals.iter().filter_map(|goal| goal.claim.invariant(terms));
    invariants.filter(|&holds| terms.has_binder(holds)).map(|holds| (holds, Claim::Formula(holds).fingerprint(terms)))
}

impl Evidence {
    pub fn to_bytes(&self, problem: &Problem) -> Vec<u8> {
        let (system, terms) = (&problem.system, &problem.system.terms);
        let claimed: FxHashMap<Term, [u8; 32]> = quantified_invariants(problem).collect();
        let mut known: FxHashSet<VarId> = system.vars.iter().chain(&system.rigid).copied().collect();
        known.extend(system.choices());
        let (helpers, sorts) = (terms.helper_numbers(), terms.sorts());
        let (mut vars, mut entries, mut evidence) = (Vec::new(), Vec::new(), self.clone());
        let mut places: FxHashMap<Term, Term> = FxHashMap::default();
        evidence.map_terms(&mut |root| {
            if let Some(&fingerprint) = claimed.get(&root) {
                entries.push(Entry::Claimed(fingerprint));
                return Term(entries.len() as u32 - 1);
            }
            // A recursive function is the model's own, and would be another with other variables.
            for function in terms.post_order([root]).into_iter().filter_map(|term| terms.as_function(term)) {
                let binders = function.parameters.iter().chain([&function.itself]);
                known.extend(binders.filter_map(|&it| Some(terms.as_var(it)?.0)));
            }
            for term in terms.post_order_until([root], |term| places.contains_key(&term)) {
                let mut node = terms.node(term).clone();
                node.args.iter_mut().for_each(|arg| *arg = places[&*arg]);
                if let Some(&mut var) = variable(&mut node.op)
                    && known.insert(var)
                {
                    vars.push((var, terms.info(var).clone(), helpers.get(&var).copied()));
                }
                places.insert(term, Term(entries.len() as u32));
                entries.push(Entry::Node(node));
            }
            places[&root]
        });
        postcard::to_stdvec(&Stored { sorts, vars, entries, evidence }).expect("evidence is plain data")
    }

    /// `None` unless the bytes are evidence whose terms are well sorted. Whether it shows anything is for the checker.
    pub fn from_bytes(bytes: &[u8], problem: &Problem) -> Option<Evidence> {
        let terms = &problem.system.terms;
        let Stored { sorts, vars, entries, mut evidence } = postcard::from_bytes(bytes).ok()?;
        for (index, kind) in sorts.into_iter().enumerate() {
            let is_known = kind.parts().iter().all(|part| part.index() < index);
            (is_known && terms.declare_sort(kind).index() == index).then_some(())?;
        }
        let renamed: FxHashMap<VarId, VarId> = vars
            .into_iter()
            .map(|(id, var, number)| Some((id, declare(terms, var, number)?)))
            .collect::<Option<_>>()?;
        let claimed: FxHashMap<[u8; 32], Term> =
            quantified_invariants(problem).map(|(term, key)| (key, term)).collect();
        let mut built: Vec<Term> = Vec::new();
        for entry in entries {
            built.push(match entry {
                Entry::Claimed(fingerprint) => *claimed.get(&fingerprint)?,
                Entry::Node(Node { mut op, args, sort }) => {
                    if let Some(var) = variable(&mut op) {
                        *var = renamed.get(var).copied().unwrap_or(*var);
                    }
                    let args: Vec<Term> =
                        args.iter().map(|arg| built.get(arg.index()).copied()).collect::<Option<_>>()?;
                    terms.applies(&op, &args, sort).then(|| terms.build(op, &args, sort))?
                }
            });
        }
        let mut is_whole = true;
        evidence.map_terms(&mut |place| {
            is_whole &= place.index() < built.len();
            built.get(place.index()).copied().unwrap_or(Term::FALSE)
        });
        is_whole.then_some(evidence)
    }
}

fn declare(terms: &Terms, var: Var, helper_number: Option<usize>) -> Option<VarId> {
    if !terms.has_sort(var.sort) || (var.sort != Sort::INT && (var.low.is_some() || var.high.is_some())) {
        return None;
    }
    Some(match helper_number {
        Some(number) => terms.helper(var, number),
        None => terms.declare(var),
    })
}
