//! How many elements each domain of a family may have.

use sal_ir::{Domain, Family, IBig, Sort, SortKind, System, Term, VarId};

/// No instance has more scalars.
const MOST_CELLS: usize = 6_000;

/// Nor more elements in an open domain.
const MOST_ELEMENTS: usize = 8;

/// An index type with no more values keeps them all.
const FEW_VALUES: u64 = 16;

/// For each domain. One that nothing uses has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Sizes(Vec<usize>);

fn family(system: &System) -> &Family {
    system.family.as_ref().expect("only a family has sizes")
}

fn all_vars(system: &System) -> impl Iterator<Item = VarId> {
    system.rigid.iter().chain(&system.vars).copied().chain(system.choices())
}

fn fixed_size(system: &System, domain: &Domain) -> Option<usize> {
    system.terms.domain_size(domain.element).filter(|&size| size <= FEW_VALUES).map(|size| size as usize)
}

/// How many of its indices any one of the arrays `among` has in `domain`.
pub(crate) fn most_places(system: &System, domain: usize, among: &[VarId]) -> usize {
    let tables = family(system).arrays.iter().filter(|table| among.contains(&table.var));
    tables.map(|table| table.domains.iter().filter(|&&it| it == domain).count()).max().unwrap_or(0)
}

impl Sizes {
    pub fn exactly(sizes: Vec<usize>) -> Sizes {
        Sizes(sizes)
    }

    /// `size` for each domain that is open. `None` if the family has no instances of scalars, or only large ones.
    pub fn uniform(system: &System, size: usize) -> Option<Sizes> {
        let (terms, family) = (&system.terms, family(system));
        let mut sizes: Vec<usize> = family.domains.iter().map(|it| if it.last.is_some() { size } else { 0 }).collect();
        for var in all_vars(system) {
            let sort = terms.info(var).sort;
            let domains = family.table(var).map_or(&[][..], |table| &table.domains);
            let is_scalar = match terms.sort_kind(terms.element_sort(sort)) {
                SortKind::Uninterpreted { .. } => family.domain_of(terms, terms.element_sort(sort)).is_some(),
                kind => !matches!(kind, SortKind::Datatype { .. }),
            };
            (is_scalar && domains.len() == terms.index_sorts(sort).len()).then_some(())?;
            for &at in domains {
                let domain = &family.domains[at];
                let is_open = domain.last.is_some() || terms.info(domain.element).sort == Sort::INT;
                sizes[at] = fixed_size(system, domain).or(is_open.then_some(size))?;
            }
        }
        Sizes(sizes).if_small(system)
    }

    pub fn of(&self, domain: usize) -> usize {
        self.0[domain]
    }

    /// The domains whose size can change.
    pub fn open(&self, system: &System) -> Vec<usize> {
        let is_open = |&at: &usize| self.0[at] > 0 && fixed_size(system, &family(system).domains[at]).is_none();
        (0..self.0.len()).filter(is_open).collect()
    }

    /// The open domains whose elements a constant relates to each other. It takes more of those to show anything.
    pub fn ordered(&self, system: &System) -> Vec<usize> {
        self.open(system).into_iter().filter(|&domain| most_places(system, domain, &system.rigid) > 1).collect()
    }

    pub fn cells(&self, system: &System) -> usize {
        let domains = |var: VarId| family(system).table(var).into_iter().flat_map(|table| &table.domains);
        let cells = |var: VarId| domains(var).fold(1_usize, |cells, &domain| cells.saturating_mul(self.0[domain]));
        all_vars(system).map(cells).fold(0, usize::saturating_add)
    }

    fn if_small(self, system: &System) -> Option<Sizes> {
        (self.cells(system) <= MOST_CELLS).then_some(self)
    }

    /// With `by` more elements in each of `domains`.
    pub fn changed(&self, system: &System, domains: &[usize], by: isize) -> Option<Sizes> {
        let mut sizes = self.clone();
        for &domain in domains {
            sizes.0[domain] =
                sizes.0[domain].checked_add_signed(by).filter(|size| (1..=MOST_ELEMENTS).contains(size))?;
        }
        sizes.if_small(system)
    }

    /// A domain of indices can be empty in a run, but an array needs an element in each domain that `used` has.
    pub fn at_least_one(&self, used: &Sizes) -> Sizes {
        Sizes(self.0.iter().zip(&used.0).map(|(&size, &used)| size.max(used.min(1))).collect())
    }

    pub(super) fn values(&self, system: &System, at: usize) -> Vec<Term> {
        let (terms, domains) = (&system.terms, &family(system).domains);
        let element = domains[at].element;
        if fixed_size(system, &domains[at]).is_some() {
            return (0..self.0[at] as u64).filter_map(|at| terms.value(&terms.domain_value(element, at))).collect();
        }
        // An array over all integers is most often read where the others are.
        let least = || domains.iter().filter_map(|domain| terms.info(domain.element).low.clone()).min();
        let first = terms.info(element).low.clone().or_else(|| least().filter(|_| domains[at].last.is_none()));
        (0..self.0[at]).map(|offset| terms.num(first.clone().unwrap_or(IBig::ZERO) + offset)).collect()
    }
}
