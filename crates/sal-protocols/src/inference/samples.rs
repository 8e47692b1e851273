//! States that are taken to be reachable, as one column of bits for each atom.

use std::hash::BuildHasher;
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::atoms::{Atoms, Choice};
use super::pattern::{EACH, Literal, Pattern, Stage};

/// Some samples: words of bits, each with its number. None is zero.
pub(super) type Set = Vec<(u32, u64)>;

/// A search looks at so many words first, and then at eight times as many, since most patterns arise often.
const FIRST_WORDS: usize = 4;

#[derive(Clone)]
pub(super) struct Samples {
    columns: Vec<Vec<u64>>,
    count: usize,
    seen: FxHashSet<u64>,
}

impl Samples {
    pub fn new(atoms: &Atoms) -> Samples {
        Samples { columns: vec![Vec::new(); atoms.count()], count: 0, seen: FxHashSet::default() }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Returns whether it is new.
    pub fn add(&mut self, truths: &[bool]) -> bool {
        let words: Vec<u64> =
            truths.chunks(64).map(|bits| bits.iter().fold(0, |word, &bit| word << 1 | u64::from(bit))).collect();
        if !self.seen.insert(FxBuildHasher.hash_one(words)) {
            return false;
        }
        let (word, bit) = (self.count / 64, self.count % 64);
        for (column, &holds) in self.columns.iter_mut().zip(truths) {
            column.resize(word + 1, 0);
            column[word] |= u64::from(holds) << bit;
        }
        self.count += 1;
        true
    }

    pub fn holds(&self, atom: usize, sample: usize) -> bool {
        self.columns[atom][sample / 64] >> (sample % 64) & 1 == 1
    }

    /// Those of `set` in which `atom` has the truth `holds`.
    pub fn narrowed(&self, set: &[(u32, u64)], atom: usize, holds: bool) -> Set {
        let (column, flip) = (&self.columns[atom], if holds { 0 } else { u64::MAX });
        set.iter().map(|&(word, bits)| (word, bits & (column[word as usize] ^ flip))).filter(|it| it.1 != 0).collect()
    }

    fn all_in(&self, words: Range<usize>) -> Set {
        let bits = |word: usize| u64::MAX >> (64 * (word + 1)).saturating_sub(self.count);
        words.map(|word| (word as u32, bits(word))).collect()
    }

    /// Elements among which `pattern` arises, and samples from about the `first` on in which it does.
    pub fn find(&self, atoms: &Atoms, pattern: &Pattern, first: usize) -> Option<(Choice, Set)> {
        let (stages, mut choice, end) = (pattern.stages(), Choice::default(), self.count.div_ceil(64));
        let (mut from, mut length) = (first / 64, FIRST_WORDS);
        while from < end {
            let search = Search { samples: self, atoms, pattern };
            if let Some(set) = search.from(&stages, &mut choice, &self.all_in(from..end.min(from + length))) {
                return Some((choice, set));
            }
            (from, length) = (from + length, length * 8);
        }
        None
    }
}

struct Search<'a> {
    samples: &'a Samples,
    atoms: &'a Atoms,
    pattern: &'a Pattern,
}

impl Search<'_> {
    fn from(&self, stages: &[Stage], choice: &mut Choice, set: &Set) -> Option<Set> {
        let Some((stage, later)) = stages.split_first() else { return Some(set.clone()) };
        let Some(var) = stage.var else {
            let set = self.test(stage, None, choice, set)?;
            return self.from(later, choice, &set);
        };
        let domain = self.pattern.domains[var];
        (0..self.atoms.size(domain)).find_map(|element| {
            stage.differs_from.iter().all(|&other| choice.0[other] as usize != element).then_some(())?;
            choice.0[var] = element as u8;
            let set = self.test(stage, Some(self.atoms.presence(domain, element)), choice, set)?;
            self.from(later, choice, &set)
        })
    }

    fn column(&self, literal: &Literal, choice: &Choice) -> (&[u64], u64) {
        (&self.samples.columns[self.atoms.of(literal, choice)], if literal.holds { 0 } else { u64::MAX })
    }

    fn test(&self, stage: &Stage, presence: Option<usize>, choice: &mut Choice, set: &Set) -> Option<Set> {
        let mut columns = stage
            .literals
            .iter()
            .map(|literal| self.column(literal, choice))
            .chain(presence.map(|atom| (&self.samples.columns[atom][..], 0)));
        let mut set: Set = match columns.next() {
            Some((column, flip)) => set
                .iter()
                .map(|&(word, bits)| (word, bits & (column[word as usize] ^ flip)))
                .filter(|it| it.1 != 0)
                .collect(),
            None => set.clone(),
        };
        for (column, flip) in columns {
            set.retain_mut(|(word, bits)| {
                *bits &= column[*word as usize] ^ flip;
                *bits != 0
            });
        }
        for blanket in self.pattern.blanket.iter().filter(|_| stage.has_blanket) {
            for element in 0..self.atoms.size(blanket.domain) {
                choice.0[EACH as usize] = element as u8;
                let is_present = &self.samples.columns[self.atoms.presence(blanket.domain, element)];
                let columns: Vec<_> = blanket.literals.iter().map(|literal| self.column(literal, choice)).collect();
                set.retain_mut(|(word, bits)| {
                    let word = *word as usize;
                    *bits &= columns.iter().fold(!is_present[word], |any, (column, flip)| any | (column[word] ^ flip));
                    *bits != 0
                });
            }
        }
        (!set.is_empty()).then_some(set)
    }
}
