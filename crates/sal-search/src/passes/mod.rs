//! Passes make a problem easier for an engine. They are not trusted: what the engine finds is lifted back to the
//! problem as it was, and checked there.

mod constants;

pub use constants::constants;
use sal_ir::{Evidence, Problem};

/// `None` if it would change nothing. Goals keep their numbers, and the variables that stay keep their meaning.
pub type Pass = fn(&Problem) -> Option<(Problem, Lift)>;

pub struct Lift {
    pub pass: &'static str,
    pub evidence: Box<dyn Fn(Evidence) -> Option<Evidence>>,
}

/// The problem after all `passes`, unless none changed it, and their lifts in order.
pub fn apply(passes: &[Pass], problem: &Problem) -> (Option<Problem>, Vec<Lift>) {
    let (mut reduced, mut lifts) = (None, Vec::new());
    for pass in passes {
        if let Some((next, lift)) = pass(reduced.as_ref().unwrap_or(problem)) {
            reduced = Some(next);
            lifts.push(lift);
        }
    }
    (reduced, lifts)
}
