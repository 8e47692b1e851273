//! A module that writes one element keeps all the others. That is right only if each of them is some module's own,
//! and no other module moves at the same time.

use sal_ir::{Domain, Linear, Op, Process, Rational, System, Term, Terms, VarId};

use crate::lowerer::{Lowerer, Result};
use crate::opening::Owner;

impl Lowerer<'_> {
    pub fn check_owners(&mut self, system: &System) -> Result<()> {
        let all = std::mem::take(&mut self.opening.owners);
        for (at, Owner { array, .. }) in
            all.iter().enumerate().filter(|(at, it)| all[..*at].iter().all(|other| other.array != it.array))
        {
            let owners: Vec<&Owner> = all[at..].iter().filter(|it| it.array == *array).collect();
            let holders =
                system.process.bases().into_iter().filter(|base| base.own_vars().any(|var| var == *array)).count();
            let is_exact = match &owners[..] {
                [only] if !only.is_framed || only.is_alone => holders == 1 && self.covers(only),
                _ if owners.iter().any(|it| !it.is_framed) => false,
                _ if owners.iter().any(|it| it.is_alone) => holders <= owners.len() && self.tile(&owners),
                _ => holders > owners.len() || owners.iter().any(|it| self.covers(it)) || self.tile(&owners),
            };
            if !is_exact || is_written_in_step(&system.process, *array) {
                let name = &self.terms.info(*array).name;
                return Err(self.refuse(format_args!("`{name}`, whose elements are not plainly one module's each")));
            }
        }
        Ok(())
    }

    fn domains_of(&self, array: VarId) -> impl Iterator<Item = &Domain> {
        let family = &self.opening.family;
        family.table(array).into_iter().flat_map(|table| &table.domains).map(|&domain| &family.domains[domain])
    }

    fn range_of(&self, index: VarId) -> Term {
        self.terms.and([self.terms.within_bounds(index, self.terms.var(index)), self.opening.ranges[&index]])
    }

    /// Whether its components own one element each, and so all of them.
    fn covers(&self, owner: &Owner) -> bool {
        let (terms, mut unused) = (&self.terms, owner.within.clone());
        let is_whole = |(&index, domain): (&Term, &Domain)| {
            let own = unused.extract_if(.., |&mut var| terms.var(var) == index).next();
            own.is_some_and(|var| domain.contains(terms, index) == self.range_of(var))
        };
        let whole = owner.indices.iter().zip(self.domains_of(owner.array)).map(is_whole).filter(|&it| it).count();
        whole == owner.indices.len() && (unused.is_empty() || !owner.is_alone)
    }

    /// Whether the elements of the owners are stretches that follow each other, from the array's first to its last.
    fn tile(&self, owners: &[&Owner]) -> bool {
        let terms = &self.terms;
        let stretch = |owner: &&Owner| match (&owner.indices[..], &owner.within[..]) {
            (&[only], []) => Some((only, only)),
            (&[shifted], &[index]) => {
                let offset = terms.sub(shifted, terms.var(index));
                let (low, high) = ends(terms, self.range_of(index), index).filter(|_| terms.is_literal(offset))?;
                Some((terms.add(low, offset), terms.add(high, offset)))
            }
            _ => None,
        };
        let whole = self
            .domains_of(owners[0].array)
            .next()
            .and_then(|it| ends(terms, it.contains(terms, terms.var(it.element)), it.element));
        let (Some(mut stretches), Some((mut next, last))) =
            (owners.iter().map(stretch).collect::<Option<Vec<_>>>(), whole)
        else {
            return false;
        };
        while let Some(at) = stretches.iter().position(|it| terms.eq(it.0, next) == Term::TRUE) {
            next = terms.add(stretches.remove(at).1, terms.num(1));
        }
        let rest = Linear::difference(terms, next, last);
        stretches.is_empty() && rest.parts.is_empty() && rest.constant == Rational::ONE
    }
}

/// The least and the greatest `index`, if `range` says just that it lies between them.
fn ends(terms: &Terms, range: Term, index: VarId) -> Option<(Term, Term)> {
    let end = |side: usize, conjunct: Term| match (terms.op(conjunct), terms.args(conjunct)) {
        (Op::Le, args) if args[1 - side] == terms.var(index) && !terms.mentions(args[side], index) => Some(args[side]),
        _ => None,
    };
    let &[one, other] = &terms.conjuncts(range)[..] else { return None };
    end(0, one).zip(end(1, other)).or_else(|| end(0, other).zip(end(1, one)))
}

fn is_written_in_step(process: &Process, array: VarId) -> bool {
    match process {
        Process::Base(_) => false,
        Process::Async { branches, .. } => branches.iter().any(|branch| is_written_in_step(&branch.process, array)),
        Process::Sync(parts) => {
            parts.iter().filter(|part| part.controlled().contains(&array)).count() > 1
                || parts.iter().any(|part| is_written_in_step(part, array))
        }
    }
}
