//! Folding and selection ranges, which need only the tree.

use crate::{Fold, tree};
use sal_sema::{Database, File};
use sal_syntax::{SyntaxKind as K, SyntaxNode, SyntaxToken, TextRange, TextSize};

/// The parts of a file that can be folded, in the order of their starts.
pub fn folds(db: &Database, file: File) -> Vec<Fold> {
    let root = db.parse(file).syntax();
    let text = db.text(file);
    let line_ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line = |offset: TextSize| line_ends.partition_point(|&end| end < offset.into());
    let code = root.descendants().filter(can_fold).map(|it| Fold { range: it.text_range(), is_comment: false });
    let comments = comment_blocks(&root).into_iter().map(|range| Fold { range, is_comment: true });
    let mut folds: Vec<Fold> =
        code.chain(comments).filter(|it| line(it.range.start()) < line(it.range.end())).collect();
    folds.sort_by_key(|it| it.range.start());
    // An editor has one folding mark for each line, and it goes to the outermost range.
    folds.dedup_by_key(|it| line(it.range.start()));
    folds
}

fn can_fold(node: &SyntaxNode) -> bool {
    let parent = node.parent().map(|it| it.kind());
    matches!(parent, Some(K::Context | K::BaseModule | K::Choice))
        || matches!(node.kind(), K::Context | K::SimpleDef | K::ForallDef | K::IfExpr | K::LetExpr)
        || node.kind() == K::BaseModule && parent != Some(K::ModuleDecl)
}

/// Runs of comments that have their lines to themselves.
fn comment_blocks(root: &SyntaxNode) -> Vec<TextRange> {
    let mut blocks: Vec<TextRange> = Vec::new();
    let mut previous: Option<SyntaxToken> = None;
    for token in root.descendants_with_tokens().filter_map(|it| it.into_token()) {
        if token.kind() == K::Comment {
            let line_breaks = previous.as_ref().map_or(1, |it| it.text().matches('\n').count());
            let gap_start = previous.as_ref().map(|it| it.text_range().start());
            match blocks.last_mut() {
                Some(block) if line_breaks == 1 && gap_start == Some(block.end()) => {
                    *block = block.cover(token.text_range());
                }
                _ if line_breaks > 0 => blocks.push(token.text_range()),
                _ => {}
            }
        }
        previous = Some(token);
    }
    blocks
}

/// Ever larger ranges around `offset`, from its token to the whole file.
pub fn selection_ranges(db: &Database, file: File, offset: TextSize) -> Vec<TextRange> {
    let root = db.parse(file).syntax();
    let Some(token) = tree::token_at(&root, offset) else { return vec![root.text_range()] };
    let own = (token.kind() != K::Whitespace).then(|| token.text_range());
    let mut ranges: Vec<_> = own.into_iter().chain(token.parent_ancestors().map(|it| it.text_range())).collect();
    ranges.dedup();
    ranges
}
