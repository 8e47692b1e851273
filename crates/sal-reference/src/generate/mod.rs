//! Well-typed models, as text.
//!
//! The seed alone decides what a model means. A [`Style`] changes only how it is written, so its choices come from a
//! random stream of their own.

mod base;
mod chain;
mod claims;
mod declarations;
mod exprs;
mod library;
mod modules;
mod names;
mod spelling;
mod types;

use std::fmt;

use fastrand::Rng;

pub use chain::chain;
use library::Library;
use types::Ty;

pub struct Model {
    /// Names and texts. The first file has the assertions, which are all about its module `system`.
    pub files: Vec<(String, String)>,
    /// The actuals of the first context, if it has parameters.
    pub instance: Option<String>,
    /// An operation may be applied outside its domain.
    pub is_partial: bool,
    /// An assignment may give a variable a value outside its type.
    pub may_overstep: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    /// Names hide each other, repeat in other namespaces and contexts, and resemble those that tools make up.
    Renamed,
    Reordered,
    Respelt,
    /// With declarations that nothing uses.
    Padded,
}

impl Style {
    pub const ALL: [Style; 5] = [Style::Plain, Style::Renamed, Style::Reordered, Style::Respelt, Style::Padded];
}

/// What an expression can start from.
#[derive(Clone)]
struct Root {
    text: String,
    /// Of a function.
    params: Vec<Ty>,
    ty: Ty,
    is_variable: bool,
}

impl Root {
    fn variable(text: impl Into<String>, ty: &Ty) -> Root {
        Root { text: text.into(), params: Vec::new(), ty: ty.clone(), is_variable: true }
    }

    fn constant(text: impl Into<String>, ty: &Ty) -> Root {
        Root { is_variable: false, ..Root::variable(text, ty) }
    }
}

struct Generator {
    rng: Rng,
    style: Style,
    style_rng: Rng,
    names: usize,
    declarations: Vec<String>,
    types: Vec<Ty>,
    roots: Vec<Root>,
    library: Option<Library>,
    is_in_library: bool,
    /// Operations may be applied outside their domains.
    is_partial: bool,
    oversteps: bool,
    /// Counts down to the one condition that is negated.
    mutation: Option<usize>,
}

pub fn model(seed: u64, style: Style) -> Model {
    let mut generator = Generator::new(seed, style);
    let library = generator.chance(2).then(|| generator.library());
    let parameter = generator.chance(6).then(|| generator.fresh('c'));
    generator.roots.extend(parameter.iter().map(|name| Root::constant(name, &Ty::range(0, 2))));
    let instance = parameter.as_ref().map(|_| generator.rng.u8(0..=2).to_string());
    generator.constants();
    let vars = generator.interface();
    let start = generator.rng.clone();
    let system = generator.module(&vars, 3);
    generator.declare(format!("system: MODULE = {system}"));
    generator.claims(&vars, start);
    let header = parameter.map_or("model".into(), |name| format!("model{{{name}: [0..2]}}"));
    let mut files = vec![("model.sal".into(), generator.context(&header))];
    files.extend(library.map(|text| ("library.sal".into(), text)));
    generator.finish(files, instance)
}

impl Generator {
    fn new(seed: u64, style: Style) -> Generator {
        let mut rng = Rng::with_seed(seed);
        let (style_rng, is_partial, oversteps) = (rng.fork(), rng.u8(..4) == 0, rng.u8(..5) == 0);
        let (names, declarations, types, roots, library, is_in_library, mutation) = Default::default();
        Generator {
            rng,
            style,
            style_rng,
            names,
            declarations,
            types,
            roots,
            library,
            is_in_library,
            is_partial,
            oversteps,
            mutation,
        }
    }

    /// True once in `times`.
    fn chance(&mut self, times: usize) -> bool {
        self.rng.usize(..times) == 0
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())].clone()
    }

    fn pick_any<T: Clone>(&mut self, options: impl IntoIterator<Item = T>) -> Option<T> {
        let options: Vec<T> = options.into_iter().collect();
        (!options.is_empty()).then(|| self.pick(&options))
    }

    fn declare(&mut self, declaration: String) {
        self.pad();
        self.declarations.push(declaration);
    }

    /// Ends a context, and starts another.
    fn context(&mut self, header: &str) -> String {
        self.pad();
        self.types.clear();
        self.roots.clear();
        let declarations: String = self.declarations.drain(..).map(|it| format!("  {it};\n")).collect();
        format!("{header}: CONTEXT =\nBEGIN\n{declarations}END\n")
    }

    fn finish(mut self, mut files: Vec<(String, String)>, instance: Option<String>) -> Model {
        if self.style == Style::Renamed {
            self.rename(&mut files);
        }
        Model { files, instance, is_partial: self.is_partial, may_overstep: self.oversteps || self.is_partial }
    }
}

impl fmt::Display for Model {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.instance.iter().try_for_each(|actuals| writeln!(out, "% salcheck: instance {actuals}"))?;
        self.files.iter().try_for_each(|(_, text)| write!(out, "{text}"))
    }
}
