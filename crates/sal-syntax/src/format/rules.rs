//! The style: what stands between two neighbouring children of a node.

use crate::SyntaxKind as K;

/// Whether a gap is a line break.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Break {
    /// Only for a comment.
    Never,
    /// If what follows does not fit on the line.
    IfNeeded,
    /// If what follows does not fit on the line, but would on the next.
    IfItHelps,
    /// If needed, or if the author broke the line here.
    AsWritten,
    /// If what precedes took several lines.
    AfterLong,
    /// Together with the node's other such gaps, if the node does not fit on the line.
    Together,
    /// Likewise, and also if the author broke the line at one of them.
    TogetherAsWritten,
    Always,
}

/// How far a broken gap indents, in levels from the line on which the node starts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Indent {
    By(usize),
    /// Not at all if the node starts its line, and otherwise by one.
    Chain,
    /// Not at all, but comments before it stay with the indented lines above.
    Closing,
}

#[derive(Clone, Copy)]
pub(super) struct Rule {
    /// Whether the gap is a space when it is not a line break.
    pub space: bool,
    pub when: Break,
    pub indent: Indent,
}

/// The rule for the gap between `left` and `right`. `parent` is the operator, for a chain of infix operators.
/// `hugs` says that the parent's brackets hold a single item that can break by itself.
pub(super) fn rule(parent: K, left: K, right: K, hugs: bool) -> Rule {
    let (when, indent) = if matches!(right, K::Comma | K::Semicolon) {
        None
    } else {
        structure_break(parent, left, right)
            .or_else(|| module_break(parent, left, right))
            .or_else(|| expr_break(parent, left, right))
            .or_else(|| list_break(parent, left, right).filter(|_| !hugs))
    }
    .unwrap_or((Break::Never, if is_closer(right) { Indent::Closing } else { Indent::By(1) }));
    Rule { space: has_space(parent, left, right), when, indent }
}

pub(super) fn can_hug(kind: K) -> bool {
    matches!(kind, K::QuantifiedExpr | K::LambdaExpr | K::CallExpr | K::ParenExpr | K::RecordExpr | K::NameExpr)
}

fn is_closer(kind: K) -> bool {
    matches!(kind, K::RParen | K::RBracket | K::RBrace | K::HashRParen | K::HashRBracket)
}

fn has_space(parent: K, left: K, right: K) -> bool {
    match (parent, left, right) {
        (K::UpdateExpr, K::WithKw, _) => true,
        (K::UnaryExpr, K::Minus, right) => right == K::UnaryExpr,
        (K::ConstDecl | K::ModuleDecl | K::Constructor, K::Name, K::BindingList) => false,
        (K::ScalarsetDef | K::StateType | K::ModulePredExpr, _, K::LParen) => false,
        (_, K::LParen | K::LBracket | K::LBrace | K::Bang | K::Dot | K::DotDot, _) => false,
        (_, _, K::RParen | K::RBracket | K::RBrace | K::Bang | K::Dot | K::DotDot) => false,
        (_, _, K::Comma | K::Semicolon | K::Colon | K::Prime) => false,
        (_, _, K::ArgList | K::IndexStep | K::FieldStep | K::ActualList | K::ParamList) => false,
        _ => true,
    }
}

/// Contexts, declarations and base modules.
fn structure_break(parent: K, left: K, right: K) -> Option<(Break, Indent)> {
    use {Break::*, Indent::*};
    Some(match (parent, left, right) {
        (K::SourceFile, _, _) | (K::Context, _, K::BeginKw) | (K::ModuleDecl, K::Eq, K::BaseModule) => (Always, By(0)),
        (K::BaseModule, K::BeginKw, K::EndKw) => (Never, Closing),
        (K::Context | K::BaseModule, _, K::EndKw) => (Always, Closing),
        (K::Context, _, K::ParamList | K::Colon | K::ContextKw | K::Eq) => return None,
        (K::Context | K::BaseModule, _, _) => (Always, By(1)),

        (K::TypeDecl, K::Eq, K::EnumDef | K::RecordType | K::DatatypeDef) => (Never, By(1)),
        (K::ConstDecl | K::SimpleDef | K::LetBinding, K::Eq, K::RecordExpr | K::CallExpr) => (IfItHelps, By(1)),
        (K::TypeDecl | K::ConstDecl | K::ModuleDecl | K::SimpleDef | K::LetBinding, K::Eq | K::InKw, _) => {
            (IfNeeded, By(1))
        }
        (K::AssertionDecl, K::Turnstile, K::CallExpr) => (IfItHelps, By(1)),
        (K::AssertionDecl, K::Turnstile | K::ImplementsKw, _) => (IfNeeded, By(1)),
        (K::DatatypeDef, _, K::EndKw) => (TogetherAsWritten, Closing),
        (K::DatatypeDef | K::VarSection, _, _) => (TogetherAsWritten, By(1)),

        (K::InitSection | K::TransitionSection, K::InitializationKw | K::TransitionKw, K::Choice) => (Always, By(0)),
        (K::DefinitionSection | K::InitSection | K::TransitionSection, _, _) => (Always, By(1)),
        (K::InvariantSection | K::InitFormulaSection, _, _) => (AsWritten, By(1)),
        (K::Choice, _, K::Async) => (Always, By(0)),
        (K::Choice, _, K::RBracket) => (Always, Closing),
        (K::Choice, _, _) => (Always, By(1)),
        (K::GuardedCommand, K::Colon, _) => (AsWritten, By(0)),
        (K::GuardedCommand | K::ForallDef, K::LongArrow | K::Semicolon | K::Colon, _) => (TogetherAsWritten, By(1)),
        (K::MultiCommand, K::Colon, _) => (AsWritten, By(1)),
        _ => return None,
    })
}

fn module_break(parent: K, left: K, right: K) -> Option<(Break, Indent)> {
    use {Break::*, Indent::*};
    Some(match (parent, left, right) {
        (K::Sync | K::Async, _, K::Sync | K::Async) => (TogetherAsWritten, Chain),
        (K::MultiModule, K::Colon, _) => (IfNeeded, By(1)),
        (K::RenameModule | K::HideModule, _, K::InKw) | (K::ObserveModule, _, K::WithKw) => (Together, Chain),
        (K::WithModule, K::Semicolon | K::VarSection, _) => (Together, By(1)),
        _ => return None,
    })
}

fn expr_break(parent: K, left: K, right: K) -> Option<(Break, Indent)> {
    use {Break::*, Indent::*};
    Some(match (parent, left, right) {
        (K::AndKw | K::OrKw | K::XorKw | K::Implies | K::Iff, _, _) if right == parent => (TogetherAsWritten, Chain),
        (K::Eq | K::NotEq | K::Lt | K::LtEq | K::Gt | K::GtEq, _, K::CallExpr | K::ParenExpr) => (IfItHelps, By(1)),
        (K::Eq | K::NotEq | K::Lt | K::LtEq | K::Gt | K::GtEq, _, _) if left == parent => (IfNeeded, By(1)),
        (K::Plus | K::Minus, K::Plus | K::Minus, _) => (IfItHelps, By(1)),
        (K::Star | K::Slash | K::DivKw | K::ModKw, K::Star | K::Slash | K::DivKw | K::ModKw, _) => (IfItHelps, By(1)),
        (K::UpdateExpr, _, K::WithKw) => (Together, By(1)),
        (K::UpdateExpr | K::RecordField, K::Assign, _) => (IfNeeded, By(1)),
        (K::QuantifiedExpr | K::LambdaExpr, K::Colon, K::ParenExpr) => (IfItHelps, By(1)),
        (K::QuantifiedExpr | K::LambdaExpr, K::Colon, _) => (IfNeeded, By(1)),
        (K::SetPredExpr | K::Subtype, K::Bar, _) | (K::ArrayExpr, K::RBracket, _) => (IfNeeded, By(1)),
        (K::LetExpr, K::Comma, _) => (TogetherAsWritten, By(2)),
        (K::LetExpr, _, K::InKw) => (Together, Chain),
        (K::LetExpr, K::InKw, K::LetExpr) => (IfNeeded, Chain),
        (K::LetExpr, K::InKw, _) => (IfNeeded, By(1)),
        (K::IfExpr, _, K::IfBranch | K::ElseKw | K::EndifKw) => (TogetherAsWritten, Chain),
        (K::IfExpr, K::ElseKw, _) | (K::IfBranch, K::ThenKw, _) => (IfNeeded, By(1)),
        (K::IfBranch, _, K::ThenKw) => (AfterLong, Chain),
        _ => return None,
    })
}

fn list_break(parent: K, left: K, right: K) -> Option<(Break, Indent)> {
    use {Break::*, Indent::*};
    let (brackets, items) = match parent {
        K::RecordType | K::RecordExpr => (TogetherAsWritten, TogetherAsWritten),
        K::BindingList | K::ParamList | K::TupleType => (Together, Together),
        K::EnumDef | K::SetListExpr | K::ArgList | K::TupleExpr | K::ParenExpr | K::ParenModule => (Together, IfNeeded),
        K::RenameModule => return (left == K::Comma).then_some((AsWritten, By(2))),
        K::Binding => return (left == K::Comma).then_some((IfNeeded, Chain)),
        _ => return (left == K::Comma).then_some((IfNeeded, By(1))),
    };
    Some(match left {
        _ if is_closer(right) => (brackets, Closing),
        K::Comma | K::Semicolon => (items, By(1)),
        _ => (brackets, By(1)),
    })
}
