//! The kinds of tokens and nodes. Each node's doc comment gives its shape in a file without syntax errors.

/// What a token or a node is.
///
/// In the shapes, `X,+` is a comma-separated list, `X?` an option, and `Decl`, `Type`, `Expr`, `Module`, `Section`,
/// `Def`, `Command` and `Step` are the enums of [`crate::ast`]. After a syntax error any part may be absent and an
/// [`Error`](Self::Error) node may stand anywhere. No node but the root is empty or starts or ends with trivia.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u16)]
pub enum SyntaxKind {
    /// Blanks, line ends and a byte order mark.
    Whitespace,
    /// From `%` up to the line end, which it does not include.
    Comment,
    /// An ordinary or a symbolic (`&&`) identifier.
    Ident,
    /// Decimal, `0x` or `0b` digits.
    Numeral,
    /// Text in double quotes.
    String,
    /// Characters that form no token.
    BadToken,
    /// The end of the input. Never in a tree.
    Eof,

    LParen,
    RParen,
    LBracket,
    RBracket,
    LBrace,
    RBrace,
    /// `(#`
    LParenHash,
    /// `#)`
    HashRParen,
    /// `[#`
    LBracketHash,
    /// `#]`
    HashRBracket,
    Dot,
    DotDot,
    Comma,
    Colon,
    Semicolon,
    Bang,
    Prime,
    /// `:=`
    Assign,
    /// `->`
    Arrow,
    /// `-->`
    LongArrow,
    /// `[]`
    Async,
    /// `||`
    Sync,
    Bar,
    /// `|-`
    Turnstile,
    Eq,
    NotEq,
    Lt,
    LtEq,
    Gt,
    GtEq,
    Plus,
    Minus,
    Star,
    Slash,
    /// `=>`
    Implies,
    /// `<=>`
    Iff,

    AndKw,
    OrKw,
    XorKw,
    NotKw,
    DivKw,
    ModKw,
    ArrayKw,
    BeginKw,
    ClaimKw,
    ContextKw,
    DatatypeKw,
    DefinitionKw,
    ElseKw,
    ElsifKw,
    EndKw,
    EndifKw,
    ExistsKw,
    ForallKw,
    GlobalKw,
    IfKw,
    ImplementsKw,
    ImportingKw,
    InKw,
    InitializationKw,
    InitPredKw,
    InputKw,
    LambdaKw,
    LemmaKw,
    LetKw,
    LocalKw,
    ModuleKw,
    ObligationKw,
    ObserveKw,
    OfKw,
    OutputKw,
    PrefixKw,
    RenameKw,
    RingsetKw,
    ScalarsetKw,
    StateTypeKw,
    SuffixKw,
    ThenKw,
    TheoremKw,
    ToKw,
    TransitionKw,
    TransPredKw,
    TypeKw,
    WithKw,
    /// HybridSAL's `INVARIANT` where it starts a section. Elsewhere the word is an `Ident`.
    InvariantKw,
    /// HybridSAL's `INITFORMULA` where it starts a section. Elsewhere the word is an `Ident`.
    InitformulaKw,

    /// `Context`
    SourceFile,
    /// `Name ParamList? ':' CONTEXT '=' BEGIN Decl+ END`
    Context,
    /// `Ident`, where a name is introduced.
    Name,
    /// `Ident`, where a name is used.
    NameRef,
    /// `'{' (TypeParam | Binding)+ '}'`, separated by `,` or `;`
    ParamList,
    /// `Name,+ ':' TYPE`
    TypeParam,
    /// `Name,+ ':' Type`
    Binding,
    /// `'(' Binding,+ ')'`, or `'[' Binding,+ ']'` for a module's parameters
    BindingList,
    /// `NameRef ActualList?`
    ContextRef,
    /// `'{' (Expr | Type)+ '}'`. A name or a set predicate is always an `Expr` here, also when it stands for a type.
    ActualList,
    /// `(ContextRef '!')? NameRef`
    Path,

    /// `Name ':' TYPE ('=' (Type | EnumDef | ScalarsetDef | DatatypeDef))? ';'`
    TypeDecl,
    /// `Name BindingList? ':' Type ('=' Expr)? ';'`
    ConstDecl,
    /// `Name BindingList? ':' MODULE '=' Module ';'`
    ModuleDecl,
    /// `Name ':' CONTEXT '=' ContextRef ';'`
    ContextDecl,
    /// `Name ':' (THEOREM | LEMMA | CLAIM | OBLIGATION) Module ('|-' Expr | IMPLEMENTS Module) ';'`
    AssertionDecl,
    /// `IMPORTING ContextRef (WITH ImportRename,+)? ';'`
    ImportDecl,
    /// `NameRef TO Name`
    ImportRename,

    /// `'{' Name,+ '}'`
    EnumDef,
    /// `(SCALARSET | RINGSET) '(' Expr ')'`
    ScalarsetDef,
    /// `DATATYPE Constructor,+ END`
    DatatypeDef,
    /// `Name BindingList?`
    Constructor,

    /// `Path`
    NameType,
    /// `'[' Expr '..' Expr ']'`
    RangeType,
    /// `'{' Binding '|' Expr '}'`, with one name
    Subtype,
    /// `'[' Type,+ ']'`. With one element it means that element.
    TupleType,
    /// `'[' Type '->' Type ']'`
    FunctionType,
    /// `'[#' Binding,+ '#]'`, with one name each
    RecordType,
    /// `ARRAY Type OF Type`
    ArrayType,
    /// `STATE_TYPE '(' Module ')'`
    StateType,

    /// `Path`
    NameExpr,
    /// `NameRef '\''`
    NextExpr,
    /// `Numeral ('.' Numeral)?`
    NumberExpr,
    /// `String`
    StringExpr,
    /// `'(' Expr ')'`
    ParenExpr,
    /// `'(' Expr ',' Expr,+ ')'`
    TupleExpr,
    /// `(NOT | '-') Expr`
    UnaryExpr,
    /// `Expr operator Expr`
    BinaryExpr,
    /// `Expr ArgList`
    CallExpr,
    /// `Expr (IndexStep | FieldStep)`
    SelectExpr,
    /// `Expr WITH Step+ ':=' Expr`
    UpdateExpr,
    /// `LAMBDA BindingList ':' Expr`
    LambdaExpr,
    /// `(FORALL | EXISTS) BindingList ':' Expr`
    QuantifiedExpr,
    /// `LET LetBinding,+ IN Expr`
    LetExpr,
    /// `Name ':' Type '=' Expr`
    LetBinding,
    /// `IfBranch+ ELSE Expr ENDIF`
    IfExpr,
    /// `(IF | ELSIF) Expr THEN Expr`
    IfBranch,
    /// `'(#' RecordField,+ '#)'`
    RecordExpr,
    /// `NameRef ':=' Expr`
    RecordField,
    /// `'[' '[' Binding ']' Expr ']'`, with one name
    ArrayExpr,
    /// `'{' Binding '|' Expr '}'`, with one name
    SetPredExpr,
    /// `'{' Expr,+ '}'`
    SetListExpr,
    /// `(INIT_PRED | TRANS_PRED) '(' Module ')'`
    ModulePredExpr,
    /// `'(' Expr,+ ')'`, or `'[' Expr,+ ']'` for a module's actuals. It is also a `Step` of an update.
    ArgList,
    /// `'[' Expr ']'`
    IndexStep,
    /// `'.' (NameRef | Numeral)`
    FieldStep,

    /// `BEGIN Section* END`
    BaseModule,
    /// `Path ArgList?`
    NameModule,
    /// `'(' Module ')'`
    ParenModule,
    /// `Module ('||' | '[]') Module`
    ComposedModule,
    /// `'(' ('||' | '[]') BindingList ':' Module ')'`, with one name
    MultiModule,
    /// `(LOCAL | OUTPUT) NameRef,+ IN Module`
    HideModule,
    /// `RENAME Rename,+ IN Module`
    RenameModule,
    /// `NameRef TO Lhs`
    Rename,
    /// `WITH VarSection;+ Module`
    WithModule,
    /// `OBSERVE Module WITH Module`
    ObserveModule,

    /// `(INPUT | OUTPUT | GLOBAL | LOCAL) Binding,+`
    VarSection,
    /// `DEFINITION Def;+ ';'?`
    DefinitionSection,
    /// `INITIALIZATION (Def | Choice);+ ';'?`
    InitSection,
    /// `TRANSITION (Def | Choice);+ ';'?`
    TransitionSection,
    /// `INVARIANT Expr`
    InvariantSection,
    /// `INITFORMULA Expr`
    InitFormulaSection,
    /// `Lhs ('=' | IN) Expr`
    SimpleDef,
    /// `'(' FORALL BindingList ':' Def;+ ')'`
    ForallDef,
    /// `NameRef '\''? (IndexStep | FieldStep)*`
    Lhs,
    /// `'[' Command ('[]' Command)* ']'`
    Choice,
    /// `(Name ':')? (Expr | ELSE) '-->' (Def;+ ';'?)?`
    GuardedCommand,
    /// `'(' '[]' BindingList ':' Command ')'`
    MultiCommand,

    /// Tokens that the parser skipped.
    Error,
}
