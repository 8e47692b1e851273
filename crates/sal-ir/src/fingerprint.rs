//! Hashes of meaning, for the verdict cache.

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::{Claim, Op, Sort, System, Term, Terms, VarId};

impl System {
    /// Equal for systems that were built the same way, whatever else their arenas hold. It covers the ids of
    /// variables and sorts, so a trace of one system is a trace of any other with its fingerprint.
    pub fn fingerprint(&self) -> [u8; 32] {
        let mut hasher = Hasher::new(&self.terms);
        let mut shape = System { terms: Terms::new(), spelling: Default::default(), ..self.clone() };
        shape.map_terms(|term| hasher.term(term));
        hasher.feed(&shape);
        for &var in self.vars.iter().chain(&self.rigid).chain(&self.choices()) {
            hasher.var(var);
        }
        hasher.finish()
    }
}

impl Claim {
    pub fn fingerprint(&self, terms: &Terms) -> [u8; 32] {
        let mut hasher = Hasher::new(terms);
        let numbers: Vec<Term> = self.terms().into_iter().map(|root| hasher.term(root)).collect();
        hasher.feed(&numbers);
        hasher.finish()
    }
}

struct Hasher<'a> {
    terms: &'a Terms,
    /// Terms numbered in the order of their first visit.
    numbers: FxHashMap<Term, Term>,
    sorts: Vec<Sort>,
    bytes: Vec<u8>,
}

impl<'a> Hasher<'a> {
    fn new(terms: &'a Terms) -> Hasher<'a> {
        Hasher { terms, numbers: FxHashMap::default(), sorts: Vec::new(), bytes: Vec::new() }
    }

    fn feed(&mut self, value: &impl Serialize) {
        postcard::to_io(value, &mut self.bytes).expect("plain data serialises");
    }

    fn term(&mut self, root: Term) -> Term {
        for term in self.terms.post_order_until([root], |term| self.numbers.contains_key(&term)) {
            let node = self.terms.node(term);
            let args: Vec<Term> = node.args.iter().map(|arg| self.numbers[arg]).collect();
            self.feed(&(&node.op, args));
            self.sort(node.sort);
            if let Op::Var(var, _) | Op::Forall(var) | Op::Exists(var) | Op::Lambda(var) = node.op {
                self.var(var);
            }
            self.numbers.insert(term, Term(self.numbers.len() as u32));
        }
        self.numbers[&root]
    }

    fn var(&mut self, var: VarId) {
        let info = self.terms.info(var);
        self.feed(&(&info.name, info.kind, &info.low, &info.high));
        self.sort(info.sort);
    }

    fn sort(&mut self, sort: Sort) {
        self.feed(&sort);
        if self.sorts.contains(&sort) {
            return;
        }
        self.sorts.push(sort);
        let kind = self.terms.sort_kind(sort);
        self.feed(kind);
        kind.parts().into_iter().for_each(|part| self.sort(part));
    }

    fn finish(self) -> [u8; 32] {
        blake3::hash(&self.bytes).into()
    }
}
