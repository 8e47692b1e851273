//! Proof scripts that users keep in comments, such as `% sal-inf-bmc -i -d 1 -l helper model goal`.
//!
//! They are hints about what once worked, never facts.

use crate::files::Db;
use crate::files::parse;
use crate::{Code, Database, DeclId, DeclKind, Diagnostic, Edit, File, Namespace, closest_name};
use sal_syntax::{SyntaxKind, TextRange, TextSize};
use smol_str::SmolStr;
use std::path::Path;

/// One command line, about an assertion of the file that it is in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProofScript {
    pub goal: Mention,
    pub lemmas: Vec<Mention>,
    /// Where it names the context that it is in.
    pub contexts: Vec<TextRange>,
    pub depth: Option<u32>,
    pub is_induction: bool,
}

/// The name of an assertion in a proof script.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    pub name: SmolStr,
    pub range: TextRange,
    /// The assertion, if the context still has it.
    pub decl: Option<DeclId>,
}

impl ProofScript {
    pub fn mentions(&self) -> impl Iterator<Item = &Mention> {
        std::iter::once(&self.goal).chain(&self.lemmas)
    }
}

impl Database {
    /// The proof scripts in the comments of `file` that are about its own assertions, in the order of the text.
    pub fn proof_scripts(&self, file: File) -> &[ProofScript] {
        proof_scripts(self, file)
    }
}

const TOOLS: [&str; 4] = ["sal-inf-bmc", "sal-bmc", "sal-smc", "sal-wmc"];

/// The short options of those tools that take the next word as their value.
const WITH_VALUE: [&str; 15] =
    ["-d", "-l", "-v", "-s", "-r", "-io", "-oo", "-rp", "-pts", "-ptt", "-W1", "-W2", "-W3", "-W4", "-u"];

#[salsa::tracked]
fn proof_scripts(db: &dyn Db, file: File) -> Vec<ProofScript> {
    let text = db.files().text(file);
    let root = parse(db, file).syntax();
    let mut scripts = Vec::new();
    let mut done = 0;
    for (start, _) in text.match_indices("sal-") {
        if start < done || !TOOLS.iter().any(|tool| text[start..].starts_with(tool)) {
            continue;
        }
        let token = root.covering_element(TextRange::at(TextSize::new(start as u32), 1.into())).into_token();
        if let Some(comment) = token.filter(|it| it.kind() == SyntaxKind::Comment) {
            done = comment.text_range().end().into();
            scripts.extend(Reader { db: db.files(), file, text }.script(&text[start..done]));
        }
    }
    scripts
}

struct Reader<'a> {
    db: &'a Database,
    file: File,
    /// The whole file, of which every word is a slice.
    text: &'a str,
}

impl Reader<'_> {
    fn script(&self, line: &str) -> Option<ProofScript> {
        let (mut operands, mut lemmas, mut depth, mut is_induction) = (Vec::new(), Vec::new(), None, false);
        let (mut words, mut contexts) = (words(line).skip(1), Vec::new());
        while let Some(word) = words.next() {
            let (option, value) = match word.split_once('=') {
                Some((option, value)) => (option, Some(value.trim_start_matches(['\'', '"']))),
                None => (word, WITH_VALUE.contains(&word).then(|| words.next()).flatten()),
            };
            match (option, value) {
                ("-d" | "--depth" | "--to", Some(value)) => depth = value.parse().ok(),
                ("-l" | "--lemma", Some(lemma)) => lemmas.extend(match lemma.rsplit_once('!') {
                    Some((context, name)) => {
                        contexts.push(context);
                        self.mention(name).filter(|_| self.is_own(context))
                    }
                    None => self.mention(lemma),
                }),
                ("-i" | "--induction", _) => is_induction = true,
                ("--assertion", Some(name)) => operands = name.rsplit_once('!').map(<[&str; 2]>::from)?.into(),
                _ if word.starts_with('-') => {}
                _ if operands.len() < 2 => operands.push(word),
                _ => break,
            }
        }
        let [context, goal] = operands[..] else { return None };
        let goal = self.mention(goal)?;
        // A model that was copied or renamed often keeps the scripts of the original.
        let is_leftover = || goal.decl.is_some() && self.db.find_context(self.file, context_of(context)).is_none();
        let is_about_this_file = self.is_own(context) || is_leftover();
        let own = contexts.into_iter().chain([context]).filter(|it| self.is_own(it));
        let contexts = own.filter_map(|it| Some(self.mention(context_of(it))?.range)).collect();
        is_about_this_file.then_some(ProofScript { goal, lemmas, contexts, depth, is_induction })
    }

    fn is_own(&self, context: &str) -> bool {
        let (name, path) = (context_of(context), self.db.path(self.file));
        self.db.context_name(self.file) == Some(name) || path.file_stem().is_some_and(|it| it == name)
    }

    fn mention(&self, word: &str) -> Option<Mention> {
        let name = word.trim_end_matches(['.', ',', ';', ':', ')']);
        let start = TextSize::new((name.as_ptr().addr() - self.text.as_ptr().addr()) as u32);
        sal_syntax::is_identifier(name).then(|| Mention {
            name: name.into(),
            range: TextRange::at(start, TextSize::of(name)),
            decl: self.db.member(self.file, Namespace::Assertion, name).map(|it| it.decl),
        })
    }
}

/// The name in `lock{3}` or `models/lock.sal`.
fn context_of(operand: &str) -> &str {
    let without_actuals = operand.split('{').next().unwrap_or(operand);
    Path::new(without_actuals).file_stem().and_then(|it| it.to_str()).unwrap_or(operand)
}

/// Splits at blanks, except between the braces of an instance, and drops quotes.
fn words(line: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let is_separator = move |it: char| {
        depth += i32::from(it == '{') - i32::from(it == '}');
        it.is_whitespace() && depth <= 0
    };
    line.split(is_separator).map(|it| it.trim_matches(['\'', '"', '`'])).filter(|it| !it.is_empty())
}

/// Warnings for the names that are not assertions. Only the first `suggestions` of them get one.
pub(crate) fn stale_names(db: &Database, file: File, suggestions: usize) -> impl Iterator<Item = Diagnostic> {
    let stale = db.proof_scripts(file).iter().flat_map(ProofScript::mentions).filter(|it| it.decl.is_none());
    stale.enumerate().map(move |(index, Mention { name, range, .. })| {
        let message = format!("this proof script names `{name}`, but the context has no such assertion");
        let diagnostic = Diagnostic::new(Code::StaleProofScript, file, *range, message);
        let assertions = db.decls(file).iter().filter(|it| db.kind_of(**it) == DeclKind::Assertion);
        match (index < suggestions).then(|| closest_name(name, assertions.map(|it| db.name_of(*it)))).flatten() {
            Some(meant) => diagnostic
                .with_suggestion(format!("did you mean `{meant}`?"), [Edit { range: *range, text: meant.into() }]),
            None => diagnostic,
        }
    })
}
