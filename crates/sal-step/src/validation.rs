//! Confirms that a true run of the differential equations stays next to the moments that are shown.
//!
//! The moments meet all else of the model exactly, but a flow ends at a rounded point. So the whole stretch since the
//! last exact state is validated anew with each step.

use sal_flow::confirm::{Plan, validate};
use sal_flow::model::{Model, Path};
use sal_ir::{Assignment, Rational, Sort, Term, Terms, Value};
use sal_math::number::{abs, ratio};

use crate::run::{Moment, Obstacle, Run, Surface, anchor};

/// A longer stretch is too slow to validate with each step.
const MOST_STEPS: usize = 48;
/// Enclosures do not grow too wide within fewer flows, so a failure there is the step's own.
const FEW_FLOWS: usize = 4;

/// How far a rounded number of this size may be off.
pub(crate) fn slack(size: &Rational) -> Rational {
    abs(size) * ratio(1, 1_000_000) + ratio(1, 1_000_000_000_000)
}

impl Surface {
    pub fn equation(&self, terms: &Terms) -> Term {
        let parts = self.parts.iter().map(|(var, step, by)| terms.scale(by, terms.shift(terms.var(*var), *step)));
        terms.eq(terms.sum(parts.chain([terms.num(self.constant.clone())]).collect::<Vec<_>>()), terms.num(0))
    }
}

/// Marks those of `added`, which follow `before`, that are rounded. `condition` is of the last step.
pub(crate) fn confirm(model: &Model, before: &[Moment], added: &mut Run, condition: Term) -> Result<(), Obstacle> {
    let stretch = &before[anchor(before)..];
    let is_exact = stretch.last().is_none_or(|last| !last.is_rounded);
    if is_exact && added.moments.iter().all(|moment| moment.duration.is_none()) {
        return Ok(());
    }
    if stretch.len() <= MOST_STEPS && confirm_stretch(model, stretch, added, condition).is_some() {
        return Ok(());
    }
    if may_start_afresh(before) && confirm_stretch(model, &stretch[stretch.len() - 1..], added, condition).is_some() {
        added.moments[0].starts_afresh = true;
        return Ok(());
    }
    Err(Obstacle::unknown("the step could not be validated on the differential equations"))
}

/// Whether it is enough for the next step to be validated from the last of `moments`.
pub(crate) fn may_start_afresh(moments: &[Moment]) -> bool {
    let stretch = &moments[anchor(moments)..];
    stretch.len() > MOST_STEPS || stretch.iter().skip(1).filter(|moment| moment.duration.is_some()).count() >= FEW_FLOWS
}

fn confirm_stretch(model: &Model, stretch: &[Moment], added: &mut Run, condition: Term) -> Option<()> {
    let terms = model.terms;
    let moments: Vec<&Moment> = stretch.iter().chain(&added.moments).collect();
    let (path, last) = (path(model, &added.rigid, &moments), moments.len() as u32 - 1);
    let mut parts = vec![pinned(terms, &added.rigid, 0)?, pinned(terms, &moments[0].values, 0)?];
    for (from, moment) in (0..).zip(&moments[1..]) {
        let landing = moment.landing.as_ref().map_or(Term::TRUE, |surface| surface.equation(terms));
        parts.extend([terms.shift(terms.and([model.step, landing]), from), terms.shift(model.state, from + 1)]);
    }
    let formula = terms.and(parts.into_iter().chain([terms.shift(condition, last - 1)]));
    let mut plan = Plan::new(model, formula, &path, true)?;
    plan.is_drawn = false;
    let trace = validate(&plan, &plan.guide)?;
    for var in model.reals() {
        let size = moments.iter().filter_map(|moment| moment.values[&var].as_num()).map(abs).max()?;
        for (moment, state) in moments.iter().zip(&trace.states) {
            (abs(&(moment.values[&var].as_num()? - state.values[&var].as_num()?)) <= slack(&size)).then_some(())?;
        }
    }
    // What is rounded even after an exact start needs no second look at the whole stretch.
    let mut alone = added.clone();
    let is_told = stretch.len() > FEW_FLOWS
        && confirm_stretch(model, &stretch[stretch.len() - 1..], &mut alone, condition).is_some();
    let mut is_exactly = |values: &Assignment, step: u32| {
        plan.formula = terms.and([formula, pinned(terms, values, step)?]);
        Some(validate(&plan, &plan.guide).is_some())
    };
    for ((step, moment), alone) in (stretch.len()..).zip(&mut added.moments).zip(&alone.moments) {
        let state = &trace.states[step];
        match &state.flow {
            Some(flow) if !flow.approximate => {
                moment.values.iter_mut().for_each(|(var, value)| *value = state.values[var].clone());
                moment.duration = Some(flow.duration.clone());
            }
            flow => {
                moment.is_rounded = (is_told && alone.is_rounded) || !is_exactly(&moment.values, step as u32)?;
                let duration = moment.duration.iter().map(|it| (model.duration, Value::Num(it.clone()))).collect();
                moment.is_duration_rounded = flow.is_some()
                    && ((is_told && alone.is_duration_rounded) || !is_exactly(&duration, step as u32 - 1)?);
            }
        }
    }
    Some(())
}

/// That the reals among `values` are those at `step`.
fn pinned(terms: &Terms, values: &Assignment, step: u32) -> Option<Term> {
    let reals = values.iter().filter(|(var, _)| terms.info(**var).sort == Sort::REAL);
    let pin = |(&var, value)| Some(terms.eq(terms.shift(terms.var(var), step), terms.value(value)?));
    Some(terms.and(reals.map(pin).collect::<Option<Vec<_>>>()?))
}

fn path(model: &Model, rigid: &Assignment, moments: &[&Moment]) -> Path {
    let mut states: Vec<Assignment> = moments.iter().map(|moment| moment.values.clone()).collect();
    for (state, next) in states.iter_mut().zip(&moments[1..]) {
        state.extend(next.choices.clone());
        state.insert(model.duration, Value::Num(next.duration.clone().unwrap_or_default()));
        for (base, &selector) in model.selectors.iter().enumerate() {
            let command = next.fired.iter().find(|fired| fired.base == base).map_or(0, |fired| fired.command + 1);
            state.insert(selector, Value::Enum(model.terms.info(selector).sort, command as u32));
        }
    }
    Path { rigid: rigid.clone(), states }
}
