//! One way to settle all that a model leaves open: its constants, and the results of its partial operations.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use sal_sema::hir::Body;
use sal_sema::{Checked, Database, DeclId, File};

use crate::value::{Scope, Type, Value};

/// What an operation yields outside its domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// [`Value::Unknown`], which covers every behaviour that the language allows.
    Open,
    /// One fixed function of the operands, so that each behaviour is one that the language demands.
    Sample(usize),
}

impl Reading {
    pub const SAMPLES: [Reading; 4] = [Reading::Sample(0), Reading::Sample(1), Reading::Sample(2), Reading::Sample(3)];
}

#[derive(Clone, PartialEq)]
pub enum Actual {
    Type(Type),
    Value(Value),
}

pub struct World<'db> {
    pub db: &'db Database,
    reading: Reading,
    instances: RefCell<Vec<(File, Rc<[Actual]>)>>,
    declared: RefCell<Vec<(usize, DeclId)>>,
    bodies: RefCell<FxHashMap<DeclId, (&'db Body, &'db Checked)>>,
    pub types: RefCell<FxHashMap<(usize, DeclId), Type>>,
    pub constants: RefCell<FxHashMap<(usize, DeclId), Value>>,
    /// The positions that the first constants take among their values. Later ones take the first value.
    script: Vec<usize>,
    /// How many values each constant had to choose from.
    sizes: RefCell<Vec<usize>>,
    pub is_sealed: Cell<bool>,
}

impl<'db> World<'db> {
    pub fn new(db: &'db Database, reading: Reading, script: Vec<usize>) -> World<'db> {
        let (instances, declared, bodies, types, constants, sizes, is_sealed) = Default::default();
        World { db, reading, instances, declared, bodies, types, constants, script, sizes, is_sealed }
    }

    pub fn body(&self, decl: DeclId) -> (&'db Body, &'db Checked) {
        *self.bodies.borrow_mut().entry(decl).or_insert_with(|| (self.db.body(decl), self.db.checked(decl)))
    }

    /// The number of an instance, and whether it is new. Instances with equal actuals are the same.
    pub fn instance(&self, file: File, actuals: Vec<Actual>) -> (usize, bool) {
        let mut instances = self.instances.borrow_mut();
        if let Some(known) = instances.iter().position(|known| known.0 == file && *known.1 == *actuals) {
            return (known, false);
        }
        instances.push((file, actuals.into()));
        (instances.len() - 1, true)
    }

    pub fn actual(&self, instance: usize, position: u32) -> Actual {
        self.instances.borrow()[instance].1[position as usize].clone()
    }

    /// A number that tells a declared type from every other.
    pub fn identity(&self, scope: &Scope) -> usize {
        let (mut declared, key) = (self.declared.borrow_mut(), (scope.instance, scope.decl));
        if !declared.contains(&key) {
            declared.push(key);
        }
        declared.iter().position(|known| *known == key).unwrap()
    }

    /// The value of the next uninterpreted constant.
    pub fn choose(&self, values: &[Value]) -> Value {
        assert!(!self.is_sealed.get(), "an instance with constants is named only while the module runs");
        let mut sizes = self.sizes.borrow_mut();
        let position = self.script.get(sizes.len()).copied().unwrap_or(0);
        sizes.push(values.len());
        values.get(position).cloned().unwrap_or(Value::Unknown)
    }

    /// Whether each constant has a value of its type.
    pub fn is_possible(&self) -> bool {
        !self.sizes.borrow().contains(&0)
    }

    pub fn next_script(&self) -> Option<Vec<usize>> {
        let sizes = self.sizes.borrow();
        let mut script = self.script.clone();
        script.resize(sizes.iter().position(|&size| size == 0).unwrap_or(sizes.len()), 0);
        while let Some(last) = script.pop() {
            if last + 1 < sizes[script.len()] {
                script.push(last + 1);
                return Some(script);
            }
        }
        None
    }

    /// The result of an operation outside its domain, where `results` are some of the values of its result type.
    pub fn undefined(&self, operand: &Value, results: &[Value]) -> Value {
        let Reading::Sample(sample) = self.reading else { return Value::Unknown };
        // Odd samples give different operands different results.
        let spread = if sample % 2 == 1 { operand.to_string().bytes().map(usize::from).sum() } else { 0 };
        results[(sample / 2 + spread) % results.len()].clone()
    }
}
