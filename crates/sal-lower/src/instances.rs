//! Tells when two references to a parametric context mean one instance, and so share its uninterpreted symbols.

use std::rc::Rc;

use sal_ir::{IBig, Var, VarKind};
use sal_sema::File;

use crate::env::{Actual, InstanceId};
use crate::lowerer::{Lowerer, Result};
use crate::value::{Fun, Ty, TyKind, Val};

/// One word of what identifies an actual, in prefix order.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Word {
    Term(sal_ir::Term),
    Scalar(sal_ir::Sort, Option<IBig>, Option<IBig>),
    Parts(usize),
    Subtype,
    Function,
    Datatype(usize),
    /// What cannot be compared by content. The instance keeps it alive.
    Address(usize),
}

impl<'db> Lowerer<'db> {
    /// Instances with equal actuals are one.
    pub fn instance(&mut self, file: File, actuals: Vec<Actual<'db>>) -> InstanceId {
        let mut key = Vec::new();
        for actual in &actuals {
            match actual {
                Actual::Value(value) => self.spell_value(value, &mut key),
                Actual::Type(ty) => self.spell_type(ty, &mut key),
            }
        }
        *self.instance_ids.entry((file, key)).or_insert_with(|| {
            self.instances.push((file, actuals));
            self.instances.len() - 1
        })
    }

    fn spell_type(&mut self, ty: &Ty<'db>, key: &mut Vec<Word>) {
        match &ty.kind {
            TyKind::Scalar { sort, low, high } => key.push(Word::Scalar(*sort, low.clone(), high.clone())),
            TyKind::Product(_, parts) | TyKind::Row(_, parts) => {
                key.push(Word::Parts(parts.len()));
                parts.iter().for_each(|part| self.spell_type(part, key));
            }
            TyKind::Function(domain, element) => {
                key.push(Word::Function);
                [domain, element].into_iter().for_each(|part| self.spell_type(part, key));
            }
            TyKind::Subtype(base, predicate) => {
                key.push(Word::Subtype);
                if self.spell_function(base, predicate, key).is_err() {
                    key.push(Word::Address(Rc::as_ptr(ty) as usize));
                }
            }
            &TyKind::Data(data) => key.push(Word::Datatype(data)),
        }
    }

    fn spell_value(&mut self, value: &Val<'db>, key: &mut Vec<Word>) {
        let items = match value {
            Val::Term(term) => return key.push(Word::Term(*term)),
            Val::Product(_, items) | Val::Table(_, items) => &items[..],
            Val::Fun(fun) if let Fun::OneOf(items) = &**fun => items,
            Val::Fun(fun) => {
                key.push(Word::Function);
                let domain = self.domain_type(value).ok().flatten();
                if domain.is_none_or(|domain| self.spell_function(&domain, value, key).is_err()) {
                    key.push(Word::Address(Rc::as_ptr(fun) as usize));
                }
                return;
            }
        };
        key.push(Word::Parts(items.len()));
        items.iter().for_each(|item| self.spell_value(item, key));
    }

    /// A function is known by its result on an unknown argument.
    fn spell_function(&mut self, domain: &Ty<'db>, function: &Val<'db>, key: &mut Vec<Word>) -> Result<()> {
        self.spell_type(domain, key);
        let (terms, layout) = (self.terms.clone(), self.layout("", domain)?);
        let (in_use, first_hazard) = (self.probes_in_use, self.hazards.len());
        let mut probe = |(position, leaf): (usize, &Var)| {
            let declare = || terms.var(terms.declare(Var::new("probe", leaf.sort, VarKind::Bound)));
            *self.probes.entry((position, leaf.sort)).or_insert_with(declare)
        };
        let leaves: Vec<_> = (in_use..).zip(&layout).map(&mut probe).collect();
        let argument = self.assemble(domain, &mut leaves.into_iter())?;
        self.probes_in_use += layout.len();
        let spelled = self.apply(function, &argument).map(|result| self.spell_value(&result, key));
        self.probes_in_use = in_use;
        self.hazards.truncate(first_hazard);
        spelled
    }
}
