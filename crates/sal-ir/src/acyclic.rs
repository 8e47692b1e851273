//! Paths that repeat no state.

use crate::{System, Term, VarId};

impl System {
    /// That the states at steps 0 to `last` all differ.
    pub fn all_distinct(&self, last: u32) -> Term {
        let (terms, compared) = (&self.terms, self.compared());
        let differ = |one, other| {
            terms.or(compared.iter().map(|&var| terms.ne(terms.var_at(var, one), terms.var_at(var, other))))
        };
        terms.and((1..=last).flat_map(|later| (0..later).map(move |earlier| differ(earlier, later))))
    }

    /// The variables that tell states apart. Inputs are left out if no step or initialisation restricts them, for then
    /// a path can be cut short between two states that differ only there.
    fn compared(&self) -> Vec<VarId> {
        let (terms, definitions) = (&self.terms, self.expanded_definitions());
        let is_input = |var: &VarId| self.inputs.contains(var);
        let follows_input = |var: VarId| {
            is_input(&var) || definitions.get(&var).is_some_and(|&value| terms.free_vars([value]).iter().any(is_input))
        };
        let mut ahead = terms.timed_vars([self.step_formula()]).into_iter().filter(|&(_, step)| step > 0);
        let is_restricted = ahead.any(|(var, _)| follows_input(var))
            || terms.free_vars([self.init_formula()]).into_iter().any(follows_input);
        let counts = |var: &VarId| !definitions.contains_key(var) && (is_restricted || !is_input(var));
        self.vars.iter().copied().filter(counts).collect()
    }
}
