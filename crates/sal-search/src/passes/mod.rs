//! Passes make a problem easier for an engine. They are not trusted: what the engine finds is lifted back to the
//! problem as it was, and checked there.

mod cone;
mod constants;
mod functions;
mod lift;
mod narrow;
mod symmetry;
mod updates;

pub use cone::cone;
pub use constants::constants;
pub use functions::functions;
pub use lift::{Lift, lift};
pub use narrow::narrow;
use sal_ir::Problem;
pub use symmetry::Symmetry;

/// `None` if it would change nothing. Goals keep their numbers, and the variables that stay keep their meaning.
pub type Pass = fn(&Problem) -> Option<(Problem, Lift)>;

/// For an engine that takes invariants. Each of them leaves more for the next to find.
pub const USUAL: &[Pass] = &[functions, constants, functions, cone];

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
