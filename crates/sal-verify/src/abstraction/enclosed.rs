//! What is known of a flow that is too large or too curved for relations.

use sal_flow::plant::Plant;
use sal_ir::{Fired, HybridOptions, Op, System};

const MOST_EQUATIONS_SHOWN: usize = 12;
const LONGEST_SHOWN: usize = 200;

/// As Markdown. `None` if the command is no flow.
pub(super) fn describe(system: &System, fired: Fired, options: &HybridOptions) -> Option<String> {
    let (terms, bases) = (&system.terms, system.process.bases());
    let rates = &bases.get(fired.base)?.commands.get(fired.command)?.flow.as_ref()?.rates;
    let code = |text: String| format!("`{}`", text.replace('`', ""));
    let plant = match Plant::new(system, options) {
        Ok(plant) => plant,
        Err(why) => return Some(format!("**Flow** that neither relations nor flowpipes can follow: {}.", code(why))),
    };
    let step = plant.places.iter().flat_map(|place| &place.steps).find(|step| step.fired.contains(&fired))?;
    let equation = |&(var, rate): &(sal_ir::VarId, sal_ir::Term)| {
        let whole = format!("d{}/dt = {}", terms.info(var).name, terms.show(rate));
        whole.char_indices().nth(LONGEST_SHOWN).map_or(whole.clone(), |(end, _)| format!("{} ...", &whole[..end]))
    };
    let mut lines: Vec<String> = step.rates.iter().take(MOST_EQUATIONS_SHOWN).map(equation).collect();
    let hidden = step.rates.len() - lines.len();
    lines.extend((hidden > 0).then(|| format!("% and {hidden} more")));
    let is_piecewise = terms.post_order(step.rates.iter().map(|it| it.1)).iter().any(|&it| *terms.op(it) == Op::Ite);
    let (kind, method) = match step.rates.iter().any(|it| terms.is_nonlinear(it.1)) {
        true => ("Nonlinear", "Taylor models while a mode invariant ends the flow, and by a barrier for all time"),
        false if is_piecewise => ("Piecewise affine", "relations for each case under `timed`, and by Taylor models"),
        false => ("Affine", "support functions if it is the only command, and otherwise by zonotopes"),
    };
    let mut parts =
        vec![format!("**{kind} flow** of {} variables", rates.len()), format!("```sal\n{}\n```", lines.join("\n"))];
    let read = terms.free_vars(step.rates.iter().map(|it| it.1));
    let inputs = plant.reals[plant.size..].iter().filter(|it| read.contains(it));
    let inputs: Vec<String> = inputs.map(|&it| code(terms.info(it).name.clone())).collect();
    let when = if options.timed.is_some() { "are held for each period" } else { "may change at any instant" };
    parts.extend((!inputs.is_empty()).then(|| format!("Inputs that {when}: {}.", inputs.join(", "))));
    parts.push(format!("Invariants are proved by {method}. They are refuted by a run that is validated."));
    Some(parts.join("\n\n"))
}
