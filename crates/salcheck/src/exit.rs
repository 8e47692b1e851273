//! Exit statuses.

use sal_verify::{Report, Severity, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Contradicted = 1,
    BadInput = 2,
    Undecided = 3,
    Internal = 4,
}

impl Exit {
    pub fn of(report: &Report) -> Exit {
        let any_status = |statuses: &[Status]| {
            report.results.iter().any(|result| statuses.contains(&result.status) && !result.is_waived())
        };
        if !report.internal_errors.is_empty() {
            Exit::Internal
        } else if any_status(&[Status::Error]) || report.diagnostics.iter().any(|d| d.severity == Severity::Error) {
            Exit::BadInput
        } else if report.results.iter().any(|result| result.contradicts_expectation())
            || report.diagnostics.iter().any(|diagnostic| diagnostic.denied)
        {
            Exit::Contradicted
        } else if any_status(&[Status::Unknown, Status::Conditional, Status::Queued, Status::Running])
            || report.diagnostics.iter().any(|diagnostic| diagnostic.code == "interrupted")
        {
            Exit::Undecided
        } else {
            Exit::Success
        }
    }
}
