//! The variables that took part in the conflicts of this search, those of recent conflicts first.

const ABSENT: u32 = u32::MAX;
const DECAY: f64 = 0.95;

pub(super) struct Order {
    activity: Vec<f64>,
    increment: f64,
    heap: Vec<u32>,
    places: Vec<u32>,
    /// For each variable, the number of the last search in which it met a conflict.
    last_search: Vec<u64>,
    search: u64,
}

impl Order {
    pub fn new() -> Order {
        Order {
            activity: Vec::new(),
            increment: 1.0,
            heap: Vec::new(),
            places: Vec::new(),
            last_search: Vec::new(),
            search: 1,
        }
    }

    pub fn add_variable(&mut self) {
        self.activity.push(0.0);
        self.places.push(ABSENT);
        self.last_search.push(0);
    }

    pub fn begin_search(&mut self) {
        self.heap.drain(..).for_each(|var| self.places[var as usize] = ABSENT);
        self.search += 1;
    }

    #[inline]
    pub fn activity(&self, var: usize) -> f64 {
        self.activity[var]
    }

    /// Takes back a variable that has lost its value.
    #[inline]
    pub fn insert(&mut self, var: usize) {
        if self.last_search[var] == self.search && self.places[var] == ABSENT {
            self.heap.push(var as u32);
            self.rise(self.heap.len() - 1, var as u32);
        }
    }

    pub fn bump(&mut self, var: usize) {
        self.activity[var] += self.increment;
        self.last_search[var] = self.search;
        if self.places[var] != ABSENT {
            self.rise(self.places[var] as usize, var as u32);
        }
    }

    pub fn decay(&mut self) {
        self.increment /= DECAY;
        if self.increment > 1e100 {
            self.activity.iter_mut().chain([&mut self.increment]).for_each(|activity| *activity *= 1e-100);
        }
    }

    pub fn pop(&mut self) -> Option<usize> {
        let (first, last) = (*self.heap.first()?, self.heap.pop()?);
        self.places[first as usize] = ABSENT;
        let mut at = 0;
        while 2 * at + 1 < self.heap.len() {
            let left = 2 * at + 1;
            let child =
                left + usize::from(self.heap.get(left + 1).is_some_and(|&it| self.precedes(it, self.heap[left])));
            if !self.precedes(self.heap[child], last) {
                break;
            }
            self.put(at, self.heap[child]);
            at = child;
        }
        if first != last {
            self.put(at, last);
        }
        Some(first as usize)
    }

    fn precedes(&self, one: u32, other: u32) -> bool {
        self.activity[one as usize] > self.activity[other as usize]
    }

    fn put(&mut self, at: usize, var: u32) {
        (self.heap[at], self.places[var as usize]) = (var, at as u32);
    }

    fn rise(&mut self, mut at: usize, var: u32) {
        while at > 0 && self.precedes(var, self.heap[(at - 1) / 2]) {
            self.put(at, self.heap[(at - 1) / 2]);
            at = (at - 1) / 2;
        }
        self.put(at, var);
    }
}
