//! Minimal cut sets. Each fault gets a constant that lets it occur, so one verdict speaks of many sets at once.

use sal_ir::{Constraint, ConstraintKind, Sort, System, Term, Var, VarId, VarKind};

/// The sets of faults that have at most `order` members and contain none of `known`. A fault is its number.
pub struct Candidates<'a> {
    pub order: Option<usize>,
    pub known: &'a [Vec<usize>],
}

/// What a verdict says of some [`Candidates`].
pub enum Breakage<Run> {
    None,
    By(Vec<usize>, Run),
    Undecided(String),
}

pub struct CutSets<Run> {
    /// Smallest first.
    pub sets: Vec<(Vec<usize>, Run)>,
    /// There is no other minimal set with this many faults or fewer.
    pub complete_to: Option<usize>,
    /// Whether there are larger minimal sets than that, if it is known.
    pub has_more: Option<bool>,
    /// Why it is not complete up to the order that was asked for.
    pub obstacle: Option<String>,
}

/// The constants by which a counterexample tells its set.
pub struct Switches(pub Vec<VarId>);

impl Switches {
    /// Keeps each of the Boolean `faults` false unless its switch is on.
    pub fn add(system: &mut System, faults: &[VarId]) -> Switches {
        let terms = system.terms.clone();
        let switch = |&fault: &VarId| {
            let name = format!("({} may occur)", terms.info(fault).name);
            let switch = terms.declare(Var::new(name, Sort::BOOL, VarKind::Rigid));
            let holds = terms.implies(terms.var(fault), terms.var(switch));
            let list = if system.rigid.contains(&fault) { &mut system.axioms } else { &mut system.constraints };
            list.push(Constraint { holds, kind: ConstraintKind::Encoding, origin: None });
            system.rigid.push(switch);
            switch
        };
        Switches(faults.iter().map(switch).collect())
    }

    pub fn restrict(&self, system: &mut System, candidates: &Candidates) {
        let terms = &system.terms;
        let is_on = |fault: usize| terms.var(self.0[fault]);
        let is_new = candidates.known.iter().map(|set| terms.not(terms.and(set.iter().map(|&fault| is_on(fault)))));
        // Entry `n` says that more than `n` of the switches so far are on.
        let mut exceeds = vec![Term::FALSE; candidates.order.map_or(0, |order| order + 1)];
        for fault in 0..self.0.len() {
            for count in (0..exceeds.len()).rev() {
                let others = count.checked_sub(1).map_or(Term::TRUE, |fewer| exceeds[fewer]);
                exceeds[count] = terms.or([exceeds[count], terms.and([others, is_on(fault)])]);
            }
        }
        let holds = terms.and(is_new.chain(exceeds.last().map(|&too_many| terms.not(too_many))));
        system.axioms.push(Constraint { holds, kind: ConstraintKind::Encoding, origin: None });
    }
}

/// Goes up by order, so each set that is found is minimal: every smaller one is known, or proved harmless.
pub fn cut_sets<Run, E>(
    faults: usize,
    order: Option<usize>,
    mut ask: impl FnMut(&Candidates) -> Result<Breakage<Run>, E>,
) -> Result<CutSets<Run>, E> {
    let mut answer = CutSets { sets: Vec::new(), complete_to: None, has_more: None, obstacle: None };
    let mut known: Vec<Vec<usize>> = Vec::new();
    let mut asked_with = None;
    for size in 0..=order.unwrap_or(faults).min(faults) + 1 {
        // With every fault allowed, one proof ends the search.
        if asked_with.replace(known.len()) != Some(known.len()) {
            answer.has_more = match ask(&Candidates { order: None, known: &known })? {
                Breakage::None => Some(false),
                Breakage::By(..) => Some(true),
                Breakage::Undecided(_) => None,
            };
        }
        if answer.has_more == Some(false) || size > order.unwrap_or(faults).min(faults) {
            break;
        }
        while !known.contains(&Vec::new()) {
            match ask(&Candidates { order: Some(size), known: &known })? {
                Breakage::None => break,
                Breakage::By(set, run) => {
                    known.push(set.clone());
                    answer.sets.push((set, run));
                }
                Breakage::Undecided(why) => {
                    (answer.has_more, answer.obstacle) = (None, Some(why));
                    break;
                }
            }
        }
        if answer.obstacle.is_some() {
            break;
        }
        answer.complete_to = Some(size);
        if size == faults || known.contains(&Vec::new()) {
            answer.has_more = Some(false);
            break;
        }
    }
    if answer.has_more == Some(false) {
        answer.complete_to = Some(faults);
    }
    answer.sets.sort_by(|(one, _), (other, _)| (one.len(), one).cmp(&(other.len(), other)));
    Ok(answer)
}
