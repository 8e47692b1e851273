//! Datatypes, with their constructors, recognizers and accessors.

use sal_ir::{Constructor, HazardKind, SortKind, Term};
use sal_sema::hir;
use smol_str::SmolStr;

use crate::lowerer::{Lowerer, Result};
use crate::value::{Env, TyKind, Val};

impl<'db> Lowerer<'db> {
    pub fn define_datatype(&mut self, env: &Env<'db>, data: usize, constructors: &[hir::Constructor]) -> Result<()> {
        for constructor in constructors {
            let types = constructor.accessors.iter().map(|&it| self.binder_type(env, &[it])).collect::<Result<_>>()?;
            let names = constructor.accessors.iter().map(|&it| env.body.binder_name(it).clone()).collect();
            self.datatypes[data].constructors.push(env.body[constructor.name].clone());
            self.datatypes[data].payloads.push((TyKind::Product(None, types).intern(), names));
        }
        let (name, elements) = (self.datatypes[data].name.clone(), self.datatypes[data].constructors.iter());
        let elements: Vec<String> = elements.map(SmolStr::to_string).collect();
        let kind = if self.datatypes[data].is_recursive {
            let mut constructors = Vec::new();
            for (name, (payload, accessors)) in elements.into_iter().zip(self.datatypes[data].payloads.clone()) {
                let TyKind::Product(_, types) = &payload.kind else { continue };
                let mut fields = Vec::new();
                for (accessor, ty) in accessors.iter().zip(types) {
                    if matches!(ty.bare(), TyKind::Data(other) if *other == data) {
                        fields.push((accessor.to_string(), None));
                    } else {
                        self.require_comparable(ty)?;
                        fields.extend(self.layout(accessor, ty)?.into_iter().map(|leaf| (leaf.name, Some(leaf.sort))));
                    }
                }
                constructors.push(Constructor { name, fields });
            }
            SortKind::Datatype { name, constructors }
        } else {
            SortKind::Enum { name, elements }
        };
        self.datatypes[data].sort = Some(self.terms.declare_sort(kind));
        Ok(())
    }

    pub fn construct(&mut self, data: usize, constructor: u32, fields: Vec<Val<'db>>) -> Result<Val<'db>> {
        let sort = self.datatypes[data].sort.ok_or_else(|| self.refuse("a constructor within its own datatype"))?;
        let (payloads, fields) = (self.datatypes[data].payloads.clone(), Val::tuple(fields));
        if self.datatypes[data].is_recursive {
            let leaves = self.exact_leaves(&payloads[constructor as usize].0, &fields)?;
            return Ok(Val::Term(self.terms.construct(sort, constructor, &leaves)));
        }
        let mut items = vec![Val::Term(self.terms.element(sort, constructor))];
        for (at, (payload, _)) in payloads.iter().enumerate() {
            items.push(if at == constructor as usize { fields.clone() } else { self.default(payload)? });
        }
        Ok(Val::tuple(items))
    }

    pub fn recognize(&mut self, data: usize, constructor: u32, value: &Val<'db>) -> Result<Term> {
        let (terms, tag) = (&self.terms, self.term(&value.items()[0])?);
        Ok(if self.datatypes[data].is_recursive {
            terms.is(constructor, tag)
        } else {
            terms.eq(tag, terms.element(terms.sort(tag), constructor))
        })
    }

    pub fn access(&mut self, data: usize, constructor: u32, field: usize, value: &Val<'db>) -> Result<Val<'db>> {
        let (terms, is) = (self.terms.clone(), self.recognize(data, constructor, value)?);
        self.hazard(HazardKind::WrongConstructor, is, value);
        let payload = self.datatypes[data].payloads[constructor as usize].0.clone();
        let own = match *value {
            Val::Term(whole) => {
                let fields = self.assemble(&payload, &mut (0..).map(|leaf| terms.field(constructor, leaf, whole)))?;
                // On another constructor the solver's accessor has no value that a replay could read.
                let unused = self.default(&payload)?;
                self.choose(is, &fields.items()[field], &unused.items()[field])?
            }
            _ => value.items()[constructor as usize + 1].items()[field].clone(),
        };
        match &payload.kind {
            TyKind::Product(_, types) if is != Term::TRUE => {
                let accessor =
                    Val::tuple([data, constructor as usize, field].map(|it| Val::Term(terms.num(it))).into());
                self.or_undefined(is, &own, &[accessor, value.clone()], &types[field])
            }
            _ => Ok(own),
        }
    }
}
