//! Owns a Z3 context. Everything made in it lives until it is dropped.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString};

use rustc_hash::FxHashSet;
use z3_sys::*;

/// Calls a function of Z3's C interface on a [`Context`].
macro_rules! z3 {
    ($context:expr, $function:ident $(, $arg:expr)*) => {
        // SAFETY: every handle passed belongs to this context, which keeps it alive, and one thread uses it.
        unsafe { z3_sys::$function($context.raw $(, $arg)*) }
    };
}
pub(crate) use z3;

/// Like [`z3`], for the functions that make a formula.
macro_rules! make {
    ($context:expr, $function:ident $(, $arg:expr)*) => {
        $context.keep(crate::context::z3!($context, $function $(, $arg)*))
    };
}
pub(crate) use make;

pub(crate) struct Context {
    pub raw: Z3_context,
    kept: RefCell<Vec<Z3_ast>>,
    symbols: Cell<i32>,
}

impl Context {
    pub fn new() -> Context {
        // SAFETY: the configuration is valid until it is deleted. Without a handler Z3 reports errors by null results.
        let raw = unsafe {
            let config = Z3_mk_config().expect("Z3 starts");
            let raw = Z3_mk_context_rc(config).expect("Z3 starts");
            Z3_del_config(config);
            Z3_set_error_handler(raw, None);
            raw
        };
        Context { raw, kept: RefCell::default(), symbols: Cell::new(0) }
    }

    pub fn keep(&self, made: Option<Z3_ast>) -> Z3_ast {
        let ast = self.expect(made);
        z3!(self, Z3_inc_ref, ast);
        self.kept.borrow_mut().push(ast);
        ast
    }

    pub fn keep_sort(&self, made: Option<Z3_sort>) -> Z3_sort {
        let sort = self.expect(made);
        make!(self, Z3_sort_to_ast, sort);
        sort
    }

    /// # Panics
    /// With Z3's message. Only an ill-sorted term or exhausted memory can cause it.
    pub fn expect<T>(&self, made: Option<T>) -> T {
        made.unwrap_or_else(|| {
            let code = z3!(self, Z3_get_error_code);
            panic!("Z3: {}", text(z3!(self, Z3_get_error_msg, code)))
        })
    }

    pub fn fresh_symbol(&self) -> Z3_symbol {
        self.expect(z3!(self, Z3_mk_int_symbol, self.symbols.replace(self.symbols.get() + 1)))
    }

    pub fn symbol(&self, name: &str) -> Z3_symbol {
        let name = CString::new(name).expect("our own names have no NUL");
        self.expect(z3!(self, Z3_mk_string_symbol, name.as_ptr()))
    }

    pub fn constant(&self, sort: Z3_sort) -> Z3_ast {
        let name = self.fresh_symbol();
        make!(self, Z3_mk_const, name, sort)
    }

    pub fn and(&self, args: &[Z3_ast]) -> Z3_ast {
        match args {
            [] => self.bool(true),
            &[only] => only,
            _ => make!(self, Z3_mk_and, args.len() as u32, args.as_ptr()),
        }
    }

    pub fn or(&self, args: &[Z3_ast]) -> Z3_ast {
        match args {
            [] => self.bool(false),
            &[only] => only,
            _ => make!(self, Z3_mk_or, args.len() as u32, args.as_ptr()),
        }
    }

    pub fn bool(&self, value: bool) -> Z3_ast {
        if value { make!(self, Z3_mk_true) } else { make!(self, Z3_mk_false) }
    }

    /// The function that an application applies.
    pub fn function(&self, application: Z3_ast) -> Z3_func_decl {
        let application = self.expect(z3!(self, Z3_to_app, application));
        self.expect(z3!(self, Z3_get_app_decl, application))
    }

    /// `None` for a binder or a bound variable.
    pub fn operands(&self, ast: Z3_ast) -> Option<Vec<Z3_ast>> {
        let app = z3!(self, Z3_is_app, ast).then(|| z3!(self, Z3_to_app, ast))??;
        (0..z3!(self, Z3_get_app_num_args, app)).map(|at| z3!(self, Z3_get_app_arg, app, at)).collect()
    }

    /// The free constants of `root`, outside the parts that have been `seen`.
    pub fn constants_in(&self, root: Z3_ast, seen: &mut FxHashSet<Z3_ast>) -> Vec<Z3_ast> {
        let (mut constants, mut pending) = (Vec::new(), vec![root]);
        while let Some(ast) = pending.pop() {
            if !seen.insert(ast) {
                continue;
            } else if z3!(self, Z3_get_ast_kind, ast) == AstKind::Quantifier {
                pending.push(make!(self, Z3_get_quantifier_body, ast));
            } else if let Some(operands) = self.operands(ast) {
                let function = self.function(ast);
                let is_free = z3!(self, Z3_get_decl_kind, function) == DeclKind::Uninterpreted;
                constants.extend((is_free && operands.is_empty()).then_some(ast));
                pending.extend(operands.into_iter().rev());
            }
        }
        constants
    }

    /// In SMT-LIB.
    pub fn show(&self, ast: Z3_ast) -> String {
        text(z3!(self, Z3_ast_to_string, ast))
    }

    pub fn apply(&self, function: Z3_func_decl, args: &[Z3_ast]) -> Z3_ast {
        make!(self, Z3_mk_app, function, args.len() as u32, args.as_ptr())
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // Z3 takes quadratic time to collect deep terms that are still referenced.
        for ast in self.kept.take().into_iter().rev() {
            z3!(self, Z3_dec_ref, ast);
        }
        z3!(self, Z3_del_context);
    }
}

pub(crate) fn text(string: Z3_string) -> String {
    // SAFETY: Z3 returns NUL-terminated strings that last until its next call.
    if string.is_null() { String::new() } else { unsafe { CStr::from_ptr(string) }.to_string_lossy().into_owned() }
}
