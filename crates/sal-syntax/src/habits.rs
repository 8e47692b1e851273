//! Spellings that are not SAL's but whose meaning is plain: habits from other languages, and misspelt keywords.

use crate::{Mend, Sal, SyntaxError, SyntaxErrorKind, SyntaxKind as K, TextRange, TextSize, tokenize};
use rowan::Language;

/// Text that is read as a token of this kind. An empty range stands for a comma that is missing there.
pub(crate) type Reading = (K, TextRange);

/// None of these occurs in a SAL text. Of two with the same start, the longer comes first.
const SYMBOLS: &[(&str, K)] = &[
    ("<==>", K::Iff),
    ("<->", K::Iff),
    ("==>", K::Implies),
    ("===", K::Eq),
    ("==", K::Eq),
    ("!==", K::NotEq),
    ("!=", K::NotEq),
    ("<>", K::NotEq),
    ("=<", K::LtEq),
    ("/\\", K::AndKw),
    ("\\/", K::OrKw),
    ("::", K::Bang),
    ("...", K::DotDot),
    ("|=", K::Turnstile),
    ("≤", K::LtEq),
    ("≥", K::GtEq),
    ("≠", K::NotEq),
    ("∧", K::AndKw),
    ("∨", K::OrKw),
    ("¬", K::NotKw),
    ("⇒", K::Implies),
    ("⇔", K::Iff),
    ("→", K::Arrow),
    ("∀", K::ForallKw),
    ("∃", K::ExistsKw),
    ("∈", K::InKw),
    ("⊢", K::Turnstile),
    ("−", K::Minus),
    ("×", K::Star),
    ("’", K::Prime),
    ("′", K::Prime),
    ("\u{a0}", K::Whitespace),
];

/// These are also good names, so they count only where a name cannot stand.
const WORDS: &[(&str, K)] = &[
    ("VAR", K::LocalKw),
    ("VARIABLES", K::LocalKw),
    ("INIT", K::InitializationKw),
    ("INITIAL", K::InitializationKw),
    ("INITIALIZE", K::InitializationKw),
    ("TRANS", K::TransitionKw),
    ("NEXT", K::TransitionKw),
    ("DEFINE", K::DefinitionKw),
    ("FI", K::EndifKw),
    ("ENDMODULE", K::EndKw),
    ("IMPORT", K::ImportingKw),
    ("INCLUDE", K::ImportingKw),
    ("PROPERTY", K::TheoremKw),
    ("ASSERT", K::TheoremKw),
    ("IMPLIES", K::Implies),
    ("IFF", K::Iff),
    ("~", K::NotKw),
];

pub(crate) fn span(start: usize, end: usize) -> TextRange {
    TextRange::new(TextSize::new(start as u32), TextSize::new(end as u32))
}

pub(crate) fn line_length(text: &str) -> usize {
    text.find(['\n', '\r']).unwrap_or(text.len())
}

/// The tokens of `text`, and those among them that are not spelt as in SAL. `guesses` are taken as they are.
pub(crate) fn read(text: &str, guesses: &[Reading]) -> (Vec<Reading>, Vec<Reading>) {
    let (mut tokens, mut foreign) = (Vec::with_capacity(text.len() / 3), Vec::new());
    let (mut done, mut unclosed) = (0, Vec::new());
    for guess in guesses.iter().map(Some).chain([None]) {
        let end = guess.map_or(text.len(), |it| it.1.start().into());
        while done < end {
            let start = std::mem::replace(&mut done, end);
            for (kind, range) in tokenize(&text[start..end]) {
                let range = range + TextSize::new(start as u32);
                let at = usize::from(range.start());
                if let Some((kind, length)) = foreign_token(kind, &text[at..end], &mut unclosed) {
                    done = at + length;
                    tokens.push((kind, span(at, done)));
                    foreign.push((kind, span(at, done)));
                    break;
                }
                tokens.push((kind, range));
            }
        }
        if let Some(&guess) = guess {
            tokens.extend((!guess.1.is_empty()).then_some(guess));
            foreign.push(guess);
            done = guess.1.end().into();
        }
    }
    (tokens, foreign)
}

/// The tokens of `text`, if no part of it could be read in another way, whatever stood around it.
pub(crate) fn read_plain(text: &str) -> Option<Vec<Reading>> {
    let mut unclosed = Vec::new();
    let plain = |(kind, range): Reading| {
        let is_plain = foreign_token(kind, &text[range.start().into()..], &mut unclosed).is_none();
        let is_open = !unclosed.is_empty() || (kind == K::BadToken && text[range].starts_with('"'));
        (is_plain && !is_open).then_some((kind, range))
    };
    tokenize(text).map(plain).collect()
}

/// The kind and the length of what `rest` starts with. Remembering which closers never come keeps this linear.
fn foreign_token(first: K, rest: &str, unclosed: &mut Vec<&'static str>) -> Option<(K, usize)> {
    let closer = match (first, rest.as_bytes()) {
        (K::Slash, [_, b'/', ..]) | (K::BadToken, [b'#', b' ' | b'#', ..]) if !closes_record(rest) => {
            return Some((K::Comment, line_length(rest)));
        }
        (K::Slash, [_, b'*', ..]) => "*/",
        (K::LParen, [_, b'*', ..]) => "*)",
        (K::EndKw, [_, _, _, b' ', ..]) => {
            let next = tokenize(&rest["END ".len()..]).next()?;
            return (next.0 == K::IfKw).then_some((K::EndifKw, "END IF".len()));
        }
        (K::Eq | K::Lt | K::LtEq | K::Bang | K::Slash | K::Colon | K::DotDot | K::Bar, [_, next, ..])
            if next.is_ascii_punctuation() =>
        {
            return symbol(rest);
        }
        (K::BadToken, _) => return symbol(rest),
        _ => return None,
    };
    let end = (!unclosed.contains(&closer)).then(|| rest[2..].find(closer))?;
    unclosed.extend(end.is_none().then_some(closer));
    Some((K::Comment, end? + 4))
}

fn closes_record(rest: &str) -> bool {
    rest.strip_prefix("# ").is_some_and(|it| it.starts_with([')', ']']))
}

fn symbol(rest: &str) -> Option<(K, usize)> {
    SYMBOLS.iter().find(|it| rest.starts_with(it.0)).map(|it| (it.1, it.0.len()))
}

/// The keywords and operators that `word` may have been meant for, the likeliest first.
pub(crate) fn keywords_like(word: &str) -> Vec<K> {
    let upper = word.to_ascii_uppercase();
    let keywords = (K::AndKw as u16..=K::InitformulaKw as u16).map(|it| Sal::kind_from_raw(rowan::SyntaxKind(it)));
    let distance = |keyword: &str| {
        // A short name in lower case is near many keywords by chance.
        let limit = if keyword.len() <= 3 { usize::from(word == upper) } else { 1 + keyword.len() / 7 };
        let is_close = word.len() > 1 && word.len().abs_diff(keyword.len()) <= limit;
        is_close.then(|| strsim::osa_distance(&upper, keyword)).filter(|it| *it <= limit)
    };
    let mut near: Vec<_> = keywords.filter_map(|kind| Some((distance(kind.spelling()?)?, kind))).collect();
    near.extend(WORDS.iter().filter(|it| it.0 == upper).map(|it| (0, it.1)));
    near.retain(|it| it.0 > 0 || !matches!(it.1, K::InvariantKw | K::InitformulaKw));
    near.sort();
    near.into_iter().map(|it| it.1).collect()
}

/// The error that tells how SAL writes this token.
pub(crate) fn explain(text: &str, (kind, range): Reading) -> SyntaxError {
    let (written, meant) = (&text[range], kind.spelling().unwrap_or(" "));
    let (before, after) = (&text[..range.start().into()], &text[range.end().into()..]);
    let error = |range, message, mend| SyntaxError::new(range, SyntaxErrorKind::Foreign(message)).with_mend(mend);
    match kind {
        K::Comment => {
            let marker = &written[..if written.starts_with('#') { 1 } else { 2 }];
            let marker_range = TextRange::at(range.start(), TextSize::of(marker));
            let edit = if marker.ends_with('*') {
                (range, line_comments(&written[2..written.len() - 2], after))
            } else {
                (marker_range, "%".to_owned())
            };
            let message = format!("a comment starts with `%` and ends with its line; SAL has no `{marker}`");
            error(marker_range, message, Mend::new("write `%`", [edit]))
        }
        K::Comma => {
            let before = before.trim_end();
            let last = span(before.floor_char_boundary(before.len().saturating_sub(1)), before.len());
            error(last, "a `,` is missing here".to_owned(), Mend::new("insert `,`", [(range, ",".to_owned())]))
        }
        K::Whitespace => {
            error(range, "this is a no-break space".to_owned(), Mend::new("write a space", [(range, " ".to_owned())]))
        }
        _ => {
            let is_word = meant.starts_with(char::is_alphabetic);
            let is_misspelt = is_word
                && written.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_')
                && !WORDS.iter().any(|it| it.1 == kind && it.0.eq_ignore_ascii_case(written));
            let gap = |is_apart: bool| if is_word && !is_misspelt && !is_apart { " " } else { "" };
            let left = gap(before.is_empty() || before.ends_with(|it: char| it.is_whitespace() || it == '('));
            let right = gap(after.starts_with(|it: char| it.is_whitespace() || ";)".contains(it)));
            let edit = [(range, format!("{left}{meant}{right}"))];
            if is_misspelt {
                let mend = Mend::new(format!("did you mean `{meant}`?"), edit);
                return error(range, format!("`{written}` is a misspelt keyword"), mend);
            }
            error(range, format!("SAL writes `{meant}`, not `{written}`"), Mend::new(format!("write `{meant}`"), edit))
        }
    }
}

/// `after` is the text that follows, which must not become part of the last comment.
fn line_comments(inside: &str, after: &str) -> String {
    let mut comments = String::from("%");
    for (number, line) in inside.trim_end_matches(' ').split_inclusive('\n').enumerate() {
        let words = line.trim_start_matches([' ', '\t']);
        match number {
            0 => comments += line,
            _ => comments += &format!("{}% {words}", &line[..line.len() - words.len()]),
        }
    }
    let is_followed = !after[..line_length(after)].trim().is_empty();
    comments + if is_followed { "\n" } else { "" }
}
