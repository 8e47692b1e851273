//! Constants and functions, with and without a body.

use super::types::{Ty, call};
use super::{Generator, Root};

impl Generator {
    pub(super) fn constants(&mut self) {
        self.use_library();
        if self.chance(3) {
            self.uninterpreted();
        }
        for _ in 0..self.rng.usize(..4) {
            self.defined();
        }
        if self.chance(8) {
            self.recursive();
        }
        if self.chance(8) {
            self.through_list();
        }
    }

    pub(super) fn defined(&mut self) {
        let params: Vec<Ty> = (0..self.rng.usize(..3)).map(|_| self.part_type(4)).collect();
        let (name, ty) = (self.fresh('c'), self.ty(9));
        let outer = self.roots.len();
        let mut binders = Vec::new();
        for param in &params {
            let binder = self.fresh('b');
            binders.push(format!("{binder}: {}", param.text));
            self.roots.push(Root::variable(binder, param));
        }
        let body = self.expr(&ty, 2);
        self.roots.truncate(outer);
        self.declare(format!("{}: {} = {body}", call(&name, binders), ty.text));
        self.roots.push(Root { params, ..Root::constant(name, &ty) });
    }

    fn uninterpreted(&mut self) {
        let (name, other) = (self.fresh('c'), self.fresh('c'));
        match self.rng.usize(..4) {
            0 => {
                let param = self.index_type(2);
                self.declare(format!("{name}(argument: {}): BOOLEAN", param.text));
                self.roots.push(Root { params: vec![param], ..Root::constant(name, &Ty::boolean()) });
            }
            // The type of the second restricts the first, and nothing else uses the second.
            1 => {
                let above = format!("{{n: [0..2] | n > {name}}}");
                let rest = self.pick(&[": ", "(argument: BOOLEAN): ", ": ARRAY [1..1] OF "]);
                self.declare(format!("{name}: [0..2]"));
                self.declare(format!("{other}{rest}{above}"));
                self.roots.push(Root::constant(name, &Ty::range(0, 2)));
            }
            _ => {
                let ty = self.ty(4);
                self.declare(format!("{name}: {}", ty.text));
                self.roots.push(Root::constant(name, &ty));
            }
        }
    }

    /// A function that calls itself, and one that starts it with a constant count.
    fn recursive(&mut self) {
        let (repeat, name, ty) = (self.fresh('c'), self.fresh('c'), self.part_type(4));
        let (so_far, body) = self.bind(&ty, |this, so_far| {
            format!("IF count = 0 THEN {so_far} ELSE {repeat}(count - 1, {}) ENDIF", this.expr(&ty, 2))
        });
        let text = &ty.text;
        self.declare(format!("{repeat}(count: NATURAL, {so_far}: {text}): {text} = {body}"));
        self.declare(format!("{name}(start: {text}): {text} = {repeat}(2, start)"));
        self.roots.push(Root { params: vec![ty.clone()], ..Root::constant(name, &ty) });
    }

    /// A function that goes by way of a recursive datatype, which is too large for a variable.
    fn through_list(&mut self) {
        let (list, name, ty) = (self.fresh('T'), self.fresh('c'), self.part_type(4));
        let (argument, body) = self.bind(&ty, |this, _| {
            let (test, [a, b, c, d]) = (this.condition(1), [0; 4].map(|depth| this.expr(&ty, depth)));
            format!(
                "LET list: {list} = IF {test} THEN cons({a}, nil) ELSE cons({b}, cons({c}, nil)) ENDIF IN
    IF cons?(rest(list)) AND rest(list) /= cons({d}, nil) THEN first(rest(list)) ELSE first(list) ENDIF"
            )
        });
        let text = &ty.text;
        self.declare(format!("{list}: TYPE = DATATYPE nil, cons(first: {text}, rest: {list}) END"));
        self.declare(format!("{name}({argument}: {text}): {text} = {body}"));
        self.roots.push(Root { params: vec![ty.clone()], ..Root::constant(name, &ty) });
    }
}
