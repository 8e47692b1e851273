//! What is known of the flow under the cursor.

use sal_flow::FlowFacts;
use sal_sema::{Database, File};
use sal_syntax::{TextRange, TextSize};

use super::names::Names;
use super::rewrite::flow_commands;
use super::uses::Uses;
use crate::Request;
use crate::outline::Outline;
use crate::sources::Sources;

const MOST_VARIANTS_SHOWN: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct FlowHover {
    /// The whole command.
    pub range: TextRange,
    /// The model's own words are all in code spans and blocks.
    pub markdown: String,
    pub variants: Vec<FlowVariant>,
}

/// A flow has several readings if it has parameters, or if the assertions about it differ in their settings.
#[derive(Clone, Debug, PartialEq)]
pub struct FlowVariant {
    /// Such as `i = 2`, or empty.
    pub condition: String,
    pub facts: FlowFacts,
}

/// `None` outside a flow command, and for one that has an error.
pub fn flow_at(db: &Database, file: File, offset: TextSize, request: &Request) -> Option<FlowHover> {
    let flow = flow_commands(db, file).into_iter().find(|flow| flow.text_range().contains_inclusive(offset))?;
    let (sources, range) = (Sources::new(db, file, request), flow.text_range());
    let uses = Uses::of(&sources, &Outline::new(&sources, &request.settings), &[flow]);
    let (renamed, mut variants, mut enclosed) = (Default::default(), Vec::new(), None);
    let names = Names::at(db, file, offset, &renamed);
    for it in uses.of_command(range, &names) {
        let system = &it.lowered.problem.system;
        let name = |var| it.name(var, &names).unwrap_or_else(|| system.terms.info(var).name.to_string());
        let facts = sal_flow::explain(system, it.fired, it.options, &name).ok();
        if facts.is_none() && enclosed.is_none() {
            enclosed = super::enclosed::describe(system, it.fired, it.options);
        }
        let variant = facts.map(|facts| FlowVariant { condition: it.condition.clone(), facts });
        variants.extend(variant.filter(|variant| !variants.contains(variant)));
    }
    let mut sections: Vec<String> = variants.iter().take(MOST_VARIANTS_SHOWN).map(markdown).collect();
    let hidden = variants.len() - sections.len();
    sections.extend((hidden > 0).then(|| format!("And {hidden} more.")));
    sections.extend(enclosed);
    (!sections.is_empty()).then(|| FlowHover { range, markdown: sections.join("\n\n---\n\n"), variants })
}

fn markdown(FlowVariant { condition, facts }: &FlowVariant) -> String {
    let code = |text: &str| format!("```sal\n{text}\n```");
    let mut parts =
        vec![if condition.is_empty() { "**Flow**".to_owned() } else { format!("**Flow** for `{condition}`") }];
    parts.push(code(&facts.equations.join("\n")));
    parts.push(format!("```text\n{}\n```", table(facts)));
    parts.push(format!("Eigenvalues: {}.", facts.eigenvalues.join(", ")));
    parts.extend(facts.invariant.iter().map(|invariant| format!("Throughout the flow: `{invariant}`.")));
    parts.extend(facts.duration.iter().map(|name| format!("Below, `{name}` is the duration.")));
    for relation in &facts.relations {
        parts.extend([format!("**{}.** {}", relation.heading(), relation.why), code(&relation.formula)]);
    }
    parts.join("\n\n")
}

/// The matrix under the names of its columns.
fn table(facts: &FlowFacts) -> String {
    let rows = || [&facts.variables].into_iter().chain(&facts.matrix);
    let width = |column: usize| rows().map(|row| row[column].len()).max().unwrap_or(0);
    let cell = |(column, entry): (usize, &String)| format!("{entry:>0$}", width(column));
    rows().map(|row| row.iter().enumerate().map(cell).collect::<Vec<_>>().join("  ")).collect::<Vec<_>>().join("\n")
}
