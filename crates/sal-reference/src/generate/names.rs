//! Fresh names, and names that clash without changing the meaning.

use std::collections::HashMap;

use super::types::Ty;
use super::{Generator, Root, Style};

/// Names of the prelude that no model uses, names that tools make up, and names that differ only a little.
const AWKWARD: &str = "x tag choice i x_1 x_next probe some index any nat bool ite select store Int Real a A _a xdot \
                       next init state value root k char string distinct true_ x_0 x1 X_ let_ m";

/// The text with each word that `new` knows replaced.
pub fn replace_words(text: &str, mut new: impl FnMut(&str) -> Option<String>) -> String {
    let mut out = String::new();
    for piece in text.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        out += new(word).as_deref().unwrap_or(word);
        out += &piece[word.len()..];
    }
    out
}

fn is_separator(letter: char) -> bool {
    !letter.is_ascii_alphanumeric() && letter != '_'
}

/// The letter and the number of a name from [`Generator::fresh`].
pub fn fresh_parts(word: &str) -> Option<(char, usize)> {
    let letter = word.chars().next().filter(char::is_ascii_alphabetic)?;
    Some((letter, word[1..].parse().ok()?))
}

impl Generator {
    /// `T` is for types, `m` for modules, `k` for contexts, `f` for fields, `l` for labels, and the rest for values.
    pub(super) fn fresh(&mut self, letter: char) -> String {
        self.names += 1;
        format!("{letter}{}", self.names)
    }

    /// The name of a new bound variable, and the text in which it is visible.
    pub(super) fn bind(&mut self, ty: &Ty, scope: impl FnOnce(&mut Self, &str) -> String) -> (String, String) {
        let name = self.fresh('b');
        self.roots.push(Root::variable(&name, ty));
        let text = scope(self, &name);
        self.roots.retain(|root| root.text != name);
        let is_unused =
            |word: &&String| [&text, &ty.text].iter().all(|it| it.split(is_separator).all(|it| it != *word));
        let names = self.roots.iter().map(|root| &root.text).filter(|word| fresh_parts(word).is_some());
        match self.style_rng.choice(names.filter(is_unused).collect::<Vec<_>>()) {
            Some(hidden) if self.style == Style::Renamed => {
                (hidden.clone(), replace_words(&text, |word| (word == name).then(|| hidden.clone())))
            }
            _ => (name, text),
        }
    }

    /// Hands out the same names in each namespace, and again in a library that is not imported.
    pub(super) fn rename(&mut self, files: &mut [(String, String)]) {
        let mut pool: Vec<&str> = AWKWARD.split_whitespace().collect();
        self.style_rng.shuffle(&mut pool);
        let library_names = self.library.as_ref().filter(|it| !it.is_imported).map_or(0, |it| it.names);
        let mut namespaces: HashMap<(char, bool), Vec<usize>> = HashMap::new();
        for (_, text) in files {
            *text = replace_words(text, |word| {
                let (letter, number) = fresh_parts(word)?;
                let namespace = if "Tmkfl".contains(letter) { letter } else { 'v' };
                let known = namespaces.entry((namespace, number <= library_names && letter != 'f')).or_default();
                if !known.contains(&number) {
                    known.push(number);
                }
                Some(pool.get(known.iter().position(|&it| it == number)?)?.to_string())
            });
        }
    }
}
