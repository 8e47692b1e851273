//! Which runs and parameters a verdict covers, and which components it draws on.

use sal_ir::Strength;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    /// Only the runs that are fair to these count.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fairness: Vec<Fair>,
    /// The context's parameters, where a proof covers all their values.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub for_all: Vec<String>,
    /// The lemmas about components that the proof uses. Each was checked again as a part of this module.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub component_lemmas: Vec<UsedLemma>,
    /// Every flow lasts this long, with its inputs held, and only the states between them count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timed: Option<String>,
    /// Of an invariant that is proved under `timed`, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub holds_between_samples: Option<bool>,
    /// The guards of flows were read as their mode invariants.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub copyguard: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fair {
    /// A component such as `node[1]`, or a command such as `node[1].send`.
    pub name: String,
    pub strength: Strength,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UsedLemma {
    pub lemma: String,
    pub component: String,
}

fn listed(names: Vec<&str>) -> Option<String> {
    const MOST_NAMED: usize = 6;
    match names.len() {
        0 => None,
        1..=MOST_NAMED => Some(names.join(", ")),
        count => Some(format!("{} and {} more", names[..MOST_NAMED].join(", "), count - MOST_NAMED)),
    }
}

impl super::AssertionResult {
    /// Whether it lists `other` as a lemma about a component, though that is refuted of the component alone.
    pub(crate) fn leans_on_refuted(&self, other: &Self) -> bool {
        other.status == super::Status::Refuted
            && self.scope.component_lemmas.iter().any(|it| it.lemma == other.assertion)
            && (self.instance.is_none() || other.instance == self.instance)
            && other.location.file == self.location.file
    }

    /// Says that `lemma` holds only as a part of this module.
    pub(crate) fn restate_lemma(&mut self, lemma: &str) {
        self.lemmas.retain(|it| it != lemma);
        self.scope.component_lemmas.retain(|it| it.lemma != lemma);
        self.proved_again.push((lemma.to_owned(), format!("the constraints of {}", self.module)));
    }
}

impl Scope {
    /// With the options that change what the flows of a system mean.
    pub(crate) fn reading(self, system: &sal_ir::System, options: &sal_ir::HybridOptions) -> Scope {
        let timed = options.timed.as_ref().filter(|_| system.has_flows()).map(sal_math::number::literal);
        Scope { timed, copyguard: options.copyguard && system.has_flows(), ..self }
    }

    pub(super) fn flows_in_words(&self) -> Vec<String> {
        let timed = self.timed.iter().map(|it| match self.holds_between_samples {
            Some(true) => format!("at the samples of timed {it} and between them, with inputs held for each period"),
            Some(false) => {
                format!("at the samples of timed {it} but not between them, with inputs held for each period")
            }
            None => format!("looking only at the samples of timed {it}, with inputs held for each period"),
        });
        timed.chain(self.copyguard.then(|| "with guards as mode invariants (copyguard)".to_owned())).collect()
    }

    /// Such as `under weak fairness of a, b and strong fairness of c`.
    pub fn fairness_in_words(&self) -> Option<String> {
        let kinds =
            [(Strength::Weak, "weak"), (Strength::Strong, "strong")].into_iter().filter_map(|(strength, word)| {
                let names = self.fairness.iter().filter(|it| it.strength == strength).map(|it| &it.name[..]);
                Some(format!("{word} fairness of {}", listed(names.collect())?))
            });
        (!self.fairness.is_empty()).then(|| format!("under {}", kinds.collect::<Vec<_>>().join(" and ")))
    }

    /// Such as `bounded (of cell[1], cell[2])`.
    pub(super) fn lemma_in_words(&self, lemma: &str) -> String {
        let components = self.component_lemmas.iter().filter(|it| it.lemma == lemma).map(|it| &it.component[..]);
        listed(components.collect()).map_or_else(|| lemma.to_owned(), |all| format!("{lemma} (of {all})"))
    }
}
