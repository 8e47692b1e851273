//! The lemmas about the components of a module, as helpers of the assertions about it.

use sal_ir::Goal;
use sal_lower::ComponentLemma;

use super::Plan;
use crate::outline::{Assertion, Outline};
use crate::{Diagnostic, Severity};

/// Appends those that one of `users` may use. Returns the component of each, by goal.
pub(super) fn add_helpers(
    goals: &mut Vec<(Goal, Option<usize>)>,
    outline: &Outline,
    users: &[&Assertion],
    lemmas: &[&ComponentLemma],
) -> Vec<(usize, String)> {
    let mut components = Vec::new();
    // A premise comes last, since another lemma often says the same.
    for lemma in lemmas.iter().filter(|it| !it.is_premise).chain(lemmas.iter().filter(|it| it.is_premise)) {
        let Some(assertion) = outline.assertions.iter().find(|it| it.declaration == lemma.declaration) else {
            continue;
        };
        let is_known = lemma.is_premise && goals.iter().any(|(goal, _)| goal.claim == lemma.goal.claim);
        if is_known || !users.iter().any(|user| user.may_use(assertion)) {
            continue;
        }
        let (at, mut goal) = (goals.len(), lemma.goal.clone());
        for (user, (own, _)) in users.iter().zip(goals.iter_mut()) {
            let mut named = user.lemma_hints().chain(&user.layer.settings.assume);
            own.lemma_hints.extend(named.any(|name| *name == assertion.name).then_some(at));
        }
        match lemma.is_premise {
            true => goal.name = format!("the premise of {}", goal.name),
            false => components.push((at, lemma.component.clone())),
        }
        goals.push((goal, None));
    }
    components
}

impl Plan {
    /// Warns of each lemma about another module that `user` names in vain, or would take on trust.
    pub(super) fn check_named_lemmas(&mut self, outline: &Outline, user: &Assertion, lemmas: &[ComponentLemma]) {
        let (settings, shared) = (&user.layer.settings, &outline.file.settings);
        for other in outline.assertions.iter().filter(|other| other.module != user.module) {
            let is_named =
                |own: &[String], shared: &[String]| own.contains(&other.name) && !shared.contains(&other.name);
            let is_assumed = is_named(&settings.assume, &shared.assume);
            let why = match lemmas.iter().any(|lemma| lemma.declaration == other.declaration) {
                true if is_assumed => "it is about a component, so it is used only once it is proved".to_owned(),
                false if is_assumed || is_named(&settings.lemmas, &shared.lemmas) => {
                    format!("it is no invariant of `{}` or of a named component of it", user.module)
                }
                _ => continue,
            };
            let message =
                format!("`{}` cannot {} `{}`: {why}", user.name, if is_assumed { "assume" } else { "use" }, other.name);
            let warning = Diagnostic::new(Severity::Warning, "unusable-lemma", user.location.clone(), message);
            if !self.diagnostics.contains(&warning) {
                self.diagnostics.push(warning);
            }
        }
    }
}
