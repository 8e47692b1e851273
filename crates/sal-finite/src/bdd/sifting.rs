//! Looks for a better variable order by sifting (Rudell) a private copy of some diagrams.

use rustc_hash::FxHashMap;

/// A block goes no further in one direction once the diagrams have grown by this many per cent.
const GROWTH_PERCENT: usize = 20;

/// Twice the index of a node, and one more for its complement. Node 0 is the constant true.
pub type Link = u32;

struct Node {
    var: u32,
    /// For true, which is never complemented, and for false.
    children: [Link; 2],
    users: u32,
}

/// Its variables are named by the levels at which they start.
pub struct Sifter {
    nodes: Vec<Node>,
    free: Vec<u32>,
    /// The nodes of each variable.
    tables: Vec<FxHashMap<[Link; 2], u32>>,
    /// The variables from the root down.
    pub order: Vec<u32>,
    /// Nodes visited so far.
    pub work: u64,
}

impl Sifter {
    pub fn new(levels: usize) -> Sifter {
        Sifter {
            nodes: vec![Node { var: u32::MAX, children: [0, 0], users: 1 }],
            free: Vec::new(),
            tables: vec![FxHashMap::default(); levels],
            order: (0..levels as u32).collect(),
            work: 0,
        }
    }

    pub fn size(&self) -> usize {
        self.nodes.len() - self.free.len()
    }

    /// The caller becomes a user of the result.
    pub fn node(&mut self, var: u32, [high, low]: [Link; 2]) -> Link {
        if high == low {
            self.nodes[high as usize / 2].users += 1;
            return high;
        }
        let (children, complement) = ([high & !1, low ^ (high & 1)], high & 1);
        let index = *self.tables[var as usize].entry(children).or_insert_with(|| {
            children.iter().for_each(|&child| self.nodes[child as usize / 2].users += 1);
            let node = Node { var, children, users: 0 };
            match self.free.pop() {
                Some(index) => (self.nodes[index as usize] = node, index).1,
                None => (self.nodes.push(node), self.nodes.len() as u32 - 1).1,
            }
        });
        self.nodes[index as usize].users += 1;
        2 * index + complement
    }

    pub fn release(&mut self, link: Link) {
        let node = &mut self.nodes[link as usize / 2];
        node.users -= 1;
        if node.users == 0 {
            let children = node.children;
            self.tables[node.var as usize].remove(&children);
            self.free.push(link / 2);
            children.into_iter().for_each(|child| self.release(child));
        }
    }

    /// Exchanges a level with the next. Each node keeps its meaning.
    fn swap(&mut self, level: usize) {
        let (upper, lower) = (self.order[level], self.order[level + 1]);
        self.order.swap(level, level + 1);
        self.work += 1;
        if self.tables[lower as usize].is_empty() {
            return;
        }
        let (table, nodes) = (&mut self.tables[upper as usize], &self.nodes);
        let reads_lower = |children: &[Link; 2]| children.iter().any(|&child| nodes[child as usize / 2].var == lower);
        let affected: Vec<([Link; 2], u32)> = table.extract_if(|children, _| reads_lower(children)).collect();
        self.work += (table.len() / 4 + 2 * affected.len()) as u64;
        for (old, index) in affected {
            let [high, low] = old.map(|child| match &self.nodes[child as usize / 2] {
                node if node.var == lower => node.children.map(|grandchild| grandchild ^ (child & 1)),
                _ => [child; 2],
            });
            let children = [0, 1].map(|side| self.node(upper, [high[side], low[side]]));
            let node = &mut self.nodes[index as usize];
            (node.var, node.children) = (lower, children);
            self.tables[lower as usize].insert(children, index);
            old.into_iter().for_each(|child| self.release(child));
        }
    }

    /// Exchanges a block with the next. `blocks` holds the first variable and the length of each.
    fn swap_blocks(&mut self, blocks: &mut [(u32, usize)], place: usize) {
        let start: usize = blocks[..place].iter().map(|&(_, length)| length).sum();
        for risen in 0..blocks[place + 1].1 {
            (start + risen..start + risen + blocks[place].1).rev().for_each(|level| self.swap(level));
        }
        blocks.swap(place, place + 1);
    }

    /// Moves each run of variables that belong `together` to its best place, largest first, while `go_on` allows.
    pub fn sift(&mut self, together: impl Fn(u32, u32) -> bool, go_on: impl Fn(u64) -> bool) {
        let runs = || self.order.chunk_by(|&one, &other| together(one, other));
        let mut blocks: Vec<(u32, usize)> = runs().map(|run| (run[0], run.len())).collect();
        let mut turns: Vec<(usize, u32)> =
            runs().map(|run| (run.iter().map(|&var| self.tables[var as usize].len()).sum(), run[0])).collect();
        turns.sort_unstable();
        for (_, first) in turns.into_iter().rev().take_while(|&(nodes, _)| nodes > 0) {
            let start = blocks.iter().position(|block| block.0 == first).unwrap_or(0);
            let (mut place, mut best) = (start, (self.size(), start));
            for end in [0, blocks.len() - 1] {
                self.shift(&mut blocks, &mut place, start);
                while place != end && 100 * self.size() <= (100 + GROWTH_PERCENT) * best.0 && go_on(self.work) {
                    let next = if end < place { place - 1 } else { place + 1 };
                    self.shift(&mut blocks, &mut place, next);
                    if self.size() < best.0 {
                        best = (self.size(), place);
                    }
                }
            }
            self.shift(&mut blocks, &mut place, best.1);
        }
    }

    fn shift(&mut self, blocks: &mut [(u32, usize)], place: &mut usize, to: usize) {
        (to..*place).rev().chain(*place..to).for_each(|upper| self.swap_blocks(blocks, upper));
        *place = to;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// That the first `width` variables equal the next `width`, one by one.
    fn equality(sifter: &mut Sifter, width: u32, level: u32, word: u32) -> Link {
        let children = match level {
            _ if level == 2 * width => return sifter.node(0, [0, 0]),
            _ if level < width => [1, 0].map(|bit| equality(sifter, width, level + 1, word | bit << level)),
            _ => [1, 0].map(|bit| match word >> (level - width) & 1 == bit {
                true => equality(sifter, width, level + 1, word),
                false => sifter.node(0, [1, 1]),
            }),
        };
        let link = sifter.node(level, children);
        children.into_iter().for_each(|child| sifter.release(child));
        link
    }

    #[test]
    fn equal_words_get_interleaved() {
        let mut sifter = Sifter::new(12);
        equality(&mut sifter, 6, 0, 0);
        assert_eq!(sifter.size(), 189);
        (0..2).for_each(|_| sifter.sift(|_, _| false, |_| true));
        assert_eq!(sifter.size(), 18);
        assert!(sifter.order.chunks(2).all(|pair| pair[0] % 6 == pair[1] % 6), "{:?}", sifter.order);
    }
}
