//! What an engine is asked.

pub use sal_settings::{HybridOptions, Options};
use serde::{Deserialize, Serialize};

use crate::normal_form::Formulas;
use crate::{Op, System, Temporal, Term, Terms};

/// An index into [`Problem::goals`]. A goal keeps it in every problem that is made of its own.
pub type GoalId = usize;

/// One module and the assertions about it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Problem {
    pub system: System,
    /// Engines favour earlier goals.
    pub goals: Vec<Goal>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Goal {
    pub name: String,
    pub claim: Claim,
    pub role: Role,
    /// Goals to try first and then use, from `--lemma` or a proof script. A hint, never a fact.
    pub lemma_hints: Vec<usize>,
    /// The base modules on which it may be provable by themselves, as indices into [`crate::Process::bases`].
    pub component: Vec<usize>,
    /// An induction depth worth trying.
    pub depth_hint: Option<u32>,
    /// Those of the implications that the assertion is written as, for the check that each can hold.
    pub premises: Vec<Premise>,
    /// Its author means it for the initial states alone.
    pub is_about_start: bool,
    /// The partial operations in the assertion itself.
    pub hazards: Vec<crate::Hazard>,
    /// The right side of IMPLEMENTS with its commands and equations, to explain a refutation. No worker gets it.
    #[serde(skip)]
    pub specification: Option<std::sync::Arc<System>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Premise {
    /// The claim that it is never met where it stands, if that can be stated.
    pub never: Option<Term>,
    pub kind: PremiseKind,
    pub origin: Option<crate::Origin>,
    /// The one value of a quantifier that this is about, such as `i = 3`.
    pub index: Option<String>,
    /// An earlier premise of the goal. If that is never met, neither is this.
    pub within: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum PremiseKind {
    State,
    Temporal,
    /// By a setting, in these words.
    Assumed(String),
}

impl Goal {
    pub fn new(name: impl Into<String>, claim: Claim, role: Role) -> Goal {
        let (lemma_hints, premises, hazards) = Default::default();
        Goal {
            name: name.into(),
            claim,
            role,
            lemma_hints,
            component: Vec::new(),
            depth_hint: None,
            premises,
            is_about_start: false,
            hazards,
            specification: None,
        }
    }

    /// The goal `G(holds)`.
    pub fn invariant(terms: &Terms, name: impl Into<String>, holds: Term, role: Role) -> Goal {
        Goal::new(name, Claim::always(terms, holds), role)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// Gets exactly one verdict. The run ends when every target has one.
    Target,
    /// May serve as a lemma once proved. It gets a verdict if one happens to be found.
    Helper,
    /// An invariant to take on trust. A proof that uses it is only conditional.
    Assumed,
    /// In an engine's question, an invariant that has its verdict, and that a proof may cite.
    Known,
    /// It takes no part.
    Idle,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Claim {
    /// An invariant holds in all reachable states; other LTL if it has no bad prefix and holds on all runs, infinite
    /// or ending in a deadlock; CTL, and a formula with no temporal operator, in all initial states.
    Formula(Term),
    DeadlockFree,
    Implements(Box<Specification>),
}

/// The right side of IMPLEMENTS, over the variables and the arena of the implementing system.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Specification {
    /// Holds of the specification's states: its types and definitions.
    pub state: Term,
    pub init: Term,
    /// Its transition relation, with its choices quantified.
    pub step: Term,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClaimKind {
    Invariant,
    /// A formula with no temporal operator.
    Initial,
    Ltl,
    Ctl,
    Deadlock,
    Implements,
}

impl ClaimKind {
    pub const ALL: [ClaimKind; 6] = [
        ClaimKind::Invariant,
        ClaimKind::Initial,
        ClaimKind::Ltl,
        ClaimKind::Ctl,
        ClaimKind::Deadlock,
        ClaimKind::Implements,
    ];

    pub fn name(self) -> &'static str {
        match self {
            ClaimKind::Invariant => "invariants",
            ClaimKind::Initial => "claims about the initial states",
            ClaimKind::Ltl => "LTL",
            ClaimKind::Ctl => "CTL",
            ClaimKind::Deadlock => "deadlock",
            ClaimKind::Implements => "IMPLEMENTS",
        }
    }
}

impl Claim {
    pub fn kind(&self, terms: &Terms) -> ClaimKind {
        match *self {
            _ if self.invariant(terms).is_some() => ClaimKind::Invariant,
            Claim::Formula(formula) if terms.has_ctl(formula) => ClaimKind::Ctl,
            Claim::Formula(formula) if terms.has_ltl(formula) => ClaimKind::Ltl,
            Claim::Formula(_) => ClaimKind::Initial,
            Claim::DeadlockFree => ClaimKind::Deadlock,
            Claim::Implements(_) => ClaimKind::Implements,
        }
    }

    /// The claim `G(holds)`.
    pub fn always(terms: &Terms, holds: Term) -> Claim {
        Claim::Formula(terms.temporal(Temporal::G, &[holds]))
    }

    /// Whether [`Options::infinite_runs`] can change the verdict.
    pub fn depends_on_halting_runs(&self, terms: &Terms) -> bool {
        matches!(*self, Claim::Formula(formula) if terms.is_temporal(formula)) && self.invariant(terms).is_none()
    }

    /// `p`, if the claim says just that `p` holds in all reachable states, as `NOT F(NOT p)` and `G(q) AND G(r)` do.
    pub fn invariant(&self, terms: &Terms) -> Option<Term> {
        let Claim::Formula(formula) = *self else { return None };
        self.written_invariant(terms).or_else(|| {
            let (formulas, negation) = Formulas::negating(terms, formula)?;
            Some(terms.and(formulas.targets(negation)?.into_iter().map(|bad| terms.not(bad))))
        })
    }

    /// `p`, if the claim is `G(p)` or `AG(p)` with no temporal operator in `p`.
    pub fn written_invariant(&self, terms: &Terms) -> Option<Term> {
        let Claim::Formula(formula) = *self else { return None };
        let node = terms.node(formula);
        (matches!(node.op, Op::Temporal(Temporal::G | Temporal::AG)) && !terms.is_temporal(node.args[0]))
            .then(|| node.args[0])
    }
}
