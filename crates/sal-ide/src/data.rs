//! What the features return.

use sal_syntax::TextRange;

pub use sal_sema::{Edit as TextEdit, Span as Location};

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SymbolKind {
    Context,
    Type,
    TypeParameter,
    Constant,
    Function,
    /// An element of an enumeration, or a constructor.
    EnumMember,
    Module,
    Assertion,
    StateVariable,
    /// A parameter or a bound variable.
    Parameter,
    Field,
    /// The label of a guarded command.
    Label,
}

/// What is shown for the name under the pointer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    pub range: TextRange,
    /// SAL source.
    pub code: String,
    /// Paragraphs of plain text, not Markdown: they may come from the user's comments.
    pub notes: Vec<String>,
}

/// One occurrence of a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reference {
    pub location: Location,
    pub access: Access,
}

/// What an occurrence does with a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Declaration,
    Read,
    Write,
}

/// An entry of a file's outline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutlineItem {
    pub name: String,
    pub kind: SymbolKind,
    pub detail: Option<String>,
    pub range: TextRange,
    pub name_range: TextRange,
    pub children: Vec<OutlineItem>,
}

/// A declaration found by a search of the workspace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorkspaceSymbol {
    pub name: String,
    pub kind: SymbolKind,
    pub container: Option<String>,
    pub location: Location,
}

/// A range of several lines that can be folded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fold {
    pub range: TextRange,
    pub is_comment: bool,
}

/// The signature of the function, module or context whose arguments are being written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignatureHelp {
    pub label: String,
    /// Where each parameter is in `label`.
    pub parameters: Vec<TextRange>,
    pub active_parameter: usize,
    /// Plain text.
    pub documentation: Option<String>,
}

/// A name with its meaning, for colouring.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SemanticToken {
    pub range: TextRange,
    pub kind: SymbolKind,
    pub is_declaration: bool,
    /// A constant or an input.
    pub is_read_only: bool,
    /// From the prelude.
    pub is_built_in: bool,
}

/// A proposal for the word at the cursor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    pub label: String,
    pub kind: CompletionKind,
    pub detail: Option<String>,
    /// Plain text.
    pub documentation: Option<String>,
    /// The part of the word that is already there.
    pub replace: TextRange,
    /// For a `Snippet`, this has placeholders such as `${1:name}` and `$0`.
    pub insert: String,
}

/// What a completion inserts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionKind {
    Symbol(SymbolKind),
    Keyword,
    Directive,
    Snippet,
}

/// Edits of one file that mend a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct QuickFix {
    pub title: String,
    /// The range of the diagnostic.
    pub target: TextRange,
    pub edits: Vec<TextEdit>,
}
