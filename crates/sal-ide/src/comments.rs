//! Names outside the code: what proof scripts, directives and settings mention.

use crate::actors::{self, Actor};
use sal_sema::{Database, DeclId, DeclKind, File, Instance, Namespace, Origin, Part, Res, Symbol};
use sal_settings::{Argument, Place, directive};
use sal_syntax::{SyntaxKind as K, TextRange, TextSize, tokenize};

/// A name in a comment or a setting.
pub(crate) struct Mention {
    pub range: TextRange,
    pub res: Res,
    /// If it names a command, which has no `res`.
    pub label: Option<Origin>,
}

impl Mention {
    fn new(range: TextRange, res: Res) -> Mention {
        Mention { range, res, label: None }
    }
}

fn argument_of(setting: &str) -> Option<Argument> {
    let name = setting.trim_start_matches('-');
    Place::File.rows().find(|row| row.name.eq_ignore_ascii_case(name)).map(|row| row.argument)
}

pub(crate) fn takes_assertions(directive_name: &str) -> bool {
    argument_of(directive_name) == Some(Argument::Assertions)
}

pub(crate) fn takes_actors(setting: &str) -> bool {
    argument_of(setting) == Some(Argument::Value("NAME"))
}

/// Where `part`, which is a slice of `text`, is in it.
fn range_in(text: &str, part: &str) -> TextRange {
    TextRange::at(TextSize::new((part.as_ptr().addr() - text.as_ptr().addr()) as u32), TextSize::of(part))
}

/// What the directives name whose setting is `wanted`.
pub(crate) fn in_directives(db: &Database, file: File, wanted: impl Fn(&str) -> bool) -> Vec<Mention> {
    let (text, mut found) = (db.text(file), Vec::new());
    for (_, comment) in tokenize(text).filter(|(kind, _)| *kind == K::Comment) {
        let Some((setting, value)) = directive::body(&text[comment]).map(directive::split) else { continue };
        if wanted(setting) {
            let next = tokenize(&text[comment.end().into()..]).find(|(kind, _)| !kind.is_trivia());
            let below = next.map(|(_, range)| db.decl_at(file, comment.end() + range.start()));
            let subject = below.filter(|&it| db.kind_of(it) == DeclKind::Assertion);
            let named = names_in_setting(db, file, subject, setting, value).into_iter();
            found.extend(named.map(|it| Mention { range: it.range + range_in(text, value).start(), ..it }));
        }
    }
    found
}

pub(crate) fn mentions(db: &Database, file: File) -> Vec<Mention> {
    let mut found = in_directives(db, file, |_| true);
    for script in db.proof_scripts(file) {
        let whole = |decl| Res::Symbol(Symbol { decl, part: Part::Whole }, Instance::Current);
        found.extend(script.mentions().filter_map(|it| Some(Mention::new(it.range, whole(it.decl?)))));
        found.extend(script.contexts.iter().map(|&range| Mention::new(range, Res::Context(file))));
    }
    found
}

/// What the `value` of a setting for `file`, or for its assertion `subject`, names. The ranges are in `value`.
pub(crate) fn names_in_setting(
    db: &Database,
    file: File,
    subject: Option<DeclId>,
    setting: &str,
    value: &str,
) -> Vec<Mention> {
    match argument_of(setting) {
        _ if takes_actors(setting) => {
            let mentions = |name| {
                let start = range_in(value, name).start();
                actors::named(db, file, subject, name).into_iter().map(move |(range, actor)| match actor {
                    Actor::Symbol(symbol) => Mention::new(range + start, Res::Symbol(symbol, Instance::Current)),
                    Actor::Label(label) => Mention { range: range + start, res: Res::None, label: Some(label) },
                })
            };
            sal_settings::split_outside_brackets(value).flat_map(mentions).collect()
        }
        Some(Argument::Assertions) => {
            let words = value.split(|it: char| it.is_whitespace() || matches!(it, ',' | '\'' | '"'));
            let assertion = |word| {
                let res = Res::Symbol(db.member(file, Namespace::Assertion, word)?, Instance::Current);
                Some(Mention::new(range_in(value, word), res))
            };
            words.filter(|it| !it.is_empty()).filter_map(assertion).collect()
        }
        Some(Argument::Actuals) if !db.context_params(file).is_empty() => qualified_names(db, file, value),
        Some(Argument::Value("MODULE")) => {
            sal_settings::split_outside_brackets(value).flat_map(|it| names_in_module(db, file, value, it)).collect()
        }
        _ => Vec::new(),
    }
}

/// `module` is a slice of `value`.
fn names_in_module(db: &Database, file: File, value: &str, module: &str) -> Vec<Mention> {
    const HEAD: &str = "setting: CONTEXT = BEGIN _m: MODULE = ";
    let Some(&decl) = db.decls(db.annex(file, format!("{HEAD}{module}; END"))).first() else { return Vec::new() };
    let mentions = db.body(decl).names().filter_map(|(name, _)| {
        let range = db.range(decl, name).checked_sub(TextSize::of(HEAD))? + range_in(value, module).start();
        let res = db.checked(decl).res(name);
        matches!(res, Res::Symbol(..) | Res::Context(_) | Res::Param(_)).then_some(Mention::new(range, res))
    });
    mentions.filter(|it| it.range.end() <= TextSize::of(value)).collect()
}

/// Both names of each `context!name` and `context{..}!name`. Actuals can reach nothing else that a user declares.
fn qualified_names(db: &Database, file: File, actuals: &str) -> Vec<Mention> {
    let tokens: Vec<_> = tokenize(actuals).filter(|it| !it.0.is_trivia()).collect();
    let (mut found, mut open, mut qualifier) = (Vec::new(), Vec::new(), None);
    for pair in tokens.windows(2) {
        let [(kind, range), (next, next_range)] = [pair[0], pair[1]];
        match (kind, next) {
            (K::Ident, K::Bang | K::LBrace) => {
                qualifier = db.find_context(file, &actuals[range]);
                found.extend(qualifier.map(|it| Mention::new(range, Res::Context(it))));
            }
            (K::LBrace, _) => open.push(qualifier.take()),
            (K::RBrace, _) => qualifier = open.pop().flatten(),
            (K::Bang, K::Ident) => {
                let members =
                    [Namespace::Const, Namespace::Type].map(|it| db.member(qualifier?, it, &actuals[next_range]));
                let member = members.into_iter().flatten().next();
                found.extend(member.map(|it| Mention::new(next_range, Res::Symbol(it, Instance::Current))));
            }
            _ => qualifier = None,
        }
    }
    found
}

/// The other contexts that the directives of `file` name.
pub(crate) fn contexts_named(db: &Database, file: File) -> Vec<File> {
    mentions(db, file)
        .iter()
        .filter_map(|it| if let Res::Context(named) = it.res { Some(named) } else { None })
        .collect()
}
