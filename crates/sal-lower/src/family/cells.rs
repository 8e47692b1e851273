//! Turns the variables that stood for the array elements of one base module back into those elements.

use sal_ir::{Base, Command, Fired, Section, Table, Term, Terms, Var, VarId, VarKind};
use sal_sema::hir::Composition;

use super::Mark;
use crate::lowerer::{Lowerer, Result};
use crate::opening::Owner;
use crate::wire::Draft;

fn stored(terms: &Terms, array: Term, indices: &[Term], value: Term) -> Term {
    let Some((&index, deeper)) = indices.split_first() else { return value };
    terms.store(array, index, stored(terms, terms.select(array, index), deeper, value))
}

impl Lowerer<'_> {
    /// A variable for `element`, while the module that writes it is lowered.
    pub fn cell_for(&mut self, element: Term) -> Result<VarId> {
        let (terms, (array, indices)) = (&self.terms, self.terms.path(element));
        let is_fixed = |&var: &VarId| terms.info(var).kind == VarKind::Rigid;
        if terms.as_var(array).is_none() || !terms.free_vars(indices).iter().all(is_fixed) {
            return Err(self.refuse("a variable that is renamed to a part that constants do not single out"));
        }
        let known = self.opening.cells.iter().find(|it| it.1 == element).map(|it| it.0);
        let cell =
            known.unwrap_or_else(|| terms.declare(Var::new(terms.show(element), terms.sort(element), VarKind::State)));
        self.opening.cells.extend(known.is_none().then_some((cell, element)));
        Ok(cell)
    }

    /// `base` is the one at `number`, and all since `mark` is its own.
    pub fn dissolve_cells(
        &mut self,
        base: &mut Base,
        private: &mut Vec<VarId>,
        (number, mark): (usize, Mark),
        draft: &mut Draft,
    ) -> Result<()> {
        let (terms, cells) = (self.terms.clone(), std::mem::take(&mut self.opening.cells));
        let element_of = |var: VarId| cells.iter().find(|it| it.0 == var).map(|it| it.1);
        let place_of = |var: VarId| {
            let (array, indices) = terms.path(element_of(var)?);
            Some((terms.as_var(array)?.0, indices))
        };
        let compositions: Vec<Composition> = self.opening.enclosing.iter().map(|it| it.1).collect();
        let is_in_step = compositions.contains(&Composition::Sync);
        let is_shared = |var: &VarId| element_of(*var).is_none();
        if (is_in_step && (compositions.contains(&Composition::Async) || base.own_vars().any(|var| is_shared(&var))))
            || (!compositions.is_empty() && private.iter().any(is_shared))
        {
            return Err(self.refuse("components of open number that share a variable in this way"));
        }
        for (cell, (array, indices)) in cells.iter().filter_map(|it| Some((it.0, place_of(it.0)?))) {
            let (is_defined, within) = (!base.controlled.contains(&cell), self.opening.enclosing.iter().map(|it| it.0));
            let is_alone = private.contains(&cell) || is_defined || is_in_step;
            self.opening.owners.push(Owner {
                array,
                indices,
                within: within.collect(),
                is_alone,
                is_framed: !is_defined && !is_in_step,
            });
        }
        if is_in_step {
            let case = |it: &Command| terms.project(&it.choices, 0, it.relation(base, &terms));
            let constraint = terms.or(base.commands.iter().map(case));
            base.commands = vec![Command { constraint, havoc: base.controlled.clone(), ..Command::default() }];
        }
        for command in &mut base.commands {
            for cell in command.havoc.extract_if(.., |var| !is_in_step && !is_shared(var)).collect::<Vec<VarId>>() {
                let choice = self.choice_for(cell, place_of(cell));
                command.choices.push(choice);
                command.updates.push((cell, terms.var(choice)));
            }
            for (cell, value) in command.updates.extract_if(.., |it| !is_shared(&it.0)).collect::<Vec<_>>() {
                let Some((array, indices)) = place_of(cell) else { continue };
                let earlier =
                    command.updates.extract_if(.., |it| it.0 == array).next().map_or(terms.var(array), |it| it.1);
                command.updates.push((array, stored(&terms, earlier, &indices, value)));
            }
        }
        self.definitions_to_constraints(mark, draft, |var, _| !is_shared(&var));
        let restore = |term: Term| terms.substitute(term, |var, step| Some(terms.shift(element_of(var)?, step)));
        base.commands.iter_mut().for_each(|command| command.map_terms(restore));
        let system = &mut draft.system;
        let constraints = system.constraints[mark.constraints..].iter_mut().map(|it| &mut it.holds);
        let hazards = system.hazards[mark.hazards..].iter_mut().map(|it| &mut it.condition);
        let definitions = draft.definitions[mark.definitions..].iter_mut().map(|it| &mut it.1);
        constraints
            .chain(hazards)
            .chain(definitions)
            .chain(&mut system.init[mark.init..])
            .for_each(|it| *it = restore(*it));
        for equation in &mut self.equations[mark.equations..] {
            (equation.when, equation.value) = (restore(equation.when), equation.value.map(restore));
            let Some((array, _)) = place_of(equation.var) else { continue };
            (equation.var, equation.value) = (array, None);
            if let Section::Transition(Fired { command, .. }) = equation.section {
                let command = if is_in_step { 0 } else { command };
                equation.section = Section::Transition(Fired { base: number, command });
                equation.value = base.commands[command].updates.iter().find(|it| it.0 == array).map(|it| it.1);
            }
        }
        private.retain(is_shared);
        let havocs = base.commands.iter_mut().map(|command| &mut command.havoc);
        for vars in havocs.chain([&mut base.controlled, &mut base.defined, &mut base.mentioned]) {
            vars.iter_mut().for_each(|var| *var = place_of(*var).map_or(*var, |place| place.0));
            vars.sort_unstable();
            vars.dedup();
        }
        Ok(())
    }

    /// The value that an `IN` gives to a cell.
    fn choice_for(&mut self, cell: VarId, place: Option<(VarId, Vec<Term>)>) -> VarId {
        let mut choice = Var::new("choice", self.terms.info(cell).sort, VarKind::Choice);
        let whole = place.and_then(|(array, indices)| Some((self.opening.family.table(array)?.clone(), indices.len())));
        let Some((whole, depth)) = whole else { return self.terms.declare(choice) };
        if depth == whole.domains.len() {
            (choice.low, choice.high) = (whole.low, whole.high);
            return self.terms.declare(choice);
        }
        let var = self.terms.declare(choice);
        self.opening.family.arrays.push(Table { var, domains: whole.domains[depth..].to_vec(), ..whole });
        var
    }
}
