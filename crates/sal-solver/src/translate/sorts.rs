//! Our sorts as Z3's, with the functions of their datatypes.

use std::cell::Cell;

use rustc_hash::FxHashMap;
use sal_ir::{Constructor, Sort, SortKind, Terms};
use z3::ast::{Ast, Bool, Dynamic};
use z3::{DatatypeAccessor, DatatypeBuilder, DatatypeVariant};

use crate::formulas::truth;

thread_local! {
    /// Z3 knows a datatype by its name, and a thread's solvers share one Z3, so no name is used twice.
    static DECLARED: Cell<u64> = const { Cell::new(0) };
}

pub(crate) struct Sorts {
    terms: Terms,
    known: FxHashMap<Sort, (z3::Sort, Vec<DatatypeVariant>)>,
}

impl Sorts {
    pub fn new(terms: &Terms) -> Sorts {
        Sorts { terms: terms.clone(), known: FxHashMap::default() }
    }

    pub fn get(&mut self, sort: Sort) -> z3::Sort {
        self.declare(sort).0.clone()
    }

    pub fn construct(&mut self, sort: Sort, index: u32, fields: &[Dynamic]) -> Dynamic {
        let fields: Vec<&dyn Ast> = fields.iter().map(|field| field as &dyn Ast).collect();
        self.declare(sort).1[index as usize].constructor.apply(&fields)
    }

    pub fn is(&mut self, sort: Sort, index: u32, data: &Dynamic) -> Bool {
        truth(&self.declare(sort).1[index as usize].tester.apply(&[data]))
    }

    pub fn field(&mut self, sort: Sort, index: u32, field: u32, data: &Dynamic) -> Dynamic {
        self.declare(sort).1[index as usize].accessors[field as usize].apply(&[data])
    }

    fn declare(&mut self, sort: Sort) -> &(z3::Sort, Vec<DatatypeVariant>) {
        if !self.known.contains_key(&sort) {
            let plain = |sort| (sort, Vec::new());
            let made = match self.terms.clone().sort_kind(sort) {
                SortKind::Bool => plain(z3::Sort::bool()),
                SortKind::Int => plain(z3::Sort::int()),
                SortKind::Real => plain(z3::Sort::real()),
                SortKind::Uninterpreted { .. } => {
                    plain(z3::Sort::uninterpreted(format!("sort{}", sort.index()).into()))
                }
                &SortKind::Array { index, element } => plain(z3::Sort::array(&self.get(index), &self.get(element))),
                SortKind::Enum { elements, .. } => {
                    self.datatype(&vec![Constructor { name: String::new(), fields: Vec::new() }; elements.len()])
                }
                SortKind::Datatype { constructors, .. } => self.datatype(constructors),
            };
            self.known.insert(sort, made);
        }
        &self.known[&sort]
    }

    fn datatype(&mut self, constructors: &[Constructor]) -> (z3::Sort, Vec<DatatypeVariant>) {
        let number = DECLARED.replace(DECLARED.get() + 1);
        let name = format!("data{number}");
        let mut builder = DatatypeBuilder::new(name.as_str());
        for (index, Constructor { fields, .. }) in constructors.iter().enumerate() {
            let names: Vec<String> = (0..fields.len()).map(|field| format!("field{number}_{index}_{field}")).collect();
            let sorts = fields.iter().map(|(_, sort)| match *sort {
                Some(sort) => DatatypeAccessor::Sort(self.get(sort)),
                None => DatatypeAccessor::datatype(name.as_str()),
            });
            let fields = names.iter().map(String::as_str).zip(sorts).collect();
            builder = builder.variant(&format!("make{number}_{index}"), fields);
        }
        let made = builder.finish();
        (made.sort, made.variants)
    }
}
