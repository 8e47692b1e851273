//! The module that a session or a replay is about.

use sal_ir::{Assignment, Compound, Term, Terms, VarId};
use sal_lower::{Expression, Layout, OpenModule, Reach, Variable};
use sal_sema::hir::VarClass;
use sal_step::{Moment, Run};

use super::commands::Commands;
use super::remote::{Interrupter, Remote};
use super::values::{Painter, Role, Shown};
use crate::outline::Outline;
use crate::settings::Settings;
use crate::sources::Sources;
use crate::{Command, Diagnostic, Location, SavedRun, SavedStep, Verifier, lowering};

pub(super) struct Subject<'db> {
    pub text: String,
    pub instance: Option<String>,
    pub location: Location,
    pub terms: Terms,
    pub commands: Commands,
    pub remote: Remote,
    module: OpenModule<'db>,
    variables: Vec<Variable>,
}

impl<'db> Subject<'db> {
    /// Of a sweep, the first instance is taken.
    pub fn new(
        (sources, outline): (&Sources<'db>, &Outline),
        (text, settings, is_about_a_claim): (&str, &Settings, bool),
        verifier: &Verifier,
        interrupter: &Interrupter,
    ) -> Result<Subject<'db>, Box<Diagnostic>> {
        let (instance, location) = (outline.instances(settings)[0], outline.module_location(text));
        // All of them, so that constants are named as they were for the counterexample.
        let assertions = outline.assertions.iter().filter(|it| is_about_a_claim && it.module == text);
        let assertions: Vec<_> = assertions.map(|assertion| assertion.declaration).collect();
        let opened = lowering::open_module(sources, instance, text, settings, &assertions);
        let (mut module, lowered) = opened.map_err(|refusal| refusal.into_error(location.clone()))?;
        Ok(Subject {
            text: text.to_owned(),
            instance: instance.map(str::to_owned),
            location,
            terms: lowered.system.terms.clone(),
            commands: Commands::new(&lowered.system, &lowered.places),
            variables: module.variables(),
            remote: Remote::new(lowered.system, settings.options(), verifier, interrupter),
            module,
        })
    }

    pub fn expression(&mut self, text: &str, reach: Reach) -> Result<Expression, String> {
        self.module.expression(text, reach).map_err(|error| error.within(text))
    }

    /// It is false where it has no value.
    pub fn condition(&mut self, text: &str, reach: Reach) -> Result<Term, String> {
        let holds = self.module.condition(text, reach).map_err(|error| error.within(text))?;
        let faults = self.expression(text, reach)?.hazards.into_iter().map(|hazard| hazard.condition);
        let condition = self.module.total(self.terms.and([self.terms.not(self.terms.or(faults)), holds]));
        let system = &self.remote.system;
        let is_foreign = |var: &_| self.terms.info(*var).kind == sal_ir::VarKind::Rigid && !system.rigid.contains(var);
        match self.terms.free_vars([condition]).into_iter().find(is_foreign) {
            Some(var) => {
                Err(format!("the module does not use `{}`, so a run gives it no value", self.terms.info(var).name))
            }
            None => Ok(condition),
        }
    }

    /// That a step changes the value of an expression.
    pub fn change_of(&mut self, text: &str) -> Result<Term, String> {
        let (leaves, terms) = (self.expression(text, Reach::State)?.value.leaves(), &self.terms);
        Ok(self.module.total(terms.or(leaves.into_iter().map(|leaf| terms.ne(leaf, terms.shift(leaf, 1))))))
    }

    /// The value of an expression at `step`, and its type. Next values are those of the step after.
    pub fn evaluate(&mut self, text: &str, run: &Run, step: usize) -> Result<(Shown, String), String> {
        let Expression { value, ty, hazards } = self.expression(text, Reach::Step)?;
        let moments = step..run.moments.len().min(step + 2);
        if moments.len() < 2 && value.leaves().iter().any(|&leaf| self.terms.has_next(leaf)) {
            return Err("there is no next state yet".into());
        }
        let faults: Vec<Term> = hazards.iter().map(|hazard| self.module.total(hazard.condition)).collect();
        let faults = self.remote.evaluate(run, moments, &faults);
        if let Some((hazard, _)) = hazards.iter().zip(faults).find(|(_, it)| *it == Some(sal_ir::Value::Bool(true))) {
            return Err(format!(
                "it has no value here: {}",
                match hazard.kind {
                    sal_ir::HazardKind::IndexOutOfRange => "an index is out of range",
                    sal_ir::HazardKind::DivisionByZero => "it divides by zero",
                    sal_ir::HazardKind::WrongConstructor => "an accessor meets another constructor",
                }
            ));
        }
        let shown = self.paint(&[(text.trim().to_owned(), value)], run, step).remove(0);
        if shown.text == "?" { Err("this run does not settle its value".into()) } else { Ok((shown, ty)) }
    }

    pub fn variables(&mut self, role: Role, run: &Run, step: usize) -> Vec<Shown> {
        let layouts: Vec<(String, Layout)> = if role == Role::Constant {
            let unknowns = self.remote.system.undefined_vars();
            let constants = self.remote.system.rigid.iter().filter(|var| !unknowns.contains(var));
            constants.map(|&var| (self.terms.info(var).name.clone(), Layout::Scalar(self.terms.var(var)))).collect()
        } else {
            let variables = self.variables.iter().filter(|it| (it.class == VarClass::Input) == (role == Role::Input));
            variables.map(|it| (it.name.clone(), it.value.clone())).collect()
        };
        self.paint(&layouts, run, step)
    }

    fn paint(&mut self, layouts: &[(String, Layout)], run: &Run, step: usize) -> Vec<Shown> {
        let leaves: Vec<Term> = layouts.iter().flat_map(|(_, layout)| layout.leaves()).collect();
        let is_plain = |leaf: Term| self.terms.as_var(leaf).is_some();
        let total: Vec<Term> = leaves.iter().map(|&it| if is_plain(it) { it } else { self.module.total(it) }).collect();
        let values = self.remote.evaluate(run, step..run.moments.len().min(step + 2), &total);
        let values = leaves.into_iter().zip(values).filter_map(|(leaf, value)| Some((leaf, value?))).collect();
        let painter = Painter { terms: &self.terms, values, is_rounded: run.moments[step].is_rounded };
        layouts.iter().map(|(name, layout)| painter.show(name, name, layout)).collect()
    }

    /// A module with only definitions takes part in each step of its partners, but that is no move to speak of.
    pub fn fired(&self, moment: &Moment) -> Vec<Command> {
        let bases = self.remote.system.process.bases();
        let is_idler = |fired: &&sal_ir::Fired| {
            let command = &bases[fired.base].commands[fired.command];
            command.origin.is_none() && command.writes().is_empty()
        };
        let (idlers, movers): (Vec<_>, Vec<_>) = moment.fired.iter().partition(is_idler);
        let shown = if movers.is_empty() { idlers } else { movers };
        shown.into_iter().filter_map(|&fired| self.commands.get(fired)).cloned().collect()
    }

    /// A literal, after a `~` if it is rounded.
    pub fn literal(&self, value: &sal_ir::Value, is_rounded: bool) -> String {
        match value.as_num().filter(|number| is_rounded && !number.is_int()) {
            Some(number) => sal_step::rounded(number),
            None => self.terms.show_value(value),
        }
    }

    pub fn duration(&self, moment: &Moment) -> Option<String> {
        Some(self.literal(&sal_ir::Value::Num(moment.duration.clone()?), moment.is_duration_rounded))
    }

    /// `vars` as a trace lists them, without the undefined values.
    pub fn entries(&self, vars: &[VarId]) -> Vec<Compound> {
        let unknowns = self.remote.system.undefined_vars();
        self.remote.system.entries(&vars.iter().copied().filter(|var| !unknowns.contains(var)).collect::<Vec<_>>())
    }

    /// The last element of each uninterpreted type.
    pub fn sizes(&self) -> impl Iterator<Item = Compound> {
        self.remote.system.family.iter().flat_map(|family| &family.domains).filter_map(|domain| {
            let name = crate::saved::last_of(domain.name.as_ref()?);
            Some(Compound { name, ..Compound::of_leaf(&self.terms, domain.last?) })
        })
    }

    /// The name and the literal of each.
    pub fn listed(&self, entries: &[Compound], values: &Assignment, is_rounded: bool) -> Vec<(String, String)> {
        let literal = |entry: &Compound| match entry.layout {
            sal_ir::Layout::Leaf => Some(self.literal(&values[&entry.leaves[0]], is_rounded)),
            _ => entry.literal(&self.terms, values),
        };
        entries.iter().filter_map(|entry| Some((entry.name.clone(), literal(entry)?))).collect()
    }

    pub fn saved(&self, run: &Run) -> SavedRun {
        let system = &self.remote.system;
        let is_input: rustc_hash::FxHashSet<_> = system.inputs.iter().collect();
        let (inputs, others): (Vec<_>, Vec<_>) =
            self.entries(&system.vars).into_iter().partition(|entry| is_input.contains(&entry.leaves[0]));
        let plain = |text: String| text.trim_start_matches('~').to_owned();
        let step = |moment: &Moment| {
            let values = |entries| {
                self.listed(entries, &moment.values, moment.is_rounded).into_iter().map(|(name, it)| (name, plain(it)))
            };
            SavedStep {
                commands: self.fired(moment).iter().map(Command::saved).collect(),
                duration: self.duration(moment).map(plain),
                approximate: moment.is_rounded || moment.is_duration_rounded,
                inputs: values(&inputs).collect(),
                values: values(&others).collect(),
            }
        };
        let sizes = self.sizes().filter(|it| run.rigid.contains_key(&it.leaves[0]));
        let constants: Vec<Compound> = sizes.chain(self.entries(&system.rigid)).collect();
        let constants = self.listed(&constants, &run.rigid, false);
        SavedRun { constants, steps: run.moments.iter().map(step).collect(), ..SavedRun::default() }
    }
}
