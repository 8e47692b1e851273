//! The recursive operations, on the nodes that `oxidd` stores.
//!
//! The library's own operations cannot be interrupted, have a cache of fixed size, and rename in a separate pass.

use oxidd::bcdd::BCDDFunction;
use oxidd::util::Ref;
use oxidd::{Edge as _, Function, InnerNode, Manager, Node};
use oxidd_core::LevelView;

use super::Stop;

pub type Store<'id> = <BCDDFunction as Function>::Manager<'id>;
/// An edge that holds no reference. It is valid while the store is locked, since only then is nothing collected.
pub type Edge<'id> = <Store<'id> as Manager>::Edge;

/// What [`Kernel::product`] does at a level.
pub const QUANTIFY: u8 = 1;
/// The first operand's node counts as one on the level below: a current value is read as the next.
pub const AS_NEXT: u8 = 2;
/// The result's node goes to the level above, which is quantified: a next value becomes the current.
pub const TO_CURRENT: u8 = 4;

const STEPS_BETWEEN_CHECKS: u64 = 1 << 12;
/// Cache keys from here up name an operation. Those below are the third operands of `ite`.
const OPERATION: u32 = 1 << 31;

#[derive(Clone, Copy)]
struct Entry {
    key: [u32; 3],
    result: Edge<'static>,
}

/// What outlasts a single operation.
pub struct Workspace {
    cache: Vec<Entry>,
    /// The collection of garbage since which the cache has been filled.
    collections: u64,
    /// Cache misses so far: the measure of work, which unlike time is the same in every run.
    pub steps: u64,
    pub step_limit: u64,
    /// As of the last check.
    pub nodes: usize,
    pub peak_nodes: usize,
    pub node_limit: usize,
    pub is_interrupted: Box<dyn Fn() -> bool>,
}

impl Workspace {
    pub fn new(node_limit: usize) -> Workspace {
        Workspace {
            cache: Vec::new(),
            collections: u64::MAX,
            steps: 0,
            step_limit: u64::MAX,
            nodes: 0,
            peak_nodes: 0,
            node_limit,
            is_interrupted: Box::new(|| false),
        }
    }
}

pub struct Kernel<'a, 'id: 'a> {
    pub store: &'a Store<'id>,
    workspace: &'a mut Workspace,
    pub one: Edge<'id>,
}

pub fn not(edge: Edge) -> Edge {
    edge.with_tag(!edge.tag())
}

pub fn is_complemented(edge: Edge) -> bool {
    edge.tag() != Default::default()
}

fn key(edge: Edge) -> u32 {
    (edge.node_id() as u32) << 1 | u32::from(is_complemented(edge))
}

/// The treatment of each level in a product, down to the last that has any.
pub struct Levels<'a> {
    pub id: u32,
    pub actions: &'a [u8],
}

impl<'a, 'id> Kernel<'a, 'id> {
    pub fn new(store: &'a Store<'id>, workspace: &'a mut Workspace, one: &BCDDFunction) -> Kernel<'a, 'id> {
        let mut kernel = Kernel { store, workspace, one: one.as_edge(store).raw() };
        if kernel.workspace.collections != store.gc_count() {
            kernel.workspace.collections = store.gc_count();
            kernel.workspace.cache.clear();
            kernel.resize_cache();
        }
        kernel
    }

    pub fn edge(&self, function: &BCDDFunction) -> Edge<'id> {
        function.as_edge(self.store).raw()
    }

    pub fn function(&self, edge: Edge<'id>) -> BCDDFunction {
        BCDDFunction::from_edge_ref(self.store, self.borrow(edge))
    }

    fn borrow(&self, edge: Edge<'id>) -> Ref<'a, Edge<'id>> {
        // SAFETY: a kernel lives within one exclusive lock on the store, during which no node is freed.
        unsafe { Ref::from_raw(edge) }
    }

    /// The level of the root and its cofactors for true and false. A constant lies below every level.
    #[inline(always)]
    pub fn open(&self, edge: Edge<'id>) -> (u32, Edge<'id>, Edge<'id>) {
        match self.store.get_node(self.borrow(edge)) {
            Node::Terminal(_) => (u32::MAX, edge, edge),
            Node::Inner(node) => {
                let (high, low) = (node.child(0).raw(), node.child(1).raw());
                let level = oxidd::HasLevel::level(node);
                if is_complemented(edge) { (level, not(high), not(low)) } else { (level, high, low) }
            }
        }
    }

    #[inline]
    pub fn node(&self, level: u32, high: Edge<'id>, low: Edge<'id>) -> Result<Edge<'id>, Stop> {
        if high == low {
            return Ok(high);
        }
        let flip = |edge: Edge<'id>| if is_complemented(high) { not(edge) } else { edge };
        let children = [high, low].map(|child| self.store.clone_edge(self.borrow(flip(child))));
        let owned = self.store.level(level).get_or_insert(InnerNode::new(level, children)).map_err(|_| Stop::Memory)?;
        let edge = owned.raw();
        self.store.drop_edge(owned);
        Ok(flip(edge))
    }

    /// Grows the cache with the diagrams, so that a small model starts at once.
    fn resize_cache(&mut self) {
        let size = self.workspace.nodes.min(self.workspace.node_limit / 4).next_power_of_two().clamp(1 << 14, 1 << 23);
        if size > self.workspace.cache.len() {
            let empty = Entry { key: [u32::MAX; 3], result: Self::unbranded(self.one) };
            for entry in std::mem::replace(&mut self.workspace.cache, vec![empty; size]) {
                let slot = self.slot(entry.key);
                self.workspace.cache[slot] = entry;
            }
        }
    }

    fn unbranded(edge: Edge<'id>) -> Edge<'static> {
        // SAFETY: the lifetime only names the store, and a workspace serves a single one.
        unsafe { std::mem::transmute::<Edge<'id>, Edge<'static>>(edge) }
    }

    #[inline(always)]
    fn slot(&self, [one, two, three]: [u32; 3]) -> usize {
        let mixed = (u64::from(one) << 32 | u64::from(two)) ^ u64::from(three).wrapping_mul(0x2545_f491_4f6c_dd1d);
        let mixed = (mixed ^ mixed >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (mixed >> 38) as usize & (self.workspace.cache.len() - 1)
    }

    /// The cached result, or else one step of work is counted.
    #[inline(always)]
    fn recall(&mut self, key: [u32; 3]) -> Result<Option<Edge<'id>>, Stop> {
        let entry = self.workspace.cache[self.slot(key)];
        if entry.key == key {
            // SAFETY: the entry came from this store, and the cache is emptied after each collection of garbage.
            return Ok(Some(unsafe { std::mem::transmute::<Edge<'static>, Edge<'id>>(entry.result) }));
        }
        self.workspace.steps += 1;
        if self.workspace.steps.is_multiple_of(STEPS_BETWEEN_CHECKS) {
            self.check()?;
        }
        Ok(None)
    }

    #[inline(always)]
    fn remember(&mut self, key: [u32; 3], result: Edge<'id>) -> Result<Edge<'id>, Stop> {
        let slot = self.slot(key);
        self.workspace.cache[slot] = Entry { key, result: Self::unbranded(result) };
        Ok(result)
    }

    #[cold]
    fn check(&mut self) -> Result<(), Stop> {
        self.workspace.nodes = self.store.num_inner_nodes();
        self.workspace.peak_nodes = self.workspace.peak_nodes.max(self.workspace.nodes);
        self.resize_cache();
        match &self.workspace {
            workspace if (workspace.is_interrupted)() => Err(Stop::Interrupted),
            workspace if workspace.nodes > workspace.node_limit => Err(Stop::Memory),
            workspace if workspace.steps > workspace.step_limit => Err(Stop::Budget),
            _ => Ok(()),
        }
    }

    pub fn and(&mut self, f: Edge<'id>, g: Edge<'id>) -> Result<Edge<'id>, Stop> {
        let (f, g) = if key(f) < key(g) { (f, g) } else { (g, f) };
        if f == self.one || f == g {
            return Ok(g);
        }
        if f == not(self.one) || f == not(g) {
            return Ok(not(self.one));
        }
        let entry = [key(f), key(g), OPERATION];
        if let Some(known) = self.recall(entry)? {
            return Ok(known);
        }
        let (first, second) = (self.open(f), self.open(g));
        let top = first.0.min(second.0);
        let ((f1, f0), (g1, g0)) = (cofactors(f, first, top), cofactors(g, second, top));
        let (high, low) = (self.and(f1, g1)?, self.and(f0, g0)?);
        let result = match (top, high, low) {
            same if same == first => f,
            same if same == second => g,
            _ => self.node(top, high, low)?,
        };
        self.remember(entry, result)
    }

    pub fn or(&mut self, f: Edge<'id>, g: Edge<'id>) -> Result<Edge<'id>, Stop> {
        self.and(not(f), not(g)).map(not)
    }

    pub fn ite(&mut self, f: Edge<'id>, g: Edge<'id>, h: Edge<'id>) -> Result<Edge<'id>, Stop> {
        let (one, zero) = (self.one, not(self.one));
        match () {
            () if f == one || g == h => return Ok(g),
            () if f == zero => return Ok(h),
            () if h == zero || h == f => return self.and(f, g),
            () if h == one || h == not(f) => return self.or(not(f), g),
            () if g == zero || g == not(f) => return self.and(not(f), h),
            () if g == one || g == f => return self.or(f, h),
            () => {}
        }
        let entry = [key(f), key(g), key(h)];
        if let Some(known) = self.recall(entry)? {
            return Ok(known);
        }
        let (first, second, third) = (self.open(f), self.open(g), self.open(h));
        let top = first.0.min(second.0).min(third.0);
        let ((f1, f0), (g1, g0), (h1, h0)) =
            (cofactors(f, first, top), cofactors(g, second, top), cofactors(h, third, top));
        let (high, low) = (self.ite(f1, g1, h1)?, self.ite(f0, g0, h0)?);
        let result = self.node(top, high, low)?;
        self.remember(entry, result)
    }

    /// Conjunction, quantification and renaming in one pass.
    pub fn product(&mut self, f: Edge<'id>, g: Edge<'id>, levels: &Levels) -> Result<Edge<'id>, Stop> {
        if f == not(self.one) || g == not(self.one) {
            return Ok(not(self.one));
        }
        let (mut first, second) = (self.open(f), self.open(g));
        let root = first;
        if levels.actions.get(first.0 as usize).is_some_and(|action| action & AS_NEXT != 0) {
            first.0 += 1;
        }
        let top = first.0.min(second.0);
        let Some(&action) = levels.actions.get(top as usize) else { return self.and(f, g) };
        let entry = [key(f), key(g), OPERATION + 1 + levels.id];
        if let Some(known) = self.recall(entry)? {
            return Ok(known);
        }
        let ((f1, f0), (g1, g0)) = (cofactors(f, first, top), cofactors(g, second, top));
        let high = self.product(f1, g1, levels)?;
        let result = if action & QUANTIFY != 0 && high == self.one {
            high
        } else {
            let low = self.product(f0, g0, levels)?;
            match (top - u32::from(action & TO_CURRENT != 0), high, low) {
                _ if action & QUANTIFY != 0 => self.or(high, low)?,
                same if same == root => f,
                (level, ..) => self.node(level, high, low)?,
            }
        };
        self.remember(entry, result)
    }
}

#[inline(always)]
fn cofactors<'id>(
    edge: Edge<'id>,
    (level, high, low): (u32, Edge<'id>, Edge<'id>),
    top: u32,
) -> (Edge<'id>, Edge<'id>) {
    if level == top { (high, low) } else { (edge, edge) }
}
