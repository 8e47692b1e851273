//! Which guards and assignments each proof needs: the assertions are checked again without each part in turn.

use std::collections::VecDeque;

use sal_lower::{PartKind, Variation};
use serde::Serialize;

use super::asker::{Asker, Grounds, Pending, Result, holds, obstacle};
use crate::{AssertionResult, Expectation, Location, Plan, Status, Trace};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum PartStatus {
    Needed,
    /// Each proved assertion holds without it.
    Unconstrained,
    NotSettled,
}

/// What becomes of one assertion without a part.
#[derive(Clone, Debug, Serialize)]
pub struct Need {
    pub assertion: String,
    pub instance: Option<String>,
    pub detail: Option<String>,
    /// A run of the model without the part.
    pub trace: Option<Trace>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Part {
    #[serde(flatten)]
    pub location: Location,
    pub kind: &'static str,
    pub text: String,
    pub module: String,
    /// The label of its command.
    pub command: Option<String>,
    pub status: PartStatus,
    pub needed_by: Vec<Need>,
    pub not_settled_for: Vec<Need>,
}

#[derive(Clone, Debug, Serialize)]
pub struct CoveredAssertion {
    #[serde(flatten)]
    pub location: Location,
    pub assertion: String,
    pub instance: Option<String>,
    /// On the model as it is written. Only one that holds takes part.
    pub status: Status,
    pub detail: Option<String>,
    /// Indices of parts.
    pub needs: Vec<usize>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Coverage {
    pub assertions: Vec<CoveredAssertion>,
    pub parts: Vec<Part>,
    pub settled: bool,
    #[serde(flatten)]
    pub grounds: Grounds,
}

impl Part {
    /// Such as "guard `lever` of `retract`".
    pub fn title(&self) -> String {
        const LONGEST: usize = 60;
        let cut = self.text.char_indices().nth(LONGEST).map(|(at, _)| format!("{} ..", self.text[..at].trim_end()));
        let owner = self.command.as_ref().unwrap_or(&self.module);
        format!("{} `{}` of `{owner}`", self.kind, cut.as_ref().unwrap_or(&self.text))
    }
}

impl CoveredAssertion {
    pub fn takes_part(&self) -> bool {
        matches!(self.status, Status::Proved | Status::Conditional)
    }
}

impl Coverage {
    pub fn summary(&self) -> String {
        let count = |status| self.parts.iter().filter(|part| part.status == status).count();
        let proofs = match self.assertions.iter().filter(|it| it.takes_part()).count() {
            0 => return "no assertion is proved, so nothing can be said of the model's parts".to_owned(),
            1 => "1 proof needs".to_owned(),
            proofs => format!("{proofs} proofs need"),
        };
        let others =
            [(count(PartStatus::Unconstrained), "unconstrained"), (count(PartStatus::NotSettled), "not settled")];
        let others: String =
            others.iter().filter(|it| it.0 > 0).map(|(count, word)| format!(", {count} {word}")).collect();
        format!("{proofs} {} of {} parts{others}", count(PartStatus::Needed), self.parts.len())
    }

    /// `results` are those without `part`, each with the index of its assertion.
    fn add(&mut self, mut part: Part, results: impl Iterator<Item = (usize, AssertionResult)>) {
        for (index, result) in results {
            self.grounds.add(&result);
            let covered = &mut self.assertions[index];
            let (assertion, instance) = (covered.assertion.clone(), covered.instance.clone());
            let detail = Some(obstacle(&result)).filter(|why| !why.is_empty());
            let need = Need { assertion, instance, detail, trace: result.trace.clone() };
            // An error with a trace is a violation that a type hides.
            if result.status == Status::Refuted || (result.status == Status::Error && result.trace.is_some()) {
                covered.needs.push(self.parts.len());
                part.needed_by.push(need);
            } else if !holds(&result) {
                self.settled = false;
                part.not_settled_for.push(need);
            }
        }
        part.status = match (&part.needed_by[..], &part.not_settled_for[..]) {
            ([], []) => PartStatus::Unconstrained,
            ([], _) => PartStatus::NotSettled,
            _ => PartStatus::Needed,
        };
        self.parts.push(part);
    }
}

/// For each result, where the base modules of its system are written.
fn bases(plan: &Plan) -> Vec<Vec<Location>> {
    let mut bases = vec![Vec::new(); plan.results.len()];
    for job in &plan.jobs {
        let origins = job.problem.system.process.bases().into_iter().filter_map(|base| base.origin);
        let places: Vec<Location> = origins.filter_map(|origin| job.places.location(origin)).collect();
        job.results.iter().flatten().for_each(|(index, _)| bases[*index].extend(places.iter().cloned()));
    }
    bases
}

impl Asker<'_> {
    pub fn coverage(&self) -> Result<Coverage> {
        let (outline, sources, prover) = (self.outline(), self.sources(), self.prover());
        self.check_instances(&outline)?;
        let mut chosen = self.chosen(&outline)?;
        chosen.retain(|it| {
            self.request.assertions.contains(&it.name) || it.layer.settings.expect != Some(Expectation::Refuted)
        });
        let mut coverage = Coverage::default();
        if chosen.is_empty() {
            return Ok(coverage);
        }
        let plan = self.plan(chosen.iter().map(|it| it.name.clone()).collect(), None, Variation::AsWritten);
        let (bases, planned) = (bases(&plan), plan.results.clone());
        for (planned, result) in planned.iter().zip(prover.wait(prover.start(plan))?) {
            coverage.grounds.add(&result);
            let AssertionResult { location, assertion, instance, .. } = planned.clone();
            let (status, detail) = (result.status, Some(obstacle(&result)).filter(|why| !why.is_empty()));
            coverage.assertions.push(CoveredAssertion {
                location,
                assertion,
                instance,
                status,
                detail,
                needs: Vec::new(),
            });
        }
        let proved: Vec<usize> = (0..planned.len()).filter(|&at| coverage.assertions[at].takes_part()).collect();
        coverage.settled = proved.len() == planned.len();

        let mut running: VecDeque<(Part, Vec<Option<usize>>, Pending)> = VecDeque::new();
        let mut finish = |(part, indices, pending): (Part, Vec<Option<usize>>, Pending)| -> Result<()> {
            let results = indices.into_iter().zip(prover.wait(pending)?);
            coverage.add(part, results.filter_map(|(index, result)| Some((index?, result))));
            Ok(())
        };
        for part in self.files(&planned).into_iter().flat_map(|file| sal_lower::parts(self.db, file)) {
            let base = sources.location(part.base.file, part.base.range);
            let users: Vec<usize> = proved.iter().copied().filter(|&at| bases[at].contains(&base)).collect();
            if users.is_empty() {
                continue;
            }
            let names = users.iter().map(|&at| planned[at].assertion.clone()).collect();
            let plan = self.plan(names, None, Variation::Without(part.id));
            let index = |result: &AssertionResult| {
                let is_same =
                    |at: &usize| planned[*at].location == result.location && planned[*at].instance == result.instance;
                users.iter().copied().find(is_same)
            };
            running.push_back((self.described(part), plan.results.iter().map(index).collect(), prover.start(plan)));
            if running.len() > self.request.settings.options().jobs {
                running.pop_front().map(&mut finish).transpose()?;
            }
        }
        running.into_iter().try_for_each(finish)?;
        Ok(coverage)
    }

    /// The file, and then the contexts that it and the instances of `results` use, but for the library.
    fn files(&self, results: &[AssertionResult]) -> Vec<sal_sema::File> {
        let instances = results.iter().filter_map(|it| self.db.instance(self.file, it.instance.as_ref()?).ok());
        let roots = [self.file].into_iter().chain(instances.map(|(declaration, _)| self.db.file_of(declaration)));
        let mut files = vec![self.file];
        for file in roots.flat_map(|root| self.db.files_used_by(root)).filter(|&it| !self.db.is_library(it)) {
            files.extend((!files.contains(&file)).then_some(file));
        }
        files
    }

    fn described(&self, part: sal_lower::Part) -> Part {
        let text = &self.db.text(part.span.file)[part.span.range];
        let word = |(kind, range): (sal_syntax::SyntaxKind, _)| if kind.is_trivia() { " " } else { &text[range] };
        let words: String = sal_syntax::tokenize(text).map(word).collect();
        Part {
            location: self.sources().location(part.span.file, part.span.range),
            kind: match part.kind {
                PartKind::Guard => "guard",
                PartKind::Assignment => "assignment",
                PartKind::Initialization => "initialization",
                PartKind::Definition => "definition",
            },
            text: words.split_whitespace().collect::<Vec<_>>().join(" "),
            module: part.module,
            command: part.label,
            status: PartStatus::NotSettled,
            needed_by: Vec::new(),
            not_settled_for: Vec::new(),
        }
    }
}
