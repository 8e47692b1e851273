//! The input language of NuSMV and nuXmv.

use sal_ir::{Claim, Problem, Sort, System, Term, Terms, VarId, rules};

use super::enabledness::enabledness;
use super::overflow::refuse_overflow;
use super::syntax::{Dialect, Printer, expand, integer, without_quantifiers};
use super::{INSIDE_A_VALUE, first_goal, model_of};
use crate::order::variable_order;

pub struct Smv {
    pub model: String,
    /// One variable a line, for NuSMV's `-i`.
    pub order: String,
}

/// The system with its first goal. The variables are declared in the order that our BDD engine gives them.
pub fn export_smv(problem: &Problem, infinite_runs: bool) -> Result<Smv, String> {
    let (goal, system) = (first_goal(problem)?, without_quantifiers(&problem.system)?);
    refuse_overflow(&system, &goal.claim)?;
    let (system, claim) = with_endless_runs(system, &goal.claim, infinite_runs)?;
    let (terms, encoded) = (&system.terms, model_of(&system)?);
    let mut printer = Printer::new(terms, Dialect::Smv);
    let mut lines = vec!["MODULE main".to_string()];
    let (mut order, mut last_section, choices) = (String::new(), "", system.choices());
    for var in variable_order(&encoded).into_iter().map(|index| encoded.vars[index]) {
        let section = match () {
            () if system.rigid.contains(&var) => "FROZENVAR",
            () if choices.contains(&var) => "IVAR",
            () => "VAR",
        };
        if std::mem::replace(&mut last_section, section) != section {
            lines.push(section.into());
        }
        let name = printer.var(var);
        lines.push(format!("  {name} : {}; -- {}", domain(&mut printer, terms, var)?, terms.info(var).name));
        order += &format!("{name}\n");
    }
    for &(var, value) in &system.definitions {
        let definition = (printer.var(var), printer.print(value)?);
        printer.abbreviations.push(definition);
    }

    let bounds = system.definitions.iter().map(|&(var, _)| terms.within_bounds(var, terms.var(var)));
    let state = terms.and(system.axioms.iter().chain(&system.constraints).map(|it| it.holds).chain(bounds));
    let mut sections = Vec::new();
    for (keyword, formula) in [("INVAR", state), ("INIT", system.init_formula()), ("TRANS", system.step_formula())] {
        for conjunct in terms.conjuncts(formula) {
            let cases = terms.disjuncts(conjunct).into_iter().map(|case| printer.print(case));
            let cases = cases.collect::<Result<Vec<_>, _>>()?.join("\n  | ");
            sections.push(format!("{keyword} {}", if cases.is_empty() { "FALSE" } else { &cases }));
        }
    }
    sections.push(format!("-- {}", goal.name));
    sections.push(match (&claim, claim.invariant(terms)) {
        (_, Some(invariant)) => format!("INVARSPEC {}", printer.print(expand(terms, invariant))?),
        (&Claim::Formula(formula), _) => {
            let keyword = if terms.has_ltl(formula) { "LTLSPEC" } else { "CTLSPEC" };
            format!("{keyword} {}", printer.print(expand(terms, formula))?)
        }
        (Claim::DeadlockFree, _) => "-- Run NuSMV with -ctt to look for a deadlock.".into(),
        (Claim::Implements(_), _) => return Err("IMPLEMENTS cannot be written in SMV".into()),
    });
    // A defined variable has no declaration that would list its values.
    lines.extend(printer.enumerations().iter().map(|elements| format!("CONSTANTS {};", elements.join(", "))));
    if !printer.abbreviations.is_empty() {
        lines.push("DEFINE".into());
    }
    lines.extend(printer.abbreviations.iter().map(|(name, text)| format!("  {name} := {text};")));
    lines.extend(sections);
    Ok(Smv { model: lines.join("\n") + "\n", order })
}

/// NuSMV looks only at infinite runs.
fn with_endless_runs(system: System, claim: &Claim, infinite_runs: bool) -> Result<(System, Claim), String> {
    let terms = &system.terms;
    let formula = match *claim {
        Claim::Formula(formula) if claim.invariant(terms).is_none() => expand(terms, formula),
        _ => return Ok((system, claim.clone())),
    };
    if terms.has_ltl(formula) && terms.has_ctl(formula) {
        return Err("the property mixes LTL and CTL operators".into());
    }
    let can_step = enabledness(&mut model_of(&system)?)?;
    if can_step == Term::TRUE {
        return Ok((system, claim.clone()));
    }
    rules::stutter_at_deadlock(&system, formula, can_step, infinite_runs).ok_or_else(|| INSIDE_A_VALUE.into())
}

fn domain(printer: &mut Printer, terms: &Terms, var: VarId) -> Result<String, String> {
    let info = terms.info(var);
    Ok(match (&info.low, &info.high) {
        (Some(low), Some(high)) => format!("{}..{}", integer(low)?, integer(high)?),
        _ if info.sort == Sort::BOOL => "boolean".into(),
        _ => format!("{{{}}}", printer.elements(info.sort).join(", ")),
    })
}
