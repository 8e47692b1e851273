//! Finds the cheapest pattern that arises in one state and in no sample.
//!
//! That is a least hitting set: a pattern must have a part that fails in each sample, however the elements are matched.
//! The matches are found only as they are needed.

use fastrand::Rng;
use sal_ir::Control;

use super::atoms::{Atoms, Choice};
use super::diagram::{Blankets, Diagram, Fact};
use super::pattern::{Blanket, EACH, Literal, Pattern};
use super::samples::{Samples, Set};

/// The work after which a search gives up, in nodes.
const EFFORT: usize = 400_000;

/// A pattern gains no further variables beyond these.
const MOST_VARIABLES: usize = 10;

/// Of the places that one variable has, so many may go to a new one.
const MOST_PLACES: usize = 6;

#[derive(Clone)]
struct Bits(Vec<u64>);

impl Bits {
    fn of(bits: impl Iterator<Item = bool>) -> Bits {
        let mut words = Vec::new();
        for (at, bit) in bits.enumerate() {
            words.resize(at / 64 + 1, 0);
            words[at / 64] |= u64::from(bit) << (at % 64);
        }
        Bits(words)
    }

    fn has(&self, at: usize) -> bool {
        self.0[at / 64] >> (at % 64) & 1 == 1
    }

    fn remove(&mut self, at: usize) {
        self.0[at / 64] &= !(1 << (at % 64));
    }

    fn and(&self, other: &Bits) -> Bits {
        Bits(self.0.iter().zip(&other.0).map(|(one, other)| one & other).collect())
    }

    fn count_common(&self, other: &Bits) -> u32 {
        self.0.iter().zip(&other.0).map(|(one, other)| (one & other).count_ones()).sum()
    }

    fn ones(&self) -> impl Iterator<Item = usize> {
        let of_word = |(at, &word): (usize, &u64)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|&rest| rest != 0).map(move |rest| at * 64 + rest.trailing_zeros() as usize)
        };
        self.0.iter().enumerate().flat_map(of_word)
    }
}

/// What fails in one sample under one matching of the elements.
struct Miss {
    literals: Bits,
    /// For each domain of blankets.
    blankets: Vec<Bits>,
}

/// A pattern in the making.
#[derive(Clone)]
struct Draft {
    chosen: Vec<usize>,
    cost: u32,
    elements: u64,
    /// The literals that it may still take.
    allowed: Bits,
    /// The misses that it has no part of, among the first `known`.
    open: Vec<usize>,
    known: usize,
    /// The domain of its blanket, and the blankets that are part of each miss that was left to them.
    blanket: Option<(usize, Bits)>,
}

impl Draft {
    fn cost_with<T>(&self, fact: &Fact<T>, diagram: &Diagram) -> u32 {
        self.cost + fact.cost + diagram.cost_of(self.elements | fact.elements)
    }
}

pub(super) struct Separation<'a> {
    atoms: &'a Atoms,
    samples: &'a Samples,
    diagram: &'a Diagram,
    /// Each with the literals that may stand beside one.
    blankets: Vec<(Blankets, Bits)>,
    control: &'a Control,
    rng: Rng,
    misses: Vec<Miss>,
    limit: u32,
    /// The least cost that was beyond the limit.
    next_limit: u32,
    work: usize,
}

impl<'a> Separation<'a> {
    /// Each of `blankets` comes with the elements that a pattern with one may name.
    pub fn new(
        atoms: &'a Atoms,
        samples: &'a Samples,
        diagram: &'a Diagram,
        blankets: Vec<(Blankets, u64)>,
        control: &'a Control,
    ) -> Separation<'a> {
        let beside = |(blankets, allowed): (Blankets, u64)| {
            (blankets, Bits::of(diagram.literals.iter().map(|it| it.elements & !allowed == 0)))
        };
        let (blankets, rng) = (blankets.into_iter().map(beside).collect(), Rng::with_seed(0));
        Separation {
            atoms,
            samples,
            diagram,
            blankets,
            control,
            rng,
            misses: Vec::new(),
            limit: 0,
            next_limit: 0,
            work: 0,
        }
    }

    pub fn cheapest(&mut self, most: u32) -> Option<Pattern> {
        let allowed = Bits::of(self.diagram.literals.iter().map(|_| true));
        let empty =
            Draft { chosen: Vec::new(), cost: 0, elements: 0, allowed, open: Vec::new(), known: 0, blanket: None };
        while self.next_limit <= most && self.work < EFFORT {
            self.limit = std::mem::replace(&mut self.next_limit, u32::MAX);
            if let Some(pattern) = self.search(empty.clone()) {
                return Some(self.generalised(pattern));
            }
        }
        None
    }

    fn is_affordable(&mut self, cost: u32) -> bool {
        if cost > self.limit {
            self.next_limit = self.next_limit.min(cost);
        }
        cost <= self.limit
    }

    /// The cheapest of the draft's blankets, if it can afford that.
    fn blanket_for(&mut self, draft: &Draft) -> Option<usize> {
        let (domain, viable) = draft.blanket.as_ref()?;
        let all = &self.blankets[*domain].0.all;
        let (at, cost) = viable.ones().map(|at| (at, draft.cost_with(&all[at], self.diagram))).min_by_key(|it| it.1)?;
        self.is_affordable(cost).then_some(at)
    }

    fn search(&mut self, mut draft: Draft) -> Option<Pattern> {
        self.work += 1;
        if self.work.is_multiple_of(1024) && self.control.should_stop() {
            self.work = EFFORT;
        }
        let blanket = if draft.blanket.is_some() { Some(self.blanket_for(&draft)?) } else { None };
        while self.work < EFFORT {
            let is_open = |&at: &usize| !draft.chosen.iter().any(|&literal| self.misses[at].literals.has(literal));
            let new: Vec<usize> = (draft.known..self.misses.len()).filter(is_open).collect();
            draft.open.extend(new);
            draft.known = self.misses.len();
            if !draft.open.is_empty() {
                return self.branch(draft);
            }
            let literals = draft.chosen.iter().map(|&at| self.diagram.literals[at].says).collect();
            let blanket = draft.blanket.as_ref().zip(blanket).map(|((domain, _), at)| {
                let Blankets { domain, literals, all } = &self.blankets[*domain].0;
                Blanket { domain: *domain, literals: all[at].says.iter().map(|&at| literals[at]).collect() }
            });
            let (pattern, elements) = self.diagram.pattern(literals, blanket);
            let Some((choice, set)) = self.samples.find(self.atoms, &pattern, 0) else { return Some(pattern) };
            self.work += 100;
            let miss = self.nearest_miss(elements.into_iter().zip(choice.0), set);
            self.misses.push(miss);
        }
        None
    }

    fn branch(&mut self, mut draft: Draft) -> Option<Pattern> {
        let width = |&at: &usize| self.misses[draft.open[at]].literals.count_common(&draft.allowed);
        let narrowest = (0..draft.open.len()).min_by_key(width)?;
        let miss = draft.open.swap_remove(narrowest);
        let diagram = self.diagram;
        for literal in self.misses[miss].literals.and(&draft.allowed).ones().collect::<Vec<usize>>() {
            let fact = &diagram.literals[literal];
            draft.allowed.remove(literal);
            if self.is_affordable(draft.cost_with(fact, diagram)) {
                let found = self.search(Draft {
                    chosen: [&draft.chosen[..], &[literal]].concat(),
                    cost: draft.cost + fact.cost,
                    elements: draft.elements | fact.elements,
                    open: draft.open.iter().copied().filter(|&at| !self.misses[at].literals.has(literal)).collect(),
                    allowed: draft.allowed.clone(),
                    blanket: draft.blanket.clone(),
                    known: draft.known,
                });
                if found.is_some() {
                    return found;
                }
            }
        }
        (0..self.blankets.len()).find_map(|domain| {
            let (failing, beside) = (&self.misses[miss].blankets[domain], &self.blankets[domain].1);
            let viable = match &draft.blanket {
                Some((own, viable)) => (*own == domain).then(|| viable.and(failing))?,
                None => draft.chosen.iter().all(|&literal| beside.has(literal)).then(|| failing.clone())?,
            };
            let allowed = draft.allowed.and(beside);
            self.search(Draft { allowed, blanket: Some((domain, viable)), ..draft.clone() })
        })
    }

    /// Extends a matching of some elements, in the samples of `set`, so that little fails.
    fn nearest_miss(&mut self, matched: impl Iterator<Item = (usize, u8)>, mut set: Set) -> Miss {
        let (atoms, samples, diagram) = (self.atoms, self.samples, self.diagram);
        let (mut choice, mut done) = (Choice::default(), 0_u64);
        for (element, image) in matched {
            (choice.0[element], done) = (image, done | 1 << element);
        }
        // Keeps the samples that agree with each literal that has become testable, as long as any does.
        let agree = |choice: &Choice, mut set: Set, before: u64, now: u64| {
            let new = diagram
                .literals
                .iter()
                .filter(|it| it.elements & !now == 0 && (before == u64::MAX || it.elements & !before != 0));
            let mut failures = 0;
            for Fact { says, .. } in new {
                match samples.narrowed(&set, atoms.of(says, choice), says.holds) {
                    none if none.is_empty() => failures += 1,
                    some => set = some,
                }
            }
            (failures, set)
        };
        set = agree(&choice, set, u64::MAX, done).1;
        let mut rest: Vec<usize> = (0..diagram.elements.len()).filter(|element| done >> element & 1 == 0).collect();
        self.rng.shuffle(&mut rest);
        for element in rest {
            let domain = diagram.elements[element].0;
            let is_taken = |image: usize| {
                (0..diagram.elements.len())
                    .any(|it| done >> it & 1 == 1 && diagram.elements[it].0 == domain && choice.0[it] as usize == image)
            };
            let attempts = (0..atoms.size(domain)).filter(|&image| !is_taken(image)).filter_map(|image| {
                let set =
                    Some(samples.narrowed(&set, atoms.presence(domain, image), true)).filter(|it| !it.is_empty())?;
                let mut choice = choice.clone();
                choice.0[element] = image as u8;
                Some((agree(&choice, set, done, done | 1 << element), image))
            });
            if let Some(((_, best), image)) = attempts.min_by_key(|it| it.0.0) {
                (set, choice.0[element], done) = (best, image as u8, done | 1 << element);
            }
        }
        let sample = set[0].0 as usize * 64 + set[0].1.trailing_zeros() as usize;
        let holds =
            |literal: &Literal, choice: &Choice| samples.holds(atoms.of(literal, choice), sample) == literal.holds;
        let literals =
            Bits::of(diagram.literals.iter().map(|it| it.elements & !done != 0 || !holds(&it.says, &choice)));
        let mut failing = |(Blankets { domain, literals, all }, _): &(Blankets, Bits)| {
            let present: Vec<usize> =
                (0..atoms.size(*domain)).filter(|&it| samples.holds(atoms.presence(*domain, it), sample)).collect();
            let exceptions = |literal: &Literal| {
                present.iter().fold(0_u64, |exceptions, &element| {
                    choice.0[EACH as usize] = element as u8;
                    exceptions | u64::from(!holds(literal, &choice)) << element
                })
            };
            let exceptions: Vec<u64> = literals.iter().map(exceptions).collect();
            Bits::of(all.iter().map(|it| {
                it.elements & !done != 0 || it.says.iter().fold(u64::MAX, |all, &at| all & exceptions[at]) != 0
            }))
        };
        Miss { literals, blankets: self.blankets.iter().map(&mut failing).collect() }
    }

    /// Gives up each demand that two variables differ, or that two places have one variable, that the samples allow.
    fn generalised(&self, mut pattern: Pattern) -> Pattern {
        let never_arises = |pattern: &Pattern| self.samples.find(self.atoms, pattern, 0).is_none();
        for at in (0..pattern.distinct.len()).rev() {
            let mut looser = pattern.clone();
            looser.distinct.remove(at);
            if never_arises(&looser) {
                pattern = looser;
            }
        }
        let mut var = 0;
        while var < pattern.domains.len() && pattern.domains.len() < MOST_VARIABLES {
            let places =
                pattern.all_literals().flat_map(Literal::vars).filter(|&it| it == var).count().min(MOST_PLACES);
            let mut splits: Vec<u32> = (1..(1 << places) - 1).collect();
            splits.sort_by_key(|split| split.count_ones());
            match splits.into_iter().map(|split| pattern.split(var, split)).find(never_arises) {
                Some(looser) => pattern = looser,
                None => var += 1,
            }
        }
        pattern
    }
}
