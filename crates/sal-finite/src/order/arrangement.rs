//! Lines up the vertices of a weighted hypergraph so that its edges are short.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::FxHashMap;

/// Wider edges say little about which vertices belong together.
const WIDEST_TIE: usize = 24;
const POLISHING_PASSES: usize = 4;

pub struct Edge {
    pub vertices: Vec<usize>,
    pub weight: f64,
}

/// Merges the most closely tied clusters until one is left, then turns each cluster the way that suits it best.
pub fn arrange(count: usize, edges: &[Edge]) -> Vec<usize> {
    let tree = Tree::new(count, edges);
    let mut line = Line::new(tree.leaves(), edges);
    for _ in 0..POLISHING_PASSES {
        if !line.polish(&tree) {
            break;
        }
    }
    line.order
}

pub fn total_length(order: &[usize], edges: &[Edge]) -> f64 {
    let line = Line::new(order.to_vec(), edges);
    edges.iter().map(|edge| line.length(edge)).sum()
}

/// The vertices, and after them each cluster. The last is the root.
struct Tree {
    children: Vec<Option<[usize; 2]>>,
    sizes: Vec<usize>,
    /// The least vertex of each.
    firsts: Vec<usize>,
}

impl Tree {
    fn new(count: usize, edges: &[Edge]) -> Tree {
        let mut tree = Tree { children: vec![None; count], sizes: vec![1; count], firsts: (0..count).collect() };
        let mut ties: Vec<FxHashMap<usize, f64>> = vec![FxHashMap::default(); count];
        for Edge { vertices, weight } in edges.iter().filter(|edge| edge.vertices.len() <= WIDEST_TIE) {
            for &one in vertices {
                for &other in vertices.iter().filter(|&&other| other != one) {
                    *ties[one].entry(other).or_default() += weight / (vertices.len() - 1) as f64;
                }
            }
        }
        // Positive floats compare as their bits do.
        let offer = |sizes: &[usize], one: usize, other: usize, tie: f64| {
            (((tie / (sizes[one] * sizes[other]) as f64) as f32).to_bits(), Reverse([other, one]))
        };
        let mut offers = BinaryHeap::new();
        for (one, own) in ties.iter().enumerate() {
            offers
                .extend(own.iter().filter(|it| *it.0 < one).map(|(&other, &tie)| offer(&tree.sizes, one, other, tie)));
        }
        let mut is_merged = vec![false; 2 * count];
        while let Some((_, Reverse(pair))) = offers.pop() {
            if pair.iter().any(|&cluster| is_merged[cluster]) {
                continue;
            }
            pair.iter().for_each(|&cluster| is_merged[cluster] = true);
            let (merged, mut own) = (tree.merge(pair), FxHashMap::default());
            for (other, tie) in pair.into_iter().flat_map(|cluster| std::mem::take(&mut ties[cluster])) {
                if !is_merged[other] {
                    *own.entry(other).or_default() += tie;
                }
            }
            for (&other, &tie) in &own {
                ties[other].insert(merged, tie);
                offers.push(offer(&tree.sizes, merged, other, tie));
            }
            ties.push(own);
        }
        let mut roots: Vec<usize> = (0..tree.sizes.len()).filter(|&cluster| !is_merged[cluster]).collect();
        roots.sort_by_key(|&root| tree.firsts[root]);
        while roots.len() > 1 {
            roots = roots.chunks(2).map(|pair| pair.try_into().map_or(pair[0], |pair| tree.merge(pair))).collect();
        }
        tree
    }

    fn merge(&mut self, mut pair: [usize; 2]) -> usize {
        pair.sort_by_key(|&cluster| self.firsts[cluster]);
        self.children.push(Some(pair));
        self.sizes.push(self.sizes[pair[0]] + self.sizes[pair[1]]);
        self.firsts.push(self.firsts[pair[0]]);
        self.sizes.len() - 1
    }

    fn leaves(&self) -> Vec<usize> {
        let (mut leaves, mut pending) = (Vec::new(), Vec::from_iter(self.sizes.len().checked_sub(1)));
        while let Some(cluster) = pending.pop() {
            match self.children[cluster] {
                Some([first, second]) => pending.extend([second, first]),
                None => leaves.push(cluster),
            }
        }
        leaves
    }
}

struct Line<'a> {
    order: Vec<usize>,
    places: Vec<usize>,
    edges: &'a [Edge],
    /// The edges of each vertex.
    incident: Vec<Vec<usize>>,
}

impl<'a> Line<'a> {
    fn new(order: Vec<usize>, edges: &'a [Edge]) -> Line<'a> {
        let (mut places, mut incident) = (vec![0; order.len()], vec![Vec::new(); order.len()]);
        order.iter().enumerate().for_each(|(place, &vertex)| places[vertex] = place);
        for (index, edge) in edges.iter().enumerate().filter(|(_, edge)| edge.vertices.len() <= WIDEST_TIE) {
            edge.vertices.iter().for_each(|&vertex| incident[vertex].push(index));
        }
        Line { order, places, edges, incident }
    }

    /// Whether it changed anything. Each cluster stays in one piece.
    fn polish(&mut self, tree: &Tree) -> bool {
        let mut has_changed = false;
        let mut pending = Vec::from_iter(tree.sizes.len().checked_sub(1).map(|root| (root, 0)));
        while let Some((cluster, start)) = pending.pop() {
            let Some(mut pair) = tree.children[cluster] else { continue };
            pair.sort_by_key(|&child| self.places[tree.firsts[child]]);
            has_changed |= self.turn(start..start + tree.sizes[cluster], tree.sizes[pair[0]]);
            pair.sort_by_key(|&child| self.places[tree.firsts[child]]);
            pending.extend([(pair[1], start + tree.sizes[pair[0]]), (pair[0], start)]);
        }
        has_changed
    }

    /// Tries both orders of the two parts of a range, each part either way round.
    fn turn(&mut self, range: Range<usize>, split: usize) -> bool {
        let before = self.order[range.clone()].to_vec();
        let mut touched: Vec<usize> = before.iter().flat_map(|&vertex| &self.incident[vertex]).copied().collect();
        touched.sort_unstable();
        touched.dedup();
        let variant = |turns: usize| {
            let mut vertices = before.clone();
            for (bit, part) in [0..split, split..before.len(), 0..before.len()].into_iter().enumerate() {
                if turns >> bit & 1 == 1 {
                    vertices[part].reverse();
                }
            }
            vertices
        };
        let mut best = (f64::INFINITY, 0);
        for turns in 0..8 {
            self.put(range.start, &variant(turns));
            let length = touched.iter().map(|&index| self.length(&self.edges[index])).sum::<f64>();
            if length < best.0 - 1e-6 {
                best = (length, turns);
            }
        }
        self.put(range.start, &variant(best.1));
        best.1 != 0
    }

    fn put(&mut self, start: usize, vertices: &[usize]) {
        for (place, &vertex) in (start..).zip(vertices) {
            (self.order[place], self.places[vertex]) = (vertex, place);
        }
    }

    fn length(&self, edge: &Edge) -> f64 {
        let places = edge.vertices.iter().map(|&vertex| self.places[vertex]);
        edge.weight * (places.clone().max().unwrap_or(0) - places.min().unwrap_or(0)) as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shuffled_chain_is_straightened() {
        let chain: Vec<usize> = (0..31).map(|place| place * 12 % 31).collect();
        let edges: Vec<Edge> = chain.windows(2).map(|pair| Edge { vertices: pair.to_vec(), weight: 1.0 }).collect();
        let order = arrange(chain.len(), &edges);
        assert!(order == chain || order.iter().rev().eq(&chain), "{order:?}");
    }
}
