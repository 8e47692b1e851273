//! The arenas of a declaration, and the side map from their ids to the text.

use super::{Binder, Command, ContextRef, Decl, Def, Expr, Module, Type};
use sal_syntax::{TextRange, TextSize};
use smol_str::SmolStr;
use std::ops::Index;

/// An id of one of the arenas.
pub(super) trait Id: Copy {
    type Value;
    fn push(body: &mut Body, ranges: &mut RelativeRanges, value: Self::Value, range: TextRange) -> Self;
}

macro_rules! arenas {
    ($($(#[$doc:meta])* $variant:ident($id:ident) in $field:ident: $value:ty;)*) => {
        /// A declaration. Index it with the ids that it contains: `body[expr]`.
        #[derive(Debug, Default, PartialEq, Eq)]
        pub struct Body {
            pub decl: Decl,
            /// The declared name. An import has none.
            pub name: Option<NameId>,
            pub(crate) has_syntax_error: bool,
            $(pub(crate) $field: Vec<$value>,)*
        }

        /// Any part of a [`Body`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Node {
            /// The whole declaration.
            Decl,
            $($variant($id),)*
        }

        /// Ranges from the start of the declaration, so that edits above it leave them valid.
        #[derive(Debug, Default, PartialEq, Eq)]
        pub(crate) struct RelativeRanges {
            pub(super) decl: TextRange,
            $($field: Vec<TextRange>,)*
        }

        impl RelativeRanges {
            fn get(&self, node: Node) -> TextRange {
                match node {
                    Node::Decl => self.decl,
                    $(Node::$variant(id) => self.$field[id.index()],)*
                }
            }

            pub(super) fn shrink_to_fit(&mut self, body: &mut Body) {
                $(self.$field.shrink_to_fit(); body.$field.shrink_to_fit();)*
            }
        }

        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
            pub struct $id(u32);

            impl $id {
                /// The position in the arena, for side tables.
                pub fn index(self) -> usize {
                    self.0 as usize
                }
            }

            impl Id for $id {
                type Value = $value;
                fn push(body: &mut Body, ranges: &mut RelativeRanges, value: $value, range: TextRange) -> Self {
                    body.$field.push(value);
                    ranges.$field.push(range);
                    Self(body.$field.len() as u32 - 1)
                }
            }

            impl From<$id> for Node {
                fn from(id: $id) -> Self {
                    Self::$variant(id)
                }
            }

            impl Index<$id> for Body {
                type Output = $value;
                fn index(&self, id: $id) -> &$value {
                    &self.$field[id.index()]
                }
            }

            impl Body {
                /// The whole arena, operands before what contains them.
                pub fn $field(&self) -> impl DoubleEndedIterator<Item = ($id, &$value)> + ExactSizeIterator {
                    self.$field.iter().enumerate().map(|(index, value)| ($id(index as u32), value))
                }
            }
        )*
    };
}

arenas! {
    /// One occurrence of an identifier, declared or used. Its text is empty where a syntax error left it out.
    Name(NameId) in names: SmolStr;
    Expr(ExprId) in exprs: Expr;
    Type(TypeId) in types: Type;
    Module(ModuleId) in modules: Module;
    /// Its range is that of its name.
    Binder(BinderId) in binders: Binder;
    ContextRef(ContextRefId) in context_refs: ContextRef;
    Def(DefId) in defs: Def;
    Command(CommandId) in commands: Command;
}

impl Body {
    pub fn binder_name(&self, binder: BinderId) -> &SmolStr {
        &self[self[binder].name]
    }
}

/// Where the parts of a [`Body`] are in their file.
#[derive(Clone, Copy, Debug)]
pub struct Ranges<'db> {
    pub(crate) start: TextSize,
    pub(crate) relative: &'db RelativeRanges,
}

impl Ranges<'_> {
    pub fn of(&self, node: impl Into<Node>) -> TextRange {
        self.relative.get(node.into()) + self.start
    }
}
