//! Splits a system into components that influence each other in one direction only.

use std::ops::Deref;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use rustc_hash::FxHashSet;
use sal_ir::rules::cut::{Cutter, Motion, Part};
use sal_ir::{Piece, System, Term, VarId};

/// Base modules that depend on each other in a cycle, or write the same variable, and so are proved together.
pub(crate) struct Component {
    /// Indices into [`sal_ir::Process::bases`].
    pub bases: Vec<usize>,
    /// The components whose variables it reads. They all come before it.
    pub upstream: Vec<usize>,
}

pub(crate) struct Wiring<'a> {
    pub cutter: Cutter<'a>,
    /// `None` if the flows forbid any cut.
    pub motion: Option<Motion<'a>>,
    /// Each after all that it reads.
    pub components: Vec<Component>,
    component_of: Vec<usize>,
}

impl<'a> Deref for Wiring<'a> {
    type Target = Cutter<'a>;

    fn deref(&self) -> &Cutter<'a> {
        &self.cutter
    }
}

impl<'a> Wiring<'a> {
    pub fn new(system: &'a System) -> Wiring<'a> {
        let cutter = Cutter::new(system);
        let Cutter { bases, writers, reads, .. } = &cutter;
        // Writers of one variable form a ring, which is as good as a clique and keeps the graph linear in size.
        let mut edges: Vec<Vec<usize>> =
            reads.iter().map(|vars| vars.iter().filter_map(|var| Some(writers.get(var)?[0])).collect()).collect();
        for sharing in writers.values() {
            for (position, &base) in sharing.iter().enumerate() {
                edges[base].push(sharing[(position + 1) % sharing.len()]);
            }
        }
        let groups = strongly_connected(&edges);
        let mut component_of = vec![0; bases.len()];
        for (component, group) in groups.iter().enumerate() {
            group.iter().for_each(|&base| component_of[base] = component);
        }
        let component = |(index, bases): (usize, Vec<usize>)| {
            let read = bases.iter().flat_map(|&base| &edges[base]).map(|&base| component_of[base]);
            let mut upstream: Vec<usize> = read.filter(|&other| other != index).collect();
            upstream.sort_unstable();
            upstream.dedup();
            Component { bases, upstream }
        };
        let components = groups.into_iter().enumerate().map(component).collect();
        Wiring { cutter, motion: Motion::new(system), components, component_of }
    }

    /// The piece made of `components`, which also has the variables of `claims` and of the components' initialisation.
    pub fn piece(&self, components: &[usize], claims: &[Term]) -> (Piece, Part) {
        let bases: Vec<usize> = components.iter().flat_map(|&it| &self.components[it].bases).copied().collect();
        let own: FxHashSet<VarId> = bases.iter().flat_map(|&base| self.bases[base].own_vars()).collect();
        let starts = self.init.touching(&own).into_iter().map(|entry| self.init.vars(entry));
        let mut also = self.system.state_vars(claims.iter().copied());
        also.extend(starts.filter(|vars| components.contains(&self.home(vars))).flatten());
        let part = self.cut(&bases, &also);
        (Piece { bases, also, assumes: Vec::new(), claims: Vec::new() }, part)
    }

    /// With the components whose flows cannot be told apart from theirs, or from what `claims` read.
    pub fn with_flows(&self, mut components: Vec<usize>, claims: &[Term]) -> Vec<usize> {
        while let Some(motion) = self.motion.as_ref().filter(|it| it.has_flows()) {
            let (piece, part) = self.piece(&components, claims);
            let missing = motion.missing(&piece.bases, &part, claims);
            if missing.is_empty() {
                break;
            }
            components = self.widen(missing.into_iter().map(|base| self.component_of[base]).chain(components), 0);
        }
        components
    }

    pub fn owner(&self, var: VarId) -> Option<usize> {
        Some(self.component_of[self.writers.get(&var)?[0]])
    }

    /// The component on which a claim about `vars` is proved: the last one that it mentions.
    pub fn home(&self, vars: &[VarId]) -> usize {
        vars.iter().filter_map(|&var| self.owner(var)).max().unwrap_or(0)
    }

    /// `seeds` and the components up to `width` wires upstream of them, in order.
    pub fn widen(&self, seeds: impl IntoIterator<Item = usize>, width: usize) -> Vec<usize> {
        let mut part: FxHashSet<usize> = seeds.into_iter().collect();
        let mut rim: Vec<usize> = part.iter().copied().collect();
        for _ in 0..width.min(self.components.len()) {
            let upstream = rim.iter().flat_map(|&component| &self.components[component].upstream);
            rim = upstream.copied().filter(|&component| part.insert(component)).collect();
        }
        let mut part: Vec<usize> = part.into_iter().collect();
        part.sort_unstable();
        part
    }

    /// How many variables the components of `part` own.
    pub fn size(&self, part: &[usize]) -> usize {
        let bases = part.iter().flat_map(|&component| &self.components[component].bases);
        bases.flat_map(|&base| self.bases[base].own_vars()).collect::<FxHashSet<_>>().len()
    }

    pub fn name(&self, part: &[usize]) -> String {
        const SHOWN: usize = 6;
        let bases = part.iter().flat_map(|&component| &self.components[component].bases);
        let names: Vec<&str> = bases.map(|&base| self.bases[base].name.as_str()).collect();
        match names.len().saturating_sub(SHOWN) {
            0 => names.join(", "),
            more => format!("{} and {more} more", names[..SHOWN].join(", ")),
        }
    }

    /// Why the system cannot be split, if it cannot.
    pub fn obstacle(&self) -> Option<String> {
        if self.motion.is_none() {
            return Some("a value that no equation determines may change during a flow".into());
        }
        let knot = || self.components.first().and_then(|_| self.knot(0));
        (self.components.len() <= 1).then(|| knot().unwrap_or_else(|| "the module is not a composition".into()))
    }

    /// Why the base modules of a component cannot be taken apart, if it has several.
    pub fn knot(&self, component: usize) -> Option<String> {
        const SHOWN: usize = 6;
        let name = |var: VarId| &self.system.terms.info(var).name;
        let is_shared = |writers: &[usize]| writers.len() > 1 && self.component_of[writers[0]] == component;
        let shared = self.writers.iter().filter(|(_, writers)| is_shared(writers)).min_by_key(|(var, _)| **var);
        if let Some((&var, writers)) = shared {
            let [first, second] = [0, 1].map(|which| &self.bases[writers[which]].name);
            return Some(format!("`{}` is written by both {first} and {second}", name(var)));
        }
        let link = |(reader, var): (usize, VarId)| format!("{} reads `{}`", self.bases[reader].name, name(var));
        let mut links: Vec<String> = self.cycle(component).into_iter().map(link).collect();
        if links.len() > SHOWN {
            links.splice(SHOWN - 2..links.len() - 1, ["...".to_owned()]);
        }
        (!links.is_empty()).then(|| format!("the wiring has a cycle: {}", links.join(", ")))
    }

    /// Readers and what they read, around a cycle. It prefers the furthest writer, which finds the wire that runs
    /// against a chain rather than a loop inside one of its links.
    fn cycle(&self, component: usize) -> Vec<(usize, VarId)> {
        let mut path: Vec<(usize, VarId)> = Vec::new();
        let mut reader = self.components[component].bases[0];
        loop {
            if let Some(start) = path.iter().position(|&(visited, _)| visited == reader) {
                return path.split_off(start);
            }
            let wires = self.reads[reader].iter().filter_map(|&var| Some((self.writers.get(&var)?[0], var)));
            let wires = wires.filter(|&(writer, _)| writer != reader && self.component_of[writer] == component);
            let Some((writer, var)) = wires.max_by_key(|(writer, _)| writer.abs_diff(reader)) else { return path };
            path.push((reader, var));
            reader = writer;
        }
    }
}

/// The strongly connected groups of a graph, each after those that it reaches.
fn strongly_connected(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::default();
    // Numbered from the last, so that groups which could come in any order keep that of the model.
    let mut nodes: Vec<_> = edges.iter().map(|_| graph.add_node(())).collect();
    nodes.reverse();
    graph.extend_with_edges(
        edges
            .iter()
            .enumerate()
            .flat_map(|(from, to)| to.iter().map(move |&to| (from, to)))
            .map(|(from, to)| (nodes[from], nodes[to])),
    );
    let sorted = |group: Vec<petgraph::graph::NodeIndex>| {
        let mut bases: Vec<usize> = group.into_iter().map(|node| edges.len() - 1 - node.index()).collect();
        bases.sort_unstable();
        bases
    };
    kosaraju_scc(&graph).into_iter().map(sorted).collect()
}
