//! The predicates at each tuple of an instance's elements.

use rustc_hash::FxHashSet;
use sal_ir::Term;

use super::pattern::{EACH, Literal, Pattern, Stage};
use super::vocabulary::Predicate;
use crate::instance::{Instance, Machine, NodeId, tuples};

pub(super) struct Atoms {
    /// First, for each element of each domain, that it is present.
    formulas: Vec<Term>,
    nodes: Vec<NodeId>,
    /// For each atom, those that say that its arguments are present.
    needs: Vec<Vec<usize>>,
    /// For each atom that has no quantifier, the state variables that it reads.
    reads: Vec<Vec<NodeId>>,
    /// For each domain, its size and the atom of its first element.
    universes: Vec<(usize, usize)>,
    /// For each predicate, its first atom and the sizes of its domains.
    tables: Vec<(usize, Vec<usize>)>,
}

/// An element for each variable of a pattern, and then for [`EACH`].
#[derive(Clone)]
pub(super) struct Choice(pub [u8; 256]);

impl Default for Choice {
    fn default() -> Choice {
        Choice([0; 256])
    }
}

impl Atoms {
    pub fn new(instance: &Instance, predicates: &[Predicate], machine: &mut Machine) -> Atoms {
        let (mut formulas, mut needs, mut universes, mut tables) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for universe in &instance.universes {
            universes.push((universe.values.len(), formulas.len()));
            formulas.extend(&universe.is_present);
        }
        needs.resize(formulas.len(), Vec::new());
        let (terms, mut reads) = (instance.terms(), needs.clone());
        for Predicate { holds, slots, domains, only, .. } in predicates {
            tables.push((formulas.len(), instance.shape(domains)));
            for place in tuples(&instance.shape(domains)) {
                formulas.push(instance.ground_at(*holds, slots, domains, &place));
                let vars = instance.system.state_vars(formulas.last().copied().filter(|_| only.is_none()));
                reads.push(vars.into_iter().map(|var| machine.compile(terms.var(var))).collect());
                needs.push(domains.iter().zip(place).map(|(&domain, at)| universes[domain].1 + at).collect());
            }
        }
        let nodes = formulas.iter().map(|&formula| machine.compile(formula)).collect();
        Atoms { formulas, nodes, needs, reads, universes, tables }
    }

    pub fn count(&self) -> usize {
        self.formulas.len()
    }

    pub fn size(&self, domain: usize) -> usize {
        self.universes[domain].0
    }

    pub fn presence(&self, domain: usize, element: usize) -> usize {
        self.universes[domain].1 + element
    }

    #[inline]
    pub fn of(&self, literal: &Literal, choice: &Choice) -> usize {
        let (first, sizes) = &self.tables[literal.predicate as usize];
        first + sizes.iter().zip(&literal.args).fold(0, |at, (size, &arg)| at * size + choice.0[arg as usize] as usize)
    }

    /// The truth of each in the machine's state. One about an element that is absent is false.
    pub fn read(&self, machine: &mut Machine) -> Vec<bool> {
        let mut truths: Vec<bool> = Vec::with_capacity(self.count());
        for (&node, needs) in self.nodes.iter().zip(&self.needs) {
            truths.push(needs.iter().all(|&it| truths[it]) && machine.value(node) == 1.0);
        }
        truths
    }

    /// Whether `atom` reads only variables among `causes`.
    pub fn is_about(&self, atom: usize, causes: &FxHashSet<NodeId>) -> bool {
        self.reads[atom].iter().all(|var| causes.contains(var))
    }

    /// That `pattern` arises in the instance. With `up_to_symmetry`, of the choices that a renaming of uninterpreted
    /// elements turns into each other it tries only one.
    pub fn arises(&self, instance: &Instance, pattern: &Pattern, up_to_symmetry: bool) -> Term {
        let is_symmetric = |domain: usize| up_to_symmetry && instance.family.domains[domain].last.is_some();
        let unused = (0..self.universes.len()).map(|domain| if is_symmetric(domain) { 0 } else { self.size(domain) });
        self.arises_from(instance, pattern, &pattern.stages(), &mut Choice::default(), &unused.collect::<Vec<_>>())
    }

    /// `unused` has for each domain the first element that may stand for all later ones.
    fn arises_from(
        &self,
        instance: &Instance,
        pattern: &Pattern,
        stages: &[Stage],
        choice: &mut Choice,
        unused: &[usize],
    ) -> Term {
        let terms = instance.terms();
        let Some((stage, later)) = stages.split_first() else { return Term::TRUE };
        let formula = |literal: &Literal, choice: &Choice| match self.formulas[self.of(literal, choice)] {
            atom if literal.holds => atom,
            atom => terms.not(atom),
        };
        let here = |choice: &mut Choice, unused: &[usize]| {
            let mut conjuncts: Vec<Term> = stage.literals.iter().map(|literal| formula(literal, choice)).collect();
            for blanket in pattern.blanket.iter().filter(|_| stage.has_blanket) {
                for element in 0..self.size(blanket.domain) {
                    choice.0[EACH as usize] = element as u8;
                    let is_absent = terms.not(self.formulas[self.presence(blanket.domain, element)]);
                    conjuncts.push(terms.or(blanket.literals.iter().map(|it| formula(it, choice)).chain([is_absent])));
                }
            }
            match terms.and(conjuncts) {
                Term::FALSE => Term::FALSE,
                own => terms.and([own, self.arises_from(instance, pattern, later, choice, unused)]),
            }
        };
        let Some(var) = stage.var else { return here(choice, unused) };
        let (domain, mut cases) = (pattern.domains[var], Vec::new());
        for element in 0..self.size(domain).min(unused[domain] + 1) {
            if stage.differs_from.iter().all(|&other| choice.0[other] as usize != element) {
                choice.0[var] = element as u8;
                let mut unused = unused.to_vec();
                unused[domain] = unused[domain].max(element + 1);
                cases.push(terms.and([self.formulas[self.presence(domain, element)], here(choice, &unused)]));
            }
        }
        terms.or(cases)
    }
}
