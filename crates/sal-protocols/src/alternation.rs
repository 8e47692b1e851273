//! Which types a solver must find elements of, for each element of which others. With no cycle, a query is decidable.

use petgraph::algo::{astar, has_path_connecting};
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashSet;
use sal_ir::{Family, Op, System, Term, Terms, VarId};

/// Its nodes are the domains, and each edge says in words where it comes from.
pub(crate) struct Alternation<'a> {
    terms: &'a Terms,
    family: &'a Family,
    graph: DiGraph<(), String>,
}

impl<'a> Alternation<'a> {
    /// With the arrays that hold elements.
    pub fn new(system: &'a System, family: &'a Family) -> Alternation<'a> {
        let (terms, mut graph) = (&system.terms, DiGraph::new());
        family.domains.iter().for_each(|_| _ = graph.add_node(()));
        for table in family.arrays.iter().filter(|it| system.vars.contains(&it.var) || system.rigid.contains(&it.var)) {
            let info = terms.info(table.var);
            if let Some(range) = family.domain_of(terms, terms.element_sort(info.sort)) {
                for &domain in table.domains.iter().filter(|&&domain| family.domains[domain].last.is_some()) {
                    graph.update_edge(
                        NodeIndex::new(domain),
                        NodeIndex::new(range),
                        format!("the array `{}`", info.name),
                    );
                }
            }
        }
        Alternation { terms, family, graph }
    }

    /// Takes a first-order formula to be asserted. `place` is such as "`safety`".
    pub fn assert(&mut self, formula: Term, place: &str) {
        let terms = self.terms;
        let (mut pending, mut seen) = (vec![(formula, true, Vec::new())], FxHashSet::default());
        while let Some(item) = pending.pop() {
            if !terms.has_binder(item.0) || !seen.insert(item.clone()) {
                continue;
            }
            let (term, is_positive, mut universals) = item;
            let signs: &[bool] = match *terms.op(term) {
                Op::Forall(var) | Op::Exists(var) => {
                    match matches!(terms.op(term), Op::Forall(_)) == is_positive {
                        true => universals.push(var),
                        false => self.connect(&universals, var, term, place),
                    }
                    &[is_positive]
                }
                Op::And | Op::Or => &[is_positive],
                Op::Not => &[!is_positive],
                _ => &[true, false],
            };
            for &arg in terms.args(term) {
                pending.extend(signs.iter().map(|&sign| (arg, sign, universals.clone())));
            }
        }
    }

    fn connect(&mut self, universals: &[VarId], witness: VarId, scope: Term, place: &str) {
        let terms = self.terms;
        let node = |var: VarId| self.family.domain_of(terms, terms.info(var).sort).map(NodeIndex::new);
        let binder = |var: VarId| format!("({}: {})", terms.info(var).name, terms.show_sort(terms.info(var).sort));
        for &outer in universals.iter().filter(|&&outer| terms.mentions(scope, outer)) {
            if let (Some(from), Some(to)) = (node(outer), node(witness)) {
                let why = format!("`EXISTS {}` under `FORALL {}` in {place}", binder(witness), binder(outer));
                self.graph.update_edge(from, to, why);
            }
        }
    }

    /// Every domain leads to itself.
    pub fn leads(&self, from: usize, to: usize) -> bool {
        has_path_connecting(&self.graph, NodeIndex::new(from), NodeIndex::new(to), None)
    }

    /// Whether something already asks for an element of `domain`.
    pub fn has_witnesses(&self, domain: usize) -> bool {
        self.graph.raw_edges().iter().any(|edge| edge.target().index() == domain)
    }

    /// A sentence about the shortest cycle, if there is one.
    pub fn cycle(&self) -> Option<String> {
        let graph = &self.graph;
        let cycles = graph.raw_edges().iter().filter_map(|edge| {
            let (_, back) = astar(graph, edge.target(), |node| node == edge.source(), |_| 1, |_| 0)?;
            let back = back.windows(2).filter_map(|pair| Some(&graph[graph.find_edge(pair[0], pair[1])?][..]));
            Some([&edge.weight[..]].into_iter().chain(back).collect::<Vec<&str>>())
        });
        let cycle = cycles.min_by_key(Vec::len)?;
        let verb = if cycle.len() == 1 { "forms" } else { "form" };
        Some(format!("it is outside the decidable fragment, since {} {verb} a cycle", cycle.join(" and ")))
    }
}
