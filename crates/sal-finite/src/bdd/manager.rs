//! Binary decision diagrams over the bits of a circuit. A bit's next value lies just below its current one.

use std::cell::{Cell, RefCell};

use oxidd::bcdd::{BCDDFunction, BCDDManagerRef};
use oxidd::{BooleanFunction, Edge as _, Manager as _, ManagerRef};
use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::UBig;

use super::Stop;
use super::kernel::{Edge, Kernel, Levels, QUANTIFY, Workspace, is_complemented, not};
use super::sifting::{Link, Sifter};
use super::tuning::Tuning;
use crate::encode::{Bit, State};

pub type Bdd = BCDDFunction;
pub type Attempt<T> = Result<T, Stop>;

/// A node, its share of the unique table, and its share of the cache.
const BYTES_PER_NODE: u64 = 48;
const FIRST_COLLECTION: usize = 1 << 19;

/// What [`Manager::product`] does with the current and the next value of some bits.
pub struct Mask {
    id: u32,
    actions: Vec<(Bit, [u8; 2])>,
}

pub struct Manager {
    pub one: Bdd,
    pub zero: Bdd,
    pub tuning: Tuning,
    store: BCDDManagerRef,
    workspace: RefCell<Workspace>,
    /// The bits from the root down.
    order: Vec<Bit>,
    places: Vec<usize>,
    masks: Cell<u32>,
    collect_at: Cell<usize>,
}

impl Manager {
    pub fn new(order: Vec<Bit>, megabytes: u64, tuning: Tuning) -> Manager {
        // The store reserves all its room at once.
        let room = sal_ir::address_space::limit().map_or(u64::MAX, |limit| limit / 3);
        let node_limit = (megabytes.saturating_mul(1 << 20).min(room) / BYTES_PER_NODE).min(1 << 29) as usize;
        // The spare room keeps the library's own collector, which starts when the store is nearly full, asleep.
        let store = oxidd::bcdd::new_manager(node_limit + node_limit / 4 + (1 << 18), 16, 1);
        let (one, zero) = store.with_manager_exclusive(|store| {
            store.add_vars(2 * order.len() as u32);
            (Bdd::t(store), Bdd::f(store))
        });
        let mut places = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &bit)| places[bit] = place);
        Manager {
            one,
            zero,
            tuning,
            store,
            workspace: RefCell::new(Workspace::new(node_limit)),
            order,
            places,
            masks: Cell::new(0),
            collect_at: Cell::new(FIRST_COLLECTION.min(node_limit / 2)),
        }
    }

    pub fn interrupt_when(&self, is_interrupted: impl Fn() -> bool + 'static) {
        self.workspace.borrow_mut().is_interrupted = Box::new(is_interrupted);
    }

    /// For loops whose operations may all be answered from the cache.
    pub fn poll(&self) -> Attempt<()> {
        let mut workspace = self.workspace.borrow_mut();
        workspace.steps += 16;
        match () {
            () if (workspace.is_interrupted)() => Err(Stop::Interrupted),
            () if workspace.steps > workspace.step_limit => Err(Stop::Budget),
            () => Ok(()),
        }
    }

    pub fn steps(&self) -> u64 {
        self.workspace.borrow().steps
    }

    /// Gives up on `work` after about `steps` steps.
    pub fn within_budget<T>(&self, steps: u64, work: impl FnOnce() -> Attempt<T>) -> Attempt<Option<T>> {
        let outer = self.workspace.borrow().step_limit;
        self.workspace.borrow_mut().step_limit = outer.min(self.steps().saturating_add(steps));
        let result = work();
        self.workspace.borrow_mut().step_limit = outer;
        match result {
            Err(Stop::Budget) if self.steps() <= outer => Ok(None),
            result => result.map(Some),
        }
    }

    pub fn peak_nodes(&self) -> usize {
        self.workspace.borrow().peak_nodes.max(self.store.with_manager_shared(|store| store.num_inner_nodes()))
    }

    pub fn place(&self, bit: Bit) -> usize {
        self.places[bit]
    }

    pub fn bit_at(&self, place: usize) -> Bit {
        self.order[place]
    }

    fn inspect<T>(&self, look: impl for<'a, 'id> FnOnce(&mut Kernel<'a, 'id>) -> T) -> T {
        self.store
            .with_manager_exclusive(|store| look(&mut Kernel::new(store, &mut self.workspace.borrow_mut(), &self.one)))
    }

    fn compute(&self, operation: impl for<'a, 'id> Fn(&mut Kernel<'a, 'id>) -> Attempt<Edge<'id>>) -> Attempt<Bdd> {
        let attempt = || self.inspect(|kernel| operation(kernel).map(|edge| kernel.function(edge)));
        if self.workspace.borrow().nodes > self.collect_at.get() {
            self.collect_garbage();
        }
        match attempt() {
            Err(Stop::Memory) if self.collect_garbage() => attempt(),
            result => result,
        }
    }

    /// Whether there is room to go on.
    fn collect_garbage(&self) -> bool {
        let mut workspace = self.workspace.borrow_mut();
        workspace.nodes = self.store.with_manager_exclusive(|store| (store.gc(), store.num_inner_nodes()).1);
        self.collect_at.set(self.collect_at.get().max(4 * workspace.nodes));
        workspace.nodes < workspace.node_limit / 4 * 3
    }

    pub fn var(&self, bit: Bit, next: bool) -> Attempt<Bdd> {
        let level = 2 * self.place(bit) as u32 + u32::from(next);
        self.inspect(|kernel| kernel.node(level, kernel.one, not(kernel.one)).map(|edge| kernel.function(edge)))
    }

    /// The first place in the order that `f` reads; past all, for a constant.
    pub fn top(&self, f: &Bdd) -> usize {
        self.inspect(|kernel| kernel.open(kernel.edge(f)).0 as usize / 2)
    }

    /// A set with the bit at `place`, which is not below its top, true and false.
    pub fn split(&self, set: &Bdd, place: usize) -> [Bdd; 2] {
        self.inspect(|kernel| match kernel.open(kernel.edge(set)) {
            (level, high, low) if level as usize == 2 * place => [kernel.function(high), kernel.function(low)],
            _ => [set.clone(), set.clone()],
        })
    }

    /// The inverse of [`Manager::split`].
    pub fn join(&self, place: usize, high: &Bdd, low: &Bdd) -> Attempt<Bdd> {
        self.compute(|kernel| kernel.node(2 * place as u32, kernel.edge(high), kernel.edge(low)))
    }

    pub fn not(&self, f: &Bdd) -> Bdd {
        self.inspect(|kernel| kernel.function(not(kernel.edge(f))))
    }

    pub fn and(&self, f: &Bdd, g: &Bdd) -> Attempt<Bdd> {
        self.compute(|kernel| kernel.and(kernel.edge(f), kernel.edge(g)))
    }

    pub fn or(&self, f: &Bdd, g: &Bdd) -> Attempt<Bdd> {
        self.compute(|kernel| kernel.or(kernel.edge(f), kernel.edge(g)))
    }

    pub fn minus(&self, f: &Bdd, g: &Bdd) -> Attempt<Bdd> {
        self.compute(|kernel| kernel.and(kernel.edge(f), not(kernel.edge(g))))
    }

    /// Each operand comes with whether it is negated.
    pub fn ite(&self, operands: [(&Bdd, bool); 3]) -> Attempt<Bdd> {
        self.compute(|kernel| {
            let [f, g, h] = operands.map(|(f, negated)| if negated { not(kernel.edge(f)) } else { kernel.edge(f) });
            kernel.ite(f, g, h)
        })
    }

    pub fn iff(&self, f: &Bdd, g: &Bdd) -> Attempt<Bdd> {
        self.ite([(f, false), (g, false), (g, true)])
    }

    /// Whether `f` and `g` have a member in common.
    pub fn meet(&self, f: &Bdd, g: &Bdd) -> Attempt<bool> {
        Ok(self.and(f, g)? != self.zero)
    }

    pub fn mask(&self, actions: Vec<(Bit, [u8; 2])>) -> Mask {
        Mask { id: self.masks.replace(self.masks.get() + 1), actions }
    }

    pub fn product(&self, f: &Bdd, g: &Bdd, mask: &Mask) -> Attempt<Bdd> {
        self.compute(|kernel| {
            let places = &self.places;
            let mut actions = vec![0; mask.actions.iter().map(|&(bit, _)| 2 * places[bit] + 2).max().unwrap_or(0)];
            for &(bit, [current, next]) in &mask.actions {
                actions[2 * places[bit]] |= current;
                actions[2 * places[bit] + 1] |= next;
            }
            kernel.product(kernel.edge(f), kernel.edge(g), &Levels { id: mask.id, actions: &actions })
        })
    }

    /// Quantifies both values of `bits` existentially.
    pub fn exists(&self, f: &Bdd, bits: impl IntoIterator<Item = Bit>) -> Attempt<Bdd> {
        self.product(f, &self.one, &self.mask(bits.into_iter().map(|bit| (bit, [QUANTIFY; 2])).collect()))
    }

    /// Calls `visit` with the level of each node, until it says no.
    fn walk(&self, f: &Bdd, mut visit: impl FnMut(u32) -> bool) {
        self.inspect(|kernel| {
            let (mut seen, mut pending) = (FxHashSet::default(), vec![kernel.edge(f)]);
            while let Some(edge) = pending.pop() {
                let (level, high, low) = kernel.open(edge);
                if level != u32::MAX && seen.insert(edge.node_id() as u32) {
                    if !visit(level) {
                        return;
                    }
                    pending.extend([high, low]);
                }
            }
        });
    }

    /// The number of nodes, or `limit` if there are more.
    pub fn size_up_to(&self, f: &Bdd, limit: usize) -> usize {
        let mut size = 0;
        self.walk(f, |_| (size += 1, size < limit).1);
        size
    }

    /// It takes time only in proportion to `first`.
    pub fn smaller<'a>(&self, first: &'a Bdd, second: &'a Bdd) -> &'a Bdd {
        let size = self.size_up_to(first, usize::MAX);
        if self.size_up_to(second, size + 1) <= size { second } else { first }
    }

    /// Each bit that `f` reads, with whether it reads the next value.
    pub fn support(&self, f: &Bdd) -> FxHashSet<(Bit, bool)> {
        let mut support = FxHashSet::default();
        let order = &self.order;
        self.walk(f, |level| (support.insert((order[level as usize / 2], level % 2 == 1)), true).1);
        support
    }

    pub fn evaluate(&self, f: &Bdd, value: impl Fn(Bit, bool) -> bool) -> bool {
        let order = &self.order;
        self.inspect(|kernel| {
            let mut edge = kernel.edge(f);
            while let (level, high, low) = kernel.open(edge)
                && level != u32::MAX
            {
                edge = if value(order[level as usize / 2], level % 2 == 1) { high } else { low };
            }
            edge == kernel.one
        })
    }

    pub fn contains(&self, set: &Bdd, state: &State) -> bool {
        self.evaluate(set, |bit, _| state[bit])
    }

    /// A member of a set that is not empty, as like `near` as a greedy choice makes it.
    pub fn pick(&self, set: &Bdd, near: Option<&State>) -> Attempt<State> {
        let order = &self.order;
        let mut state = near.cloned().unwrap_or_else(|| vec![false; order.len()]);
        self.inspect(|kernel| {
            let (mut edge, zero) = (kernel.edge(set), not(kernel.one));
            while let (level, high, low) = kernel.open(edge)
                && level != u32::MAX
            {
                let value = &mut state[order[level as usize / 2]];
                *value = low == zero || (*value && high != zero);
                edge = if *value { high } else { low };
            }
            if edge == zero { Err(Stop::NoWitness) } else { Ok(state) }
        })
    }

    /// The states that agree with `state` on `bits`.
    pub fn cube(&self, state: &State, bits: &[Bit]) -> Attempt<Bdd> {
        self.compute(|kernel| {
            let mut levels: Vec<(usize, bool)> = bits.iter().map(|&bit| (2 * self.place(bit), state[bit])).collect();
            levels.sort_unstable();
            let zero = not(kernel.one);
            levels.into_iter().try_rfold(kernel.one, |rest, (level, value)| match value {
                true => kernel.node(level as u32, rest, zero),
                false => kernel.node(level as u32, zero, rest),
            })
        })
    }

    /// An order in which `roots` are much smaller, if about `steps` steps find one. Bits move first with the others
    /// of their `word`, then alone.
    pub fn better_order(&self, roots: &[Bdd], word: impl Fn(Bit) -> Option<usize>, steps: u64) -> Option<Vec<Bit>> {
        fn copy<'id>(
            kernel: &Kernel<'_, 'id>,
            edge: Edge<'id>,
            sifter: &mut Sifter,
            known: &mut FxHashMap<Edge<'id>, Link>,
        ) -> Link {
            if is_complemented(edge) {
                return copy(kernel, not(edge), sifter, known) ^ 1;
            } else if let Some(&link) = known.get(&edge) {
                return link;
            }
            let (level, high, low) = kernel.open(edge);
            let children = [high, low].map(|child| copy(kernel, child, sifter, known));
            *known.entry(edge).or_insert(sifter.node(level, children))
        }
        let mut sifter = Sifter::new(2 * self.order.len());
        self.inspect(|kernel| {
            let mut known = FxHashMap::from_iter([(kernel.one, 0)]);
            for root in roots {
                let link = copy(kernel, kernel.edge(root), &mut sifter, &mut known);
                sifter.node(0, [link, link]);
            }
            known.into_values().filter(|&link| link != 0).for_each(|link| sifter.release(link));
        });
        let (before, bit) = (sifter.size(), |var: u32| self.order[var as usize / 2]);
        let go_on = |work: u64| work < steps && !(self.workspace.borrow().is_interrupted)();
        sifter.sift(|one, other| word(bit(one)) == word(bit(other)), go_on);
        sifter.sift(|one, other| bit(one) == bit(other), go_on);
        let pays = 100 * sifter.size() < self.tuning.worthwhile_percent * before;
        pays.then(|| sifter.order.iter().step_by(2).map(|&var| bit(var)).collect())
    }

    /// The members of a set that reads the current values of `bits` bits.
    pub fn count(&self, set: &Bdd, bits: usize) -> UBig {
        fn count<'id>(kernel: &Kernel<'_, 'id>, edge: Edge<'id>, known: &mut FxHashMap<Edge<'id>, UBig>) -> UBig {
            if let Some(count) = known.get(&edge) {
                return count.clone();
            }
            let (_, high, low) = kernel.open(edge);
            let mean = (count(kernel, high, known) + count(kernel, low, known)) >> 1;
            known.entry(edge).or_insert(mean).clone()
        }
        self.inspect(|kernel| {
            let constants = [(kernel.one, UBig::ONE << bits), (not(kernel.one), UBig::ZERO)];
            count(kernel, kernel.edge(set), &mut constants.into_iter().collect())
        })
    }
}
