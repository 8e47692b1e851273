use crate::fixture::Fixture;
use crate::information::MODEL;
use sal_syntax::{TextRange, TextSize, tokenize};

/// Types the model in token by token, with and without the rest of it after the cursor.
#[test]
fn every_feature_answers_in_half_typed_code() {
    let mut it = Fixture::new(MODEL);
    let path = it.db.path(it.file).to_owned();
    for (_, range) in tokenize(MODEL) {
        let (typed, rest) = MODEL.split_at(range.end().into());
        for text in [typed.to_owned(), format!("{typed} é\n{}", rest.split_once('\n').map_or("", |it| it.1))] {
            let (whole, offset) = (TextRange::up_to(TextSize::of(&text)), range.end());
            let file = it.db.set_text(&path, text);
            let db = &it.db;
            let mut ranges = sal_ide::selection_ranges(db, file, offset);
            ranges.extend(sal_ide::hover(db, file, offset).map(|it| it.range));
            ranges.extend(sal_ide::definition(db, file, offset).iter().map(|it| it.range));
            ranges.extend(sal_ide::references(db, &[file], file, offset).iter().map(|it| it.location.range));
            ranges.extend(sal_ide::prepare_rename(db, file, offset));
            ranges.extend(sal_ide::completions(db, file, offset, &[]).iter().map(|it| it.replace));
            ranges.extend(sal_ide::quick_fixes(db, file, whole).iter().flat_map(|it| &it.edits).map(|it| it.range));
            ranges.extend(sal_ide::outline(db, file).iter().map(|it| it.range));
            ranges.extend(sal_ide::folds(db, file).iter().map(|it| it.range));
            assert!(ranges.iter().all(|it| whole.contains_range(*it)));

            let tokens = sal_ide::semantic_tokens(db, file);
            assert!(tokens.windows(2).all(|it| it[0].range.end() <= it[1].range.start()));
            let help = sal_ide::signature_help(db, file, offset);
            assert!(help.is_none_or(|it| it.parameters.iter().all(|range| !it.label[*range].is_empty())));
        }
    }
}
