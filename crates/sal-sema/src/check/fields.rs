//! Which record types meet. They are equal by the names of their fields, so a rename has to change these together.

use super::Checker;
use crate::{Ty, TyKind};

impl Checker<'_> {
    pub(super) fn link_fields(&mut self, one: &Ty, other: &Ty) {
        match (one.kind(), other.kind()) {
            _ if one.is_shared_with(other) => {}
            (TyKind::Record(ours), TyKind::Record(theirs)) => {
                for (ours, theirs) in ours.iter().zip(theirs).filter(|(ours, theirs)| ours.name == theirs.name) {
                    self.out.field_links.extend((ours.origin != theirs.origin).then_some([ours.origin, theirs.origin]));
                    self.link_fields(&ours.ty, &theirs.ty);
                }
            }
            (TyKind::Tuple(ours), TyKind::Tuple(theirs)) => {
                ours.iter().zip(theirs).for_each(|(ours, theirs)| self.link_fields(ours, theirs));
            }
            (TyKind::Function { domain, codomain, .. }, TyKind::Function { domain: from, codomain: to, .. }) => {
                self.link_fields(domain, from);
                self.link_fields(codomain, to);
            }
            (TyKind::Declared { args: ours, .. }, TyKind::Declared { args: theirs, .. }) => {
                let types =
                    ours.iter().zip(theirs.iter()).filter_map(|(ours, theirs)| ours.as_type().zip(theirs.as_type()));
                types.for_each(|(ours, theirs)| self.link_fields(ours, theirs));
            }
            _ => {}
        }
    }
}
