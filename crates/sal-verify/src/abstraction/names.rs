//! What names mean at a flow command, so that text which is put there captures none.

use rustc_hash::FxHashMap;
use sal_sema::{Database, DeclKind, File, Meaning, Namespace, Visible};
use sal_syntax::TextSize;

pub(super) struct Names<'a> {
    db: &'a Database,
    file: File,
    visible: Vec<Visible>,
    /// The indices that have another name in the output, by where they are declared.
    renamed: &'a FxHashMap<TextSize, String>,
}

impl<'a> Names<'a> {
    pub fn at(db: &'a Database, file: File, offset: TextSize, renamed: &'a FxHashMap<TextSize, String>) -> Names<'a> {
        Names { db, file, visible: db.visible_at(file, offset), renamed }
    }

    fn meaning(&self, name: &str) -> Option<&Meaning> {
        self.visible.iter().find(|it| it.name == name && it.namespace == Namespace::Const).map(|it| &it.meaning)
    }

    pub fn is_declared(&self, name: &str) -> bool {
        self.meaning(name).is_some_and(|it| !matches!(it, Meaning::Builtin(_)))
    }

    pub fn unused(&self, mut name: String) -> String {
        while self.meaning(&name).is_some() {
            name.push('_');
        }
        name
    }

    /// One of these predefined names that the model has given another meaning.
    pub fn redefined<'n>(&self, predefined: &[&'n str]) -> Option<&'n str> {
        let is_own = |it: &&Visible| !matches!(it.meaning, Meaning::Builtin(_) | Meaning::BuiltinType(_));
        predefined.iter().copied().find(|&name| self.visible.iter().filter(is_own).any(|it| it.name == name))
    }

    /// What the output calls a parameter or an index.
    pub fn parameter(&self, name: &str) -> Option<String> {
        match self.meaning(name)? {
            Meaning::Local { origin, .. } => {
                let declared = self.db.ranges(origin.decl).of(origin.name).start();
                Some(self.renamed.get(&declared).map_or(name, String::as_str).to_owned())
            }
            Meaning::Param(_) => Some(name.to_owned()),
            _ => None,
        }
    }

    pub fn is_context_parameter(&self, name: &str) -> bool {
        matches!(self.meaning(name), Some(Meaning::Param(_)))
    }

    /// Whether a number, a truth value or an element of an enumeration stands for itself.
    pub fn is_literal(&self, text: &str) -> bool {
        match self.meaning(text) {
            Some(Meaning::Symbol(symbol)) => self.db.kind_of(symbol.decl) == DeclKind::Type,
            Some(meaning) => matches!(meaning, Meaning::Builtin(_)),
            None => !text.starts_with(char::is_alphabetic) || ["TRUE", "FALSE"].contains(&text),
        }
    }

    /// Whether a text such as `speed[left].x` means a part of the state.
    pub fn is_state(&self, text: &str) -> bool {
        let variable = text.split(['[', '(', '.']).next().unwrap_or_default();
        let mut indices = text.split(['[', '(', ',']).skip(1).filter_map(|rest| rest.split([']', ')']).next());
        matches!(self.meaning(variable), Some(Meaning::StateVar(_))) && indices.all(|it| self.is_literal(it.trim()))
    }

    /// Whether the name means the constant that is declared around this place of the file.
    pub fn is_constant(&self, name: &str, declared: sal_sema::Span) -> bool {
        let is_it = |decl| declared.file == self.file && self.db.decl_at(self.file, declared.range.start()) == decl;
        matches!(self.meaning(name), Some(Meaning::Symbol(symbol)) if is_it(symbol.decl))
    }
}
