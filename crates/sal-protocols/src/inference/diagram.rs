//! All that the predicates say of one state.

use super::atoms::{Atoms, Choice};
use super::pattern::{Blanket, EACH, Literal, Pattern};
use super::vocabulary::Predicate;
use crate::instance::tuples;

/// The elements of a state fit the bits of a word.
const MOST_ELEMENTS: usize = 64;

/// What a literal costs more if the failure does not depend on it.
const ASIDE: u32 = 3;

const MOST_BLANKETS: usize = 4_000;
const BLANKET_LITERALS: usize = 3;

/// A part of a pattern that holds in the state. Its variables are the state's elements.
#[derive(Clone)]
pub(super) struct Fact<T> {
    pub says: T,
    pub cost: u32,
    /// A bit for each element that it names.
    pub elements: u64,
}

pub(super) struct Diagram {
    /// Each with its domain and its number there.
    pub elements: Vec<(usize, u8)>,
    /// Cheapest first.
    pub literals: Vec<Fact<Literal>>,
    /// For each domain, a bit for each of its elements.
    pub kinds: Vec<u64>,
}

/// The blankets over one domain that hold in a state, and have no literal to spare.
#[derive(Default)]
pub(super) struct Blankets {
    pub domain: usize,
    pub literals: Vec<Literal>,
    /// Cheapest first, as places among the literals.
    pub all: Vec<Fact<Vec<usize>>>,
}

fn named(literal: &Literal) -> u64 {
    literal.vars().fold(0, |elements, var| elements | 1 << var)
}

impl Diagram {
    /// `matters` tells of an atom whether the failure that the state leads to depends on it.
    pub fn new(
        atoms: &Atoms,
        predicates: &[Predicate],
        domains: usize,
        truths: &[bool],
        matters: impl Fn(usize) -> bool,
    ) -> Option<Diagram> {
        let present = |domain| {
            (0..atoms.size(domain))
                .filter(move |&it| truths[atoms.presence(domain, it)])
                .map(move |it| (domain, it as u8))
        };
        let elements: Vec<(usize, u8)> = (0..domains).flat_map(present).collect();
        (elements.len() <= MOST_ELEMENTS).then_some(())?;
        let mut kinds = vec![0; domains];
        elements.iter().enumerate().for_each(|(bit, it)| kinds[it.0] |= 1 << bit);
        let mut diagram = Diagram { elements, literals: Vec::new(), kinds };
        let itself = diagram.itself();
        for (at, predicate) in predicates.iter().enumerate() {
            for args in diagram.arguments(predicate, |_| Vec::new()) {
                let mut says = Literal::new(at, args, true);
                let atom = atoms.of(&says, &itself);
                says.holds = truths[atom];
                let cost = predicate.cost + if matters(atom) { 0 } else { ASIDE };
                let fact = Fact { says, cost, elements: named(&says) };
                diagram.literals.extend(predicate.only.is_none_or(|only| only == says.holds).then_some(fact));
            }
        }
        diagram.literals.sort_by_key(|it| (it.cost + it.elements.count_ones(), !it.says.holds));
        Some(diagram)
    }

    /// What naming these elements adds to a pattern. One that needs many of a kind may only have run out of them.
    pub fn cost_of(&self, elements: u64) -> u32 {
        self.kinds.iter().map(|kind| (elements & kind).count_ones()).map(|count| count * (count + 1) / 2).sum()
    }

    fn itself(&self) -> Choice {
        let mut choice = Choice::default();
        self.elements.iter().enumerate().for_each(|(var, it)| choice.0[var] = it.1);
        choice
    }

    /// Each tuple of elements for `predicate`, where a domain may have `more`.
    fn arguments(&self, predicate: &Predicate, more: impl Fn(usize) -> Vec<u8>) -> Vec<Vec<u8>> {
        let of = |&domain: &usize| -> Vec<u8> {
            (0..self.elements.len())
                .filter(|&it| self.elements[it].0 == domain)
                .map(|it| it as u8)
                .chain(more(domain))
                .collect()
        };
        let candidates: Vec<Vec<u8>> = predicate.domains.iter().map(of).collect();
        let places = tuples(&candidates.iter().map(Vec::len).collect::<Vec<_>>());
        places.map(|place| place.into_iter().zip(&candidates).map(|(at, all)| all[at]).collect()).collect()
    }

    /// They name only elements that are `allowed`.
    pub fn blankets(
        &self,
        atoms: &Atoms,
        predicates: &[Predicate],
        truths: &[bool],
        domain: usize,
        allowed: u64,
    ) -> Blankets {
        let own: Vec<u8> = self.elements.iter().filter(|it| it.0 == domain).map(|it| it.1).collect();
        let (everyone, mut choice) = ((1_u64 << own.len()) - 1, self.itself());
        let (mut blankets, mut covers) = (Blankets { domain, ..Blankets::default() }, Vec::new());
        for (at, predicate) in predicates.iter().enumerate().filter(|(_, it)| it.only.is_none()) {
            for args in self.arguments(predicate, |it| if it == domain { vec![EACH] } else { Vec::new() }) {
                let literal = Literal::new(at, args, true);
                if !literal.args().contains(&EACH) || named(&literal) & !allowed != 0 {
                    continue;
                }
                let cover = own.iter().enumerate().fold(0, |cover, (bit, &element)| {
                    choice.0[EACH as usize] = element;
                    cover | u64::from(truths[atoms.of(&literal, &choice)]) << bit
                });
                for (holds, cover) in [(true, cover), (false, everyone & !cover)].into_iter().filter(|it| it.1 != 0) {
                    blankets.literals.push(Literal { holds, ..literal });
                    covers.push(cover);
                }
            }
        }
        let mut pending: Vec<(Vec<usize>, u64)> = vec![(Vec::new(), 0)];
        for _ in 0..BLANKET_LITERALS {
            for (chosen, covered) in std::mem::take(&mut pending) {
                for next in chosen.last().map_or(0, |last| last + 1)..covers.len() {
                    let (new, covered) = (blankets.literals[next], covered | covers[next]);
                    let opposite = Literal { holds: !new.holds, ..new };
                    let is_opposite = |&at: &usize| blankets.literals[at] == opposite;
                    let others = |spared: usize| {
                        chosen.iter().filter(|&&at| at != spared).fold(covers[next], |all, &at| all | covers[at])
                    };
                    let adds_nothing = chosen.iter().fold(0, |all, &at| all | covers[at]) == covered;
                    if adds_nothing || chosen.iter().any(|at| is_opposite(at) || others(*at) == covered) {
                        continue;
                    }
                    let says = [&chosen[..], &[next]].concat();
                    if covered != everyone {
                        pending.push((says, covered));
                        continue;
                    }
                    let literals = || says.iter().map(|&at| &blankets.literals[at]);
                    let cost = 2 + literals().map(|it| predicates[it.predicate as usize].cost - 1).sum::<u32>();
                    let elements = literals().fold(0, |all, it| all | named(it));
                    blankets.all.push(Fact { says, cost, elements });
                }
            }
        }
        blankets.all.sort_by_key(|it| it.cost + it.elements.count_ones());
        blankets.all.truncate(MOST_BLANKETS);
        blankets
    }

    /// With the element that each of its variables was.
    pub fn pattern(&self, literals: Vec<Literal>, blanket: Option<Blanket>) -> (Pattern, Vec<usize>) {
        let (mut pattern, mut elements) = (Pattern { literals, blanket, ..Pattern::default() }, Vec::new());
        for literal in pattern.all_literals_mut() {
            for arg in literal.args[..literal.arity as usize].iter_mut().filter(|arg| **arg != EACH) {
                let var = elements.iter().position(|&it| it == *arg as usize).unwrap_or(elements.len());
                elements.extend((var == elements.len()).then_some(*arg as usize));
                *arg = var as u8;
            }
        }
        pattern.domains = elements.iter().map(|&element| self.elements[element].0).collect();
        for (var, domain) in pattern.domains.iter().enumerate() {
            let alike = (0..var).filter(|&other| pattern.domains[other] == *domain);
            pattern.distinct.extend(alike.map(|other| (other as u8, var as u8)));
        }
        (pattern, elements)
    }
}
