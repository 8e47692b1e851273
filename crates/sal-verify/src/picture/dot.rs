//! A picture in the language of Graphviz.

use sal_analyses::Knowledge;

use super::structure::Variable;
use super::{Machine, Picture, Structure};

const LEGEND: &str = "solid: a run from an initial state gets there\n\
    dashed: possible in some state, not known to be reachable\ndotted: proved unreachable";

impl Picture {
    /// The state machine if there is one, and otherwise the components.
    pub fn dot(&self) -> String {
        let (title, lines) = match &self.machine {
            Some(machine) => {
                let caveat = if machine.complete { "" } else { "\nthe time ran out, so edges may be missing" };
                (format!("{} in {}\n{LEGEND}{caveat}", machine.variable, self.module), machine_lines(machine))
            }
            None => (self.module.clone(), structure_lines(&self.structure)),
        };
        let body: String = lines.iter().map(|line| format!("  {line}\n")).collect();
        format!("digraph {{\n  label={}\n  rankdir=LR\n{body}}}\n", quoted(&title))
    }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n"))
}

fn style(status: Knowledge) -> &'static str {
    match status {
        Knowledge::Reachable => "style=solid",
        Knowledge::Possible => "style=dashed",
        Knowledge::Unreachable => "style=dotted color=gray50 fontcolor=gray50",
    }
}

fn machine_lines(machine: &Machine) -> Vec<String> {
    let mut lines = Vec::new();
    for (index, state) in machine.states.iter().enumerate() {
        lines.push(format!("s{index} [label={} {}]", quoted(&state.value), style(state.status)));
        lines.extend(state.initial.then(|| format!("start{index} [shape=point] start{index} -> s{index}")));
    }
    let mut edges: Vec<_> = machine.edges.iter().collect();
    edges.sort_by_key(|edge| (edge.from, edge.to, edge.status));
    for alike in edges.chunk_by(|a, b| (a.from, a.to, a.status) == (b.from, b.to, b.status)) {
        let titles = quoted(&alike.iter().map(|edge| edge.title.as_str()).collect::<Vec<_>>().join("\n"));
        lines.push(format!("s{} -> s{} [label={titles} {}]", alike[0].from, alike[0].to, style(alike[0].status)));
    }
    lines
}

fn structure_lines(structure: &Structure) -> Vec<String> {
    let mut lines = Vec::new();
    parts(structure, None, &mut lines);
    for (index, wire) in structure.wires.iter().enumerate() {
        lines.push(format!("w{index} [shape=plaintext label={}]", quoted(&names(&wire.variables).join("\n"))));
        for writer in &wire.writers {
            let both = if wire.readers.binary_search(writer).is_ok() { " [dir=both]" } else { "" };
            lines.push(format!("c{writer} -> w{index}{both}"));
        }
        let readers = wire.readers.iter().filter(|reader| wire.writers.binary_search(reader).is_err());
        lines.extend(readers.map(|reader| format!("w{index} -> c{reader}")));
    }
    lines
}

fn names(variables: &[Variable]) -> Vec<&str> {
    variables.iter().map(|variable| variable.name.as_str()).collect()
}

fn parts(structure: &Structure, within: Option<usize>, lines: &mut Vec<String>) {
    for (index, component) in structure.components.iter().enumerate().filter(|(_, it)| it.within == within) {
        let locals = names(&component.locals).join(", ");
        let label = if locals.is_empty() { component.name.clone() } else { format!("{}\n({locals})", component.name) };
        lines.push(format!("c{index} [shape=box label={}]", quoted(&label)));
    }
    for (index, composition) in structure.compositions.iter().enumerate().filter(|(_, it)| it.within == within) {
        let label = if composition.synchronous { "|| in step" } else { "[] one at a time" };
        lines.push(format!("subgraph cluster{index} {{ label=\"{label}\" color=gray50"));
        parts(structure, Some(index), lines);
        lines.push("}".to_owned());
    }
}
