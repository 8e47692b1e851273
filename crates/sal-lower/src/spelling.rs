//! Notes what traces and lemmas need in order to speak in the model's own words.

use rustc_hash::FxHashMap;
use sal_ir::{Compound, Layout, SortKind, Spelling, System, Value, Var, VarId};
use sal_sema::{DeclId, Meaning, Namespace, Visible};

use crate::leaves::default_bound;
use crate::lowerer::{Lowerer, Result};
use crate::value::{Brand, Domain, InstanceId, Ty, TyKind};

impl<'db> Lowerer<'db> {
    /// `leaves` have just been declared for a variable or a constant.
    pub fn note_spelling(&mut self, name: &str, ty: &Ty<'db>, leaves: &[VarId]) -> Result<()> {
        if !self.is_plain(ty)? {
            self.note_parts(name.to_owned(), ty, &mut &leaves[..], true)?;
        }
        Ok(())
    }

    /// Whether each leaf is a value of its own, under a name that an assertion can use.
    fn is_plain(&mut self, ty: &Ty<'db>) -> Result<bool> {
        let all = |this: &mut Self, parts: &[Ty<'db>]| {
            parts.iter().try_fold(true, |all, it| Result::Ok(all && this.is_plain(it)?))
        };
        Ok(match ty.bare() {
            TyKind::Scalar { .. } | TyKind::Subtype(..) => !is_scalarset(ty),
            TyKind::Product(_, parts) => all(self, parts)?,
            TyKind::Row(domain, elements) => self.has_plain_indices(domain) && all(self, elements)?,
            TyKind::Function(index, element) => match self.table_domain(index)? {
                Some(domain) => !is_scalarset(index) && self.has_plain_indices(&domain) && self.is_plain(element)?,
                None => {
                    [index, element].iter().all(|it| matches!(it.bare(), TyKind::Scalar { .. }) && !is_scalarset(it))
                }
            },
            TyKind::Data(_) => false,
        })
    }

    /// An element of another context's enumeration may need a qualifier, which the name of a leaf does not have.
    fn has_plain_indices(&self, domain: &Domain<'db>) -> bool {
        let leaves = domain.values.iter().take(1).flat_map(|value| value.leaves());
        leaves.into_iter().all(|leaf| {
            let sort = self.terms.sort(leaf);
            let is_foreign = |(&(_, decl), ty): (&(InstanceId, DeclId), &Ty<'db>)| {
                self.db.file_of(decl) != self.root && self.own_sort(decl, ty) == Some(sort) && !self.is_visible(decl)
            };
            !self.types.iter().any(is_foreign)
        })
    }

    fn note_parts(&mut self, name: String, ty: &Ty<'db>, leaves: &mut &[VarId], is_writable: bool) -> Result<()> {
        match ty.bare() {
            TyKind::Product(names, parts) => {
                for (at, part) in parts.iter().enumerate() {
                    let field = names.as_ref().map_or((at + 1).to_string(), |names| names[at].to_string());
                    self.note_parts(format!("{name}.{field}"), part, leaves, is_writable)?;
                }
            }
            TyKind::Row(domain, elements) => {
                let is_writable = is_writable && self.has_plain_indices(domain);
                for (index, element) in domain.values.iter().zip(elements) {
                    self.note_parts(format!("{name}[{}]", self.show(index)), element, leaves, is_writable)?;
                }
            }
            TyKind::Function(index, element) if let Some(domain) = self.table_domain(index)? => {
                let row = TyKind::Row(domain.clone(), vec![element.clone(); domain.values.len()]).intern();
                self.note_parts(name, &row, leaves, is_writable && !is_scalarset(index))?;
            }
            _ => {
                let layout = self.layout_of(ty)?;
                let own = leaves.split_off(..layout.leaves()).unwrap_or_default();
                let is_data = matches!(ty.bare(), TyKind::Data(_));
                if !is_writable || !(self.is_plain(ty)? || is_data && self.has_plain_fields(ty)?) {
                    self.spelling.unwritable.extend(own);
                }
                if has_data(&layout) {
                    self.spelling.compounds.push(Compound { name, leaves: own.to_vec(), layout });
                }
            }
        }
        Ok(())
    }

    fn has_plain_fields(&mut self, ty: &Ty<'db>) -> Result<bool> {
        let &TyKind::Data(data) = ty.bare() else { return self.is_plain(ty) };
        // The accessors of another context may need a qualifier too.
        let is_hidden = |(&(_, decl), other): (&(InstanceId, DeclId), &Ty<'db>)| {
            self.own_sort(decl, other) == self.datatypes[data].sort && !self.is_visible(decl)
        };
        let (is_recursive, mut is_plain) = (self.datatypes[data].is_recursive, !self.types.iter().any(is_hidden));
        for field in self.fields(data).iter().flatten().filter(|it| !is_datatype(it, data)) {
            is_plain &= match is_recursive {
                true => matches!(field.bare(), TyKind::Scalar { .. }) && !is_scalarset(field),
                false => self.has_plain_fields(field)?,
            };
        }
        Ok(is_plain)
    }

    fn fields(&self, data: usize) -> Vec<Vec<Ty<'db>>> {
        let fields = |(payload, _): &(Ty<'db>, _)| match &payload.kind {
            TyKind::Product(_, fields) => fields.clone(),
            _ => Vec::new(),
        };
        self.datatypes[data].payloads.iter().map(fields).collect()
    }

    fn layout_of(&mut self, ty: &Ty<'db>) -> Result<Layout> {
        let each = |this: &mut Self, parts: &[Ty<'db>]| -> Result<Vec<Layout>> {
            parts.iter().map(|part| this.layout_of(part)).collect()
        };
        Ok(match ty.bare() {
            TyKind::Scalar { .. } | TyKind::Subtype(..) => Layout::Leaf,
            TyKind::Product(None, parts) => Layout::Tuple(each(self, parts)?),
            TyKind::Product(Some(names), parts) => {
                Layout::Record(names.iter().map(ToString::to_string).zip(each(self, parts)?).collect())
            }
            TyKind::Row(domain, elements) => {
                let indices: Vec<String> = domain.values.iter().map(|index| self.show(index)).collect();
                let sorts = domain.values.iter().take(1).flat_map(|index| index.leaves());
                let name = match (&sorts.map(|leaf| self.terms.sort(leaf)).collect::<Vec<_>>()[..], &indices[..]) {
                    ([sal_ir::Sort::INT], [first, .., last] | [first @ last]) => format!("[{first}..{last}]"),
                    (&[sort], _) => self.terms.show_sort(sort),
                    (sorts, _) => {
                        format!("[{}]", sorts.iter().map(|&it| self.terms.show_sort(it)).collect::<Vec<_>>().join(", "))
                    }
                };
                Layout::Table(name, indices.into_iter().zip(each(self, elements)?).collect())
            }
            TyKind::Function(index, element) => match self.table_domain(index)? {
                Some(domain) => {
                    self.layout_of(&TyKind::Row(domain.clone(), vec![element.clone(); domain.values.len()]).intern())?
                }
                None => {
                    let (levels, element) = (self.layout("", index)?.len(), self.layout_of(element)?);
                    (0..levels).fold(element, |element, _| Layout::Arrays(element.into()))
                }
            },
            &TyKind::Data(data) if self.datatypes[data].is_recursive => {
                let mut constructors = Vec::new();
                for fields in self.fields(data) {
                    let fields =
                        fields.iter().map(|it| (!is_datatype(it, data)).then(|| self.layout_of(it)).transpose());
                    constructors.push(fields.collect::<Result<_>>()?);
                }
                Layout::Recursive(constructors)
            }
            &TyKind::Data(data) => {
                let constructors = self.fields(data).iter().map(|fields| each(self, fields)).collect::<Result<_>>()?;
                let leaves = self.layout("", ty)?;
                let default = |leaf: Var| match self.terms.sort_kind(leaf.sort) {
                    SortKind::Bool => Some(Value::Bool(false)),
                    SortKind::Enum { .. } => Some(Value::Enum(leaf.sort, 0)),
                    SortKind::Int | SortKind::Real => Some(Value::Num(default_bound(&leaf).unwrap_or_default().into())),
                    _ => None,
                };
                Layout::Tagged(constructors, leaves.into_iter().map(default).collect())
            }
        })
    }

    /// The sort that the type declaration `decl` brings into being, if it is no mere alias.
    fn own_sort(&self, decl: DeclId, ty: &Ty<'db>) -> Option<sal_ir::Sort> {
        matches!(ty.brand, Some(Brand::Declared(_, owner)) if owner == decl).then_some(())?;
        match ty.kind {
            TyKind::Scalar { sort, .. } => Some(sort),
            TyKind::Data(data) => self.datatypes[data].sort,
            _ => None,
        }
    }

    /// What the last declaration of the file can name without a qualifier.
    fn visible(&self) -> &[Visible] {
        let end = |&last: &DeclId| self.db.range(last, sal_sema::hir::Node::Decl).end();
        let find = || self.db.visible_at(self.root, self.db.decls(self.root).last().map(end).unwrap_or_default());
        self.visible.get_or_init(find)
    }

    /// Whether all that `decl` declares goes by its own name.
    fn is_visible(&self, decl: DeclId) -> bool {
        let file = self.db.file_of(decl);
        let is_own = |it: &Visible| matches!(it.meaning, Meaning::Symbol(symbol) if symbol.decl == decl);
        file == self.root || self.db.members(file).into_iter().filter(is_own).all(|it| self.visible().contains(&it))
    }

    /// How the file itself refers to an instance of another context.
    fn qualifier(&self, instance: InstanceId) -> Option<String> {
        let (db, file) = (self.db, self.instances[instance].0);
        if db.context_params(file).is_empty() {
            return Some(format!("{}!", db.context_name(file)?));
        }
        let references = self.references.iter().filter(|&(key, &it)| it == instance && db.file_of(key.1) == self.root);
        let texts = references.map(|(&(_, decl, reference), _)| &db.text(self.root)[db.range(decl, reference)]);
        let shortest = texts.filter(|text| !text.contains(['%', '\n', '\r'])).min_by_key(|text| (text.len(), *text));
        shortest.map(|text| format!("{text}!"))
    }

    pub fn finish_spelling(&mut self, system: &System) -> Spelling {
        let mut spelling = self.spelling.clone();
        let mut instances: FxHashMap<sal_ir::Sort, Vec<(InstanceId, DeclId)>> = FxHashMap::default();
        for (&(instance, decl), ty) in &self.types {
            self.own_sort(decl, ty).into_iter().for_each(|it| instances.entry(it).or_default().push((instance, decl)));
        }
        for (sort, instances) in instances {
            match instances[..] {
                [(_, decl)] if self.is_visible(decl) => {}
                [(instance, _)] => spelling.qualifiers.push((sort, self.qualifier(instance))),
                _ => spelling.qualifiers.push((sort, None)),
            }
        }
        let is_visible = |var: &VarId| {
            let name = &self.terms.info(*var).name;
            let head = name.split(['[', '.', ')']).next().and_then(|head| head.rsplit('(').next());
            self.visible().iter().any(|it| it.namespace == Namespace::Const && Some(&*it.name) == head)
        };
        spelling.unwritable.extend(system.rigid.iter().filter(|var| !is_visible(var)));
        spelling
    }
}

fn is_scalarset(ty: &Ty<'_>) -> bool {
    matches!(ty.bare_brand(), Some(Brand::Scalarset { .. }))
}

fn is_datatype(ty: &Ty<'_>, data: usize) -> bool {
    matches!(ty.bare(), TyKind::Data(other) if *other == data)
}

fn has_data(layout: &Layout) -> bool {
    match layout {
        Layout::Leaf => false,
        Layout::Tuple(parts) => parts.iter().any(has_data),
        Layout::Record(parts) | Layout::Table(_, parts) => parts.iter().any(|(_, part)| has_data(part)),
        Layout::Arrays(element) => has_data(element),
        Layout::Tagged(..) | Layout::Recursive(_) => true,
    }
}
