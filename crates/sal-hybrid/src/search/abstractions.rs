//! Chooses the abstractions to search, by finding out in which modes two flows in a row are one.

use std::time::Duration;

use sal_flow::abstraction::Abstraction;
use sal_flow::model::Model;
use sal_ir::{Control, Merge};
use sal_solver::{Answer, Solver};

const CHECK_LIMIT: Duration = Duration::from_secs(2);

/// The abstraction of the model, and then one of its relaxation, if that lets more flows be merged.
pub fn abstractions(model: &Model, control: &Control) -> Vec<Abstraction> {
    // Guards that compare the two ends seldom let flows merge, and can make that slow to find out.
    let limit = if model.relaxed == model.step { 4 * CHECK_LIMIT } else { CHECK_LIMIT / 8 };
    let mut all = vec![merging(model, false, &control.child(limit))];
    let whole = |it: &Abstraction| it.merged.iter().filter(|merge| !merge.is_partial).count();
    if model.relaxed != model.step && whole(&all[0]) < model.modes.len() {
        let relaxed = merging(model, true, control);
        all.extend((whole(&relaxed) > whole(&all[0])).then_some(relaxed));
    }
    all
}

fn merging(model: &Model, is_relaxed: bool, control: &Control) -> Abstraction {
    let mut solver = Solver::new(model.terms, control);
    let mut merges = |&merge: &Merge| {
        let unmerged = Abstraction::unmerged(model, is_relaxed, merge).filter(|_| !control.should_stop());
        unmerged.is_some_and(|unmerged| solver.check_within(&[unmerged], CHECK_LIMIT) == Answer::Unsat)
    };
    let merge = |mode: usize| [false, true].map(|is_partial| Merge { mode, is_partial }).into_iter().find(&mut merges);
    Abstraction::new(model, is_relaxed, (0..model.modes.len()).filter_map(merge).collect())
}
