//! The actuals of an instance as a user gives them: in order, as `1/5, 3`, or by name, as `persist = 3`.

use sal_syntax::tokenize;

use crate::hir::ContextParam;
use crate::{Database, File, closest_name};

/// One actual's text, and the name that it is given under.
struct Piece<'a> {
    name: Option<&'a str>,
    value: &'a str,
}

fn pieces(actuals: &str) -> Vec<Piece<'_>> {
    let (mut depth, mut groups) = (0, vec![Vec::new()]);
    for (_, range) in tokenize(actuals).filter(|(kind, _)| !kind.is_trivia()) {
        let token = &actuals[range];
        depth += token.matches(['(', '[', '{']).count() as i32 - token.matches([')', ']', '}']).count() as i32;
        match token {
            "," | ";" if depth == 0 => groups.push(Vec::new()),
            _ => groups.last_mut().expect("there is one from the start").push(range),
        }
    }
    let is_name = |word: &str| word.starts_with(char::is_alphabetic) && !matches!(word, "TRUE" | "FALSE");
    let piece = |tokens: &Vec<sal_syntax::TextRange>| match tokens[..] {
        [] => None,
        [name, sign, first, ..] if &actuals[sign] == "=" && is_name(&actuals[name]) => {
            Some(Piece { name: Some(&actuals[name]), value: &actuals[first.cover(*tokens.last()?)] })
        }
        [first, ..] => Some(Piece { name: None, value: &actuals[first.cover(*tokens.last()?)] }),
    };
    groups.iter().filter_map(piece).collect()
}

impl Database {
    /// In the order in which actuals are given.
    pub fn parameter_names(&self, file: File) -> Vec<&str> {
        let header = self.body(self.header(file));
        let name = |param: &ContextParam| match *param {
            ContextParam::Type(name) => header[name].as_str(),
            ContextParam::Value(binder) => header.binder_name(binder).as_str(),
        };
        self.context_params(file).iter().map(name).collect()
    }

    pub fn parameter_is_number(&self, file: File, position: usize) -> bool {
        let (header, ContextParam::Value(binder)) = (self.header(file), self.context_params(file)[position]) else {
            return false;
        };
        self.checked(header).ty(self.body(header)[binder].ty).is_some_and(crate::Ty::is_number)
    }

    /// What `actuals` gives each parameter, if anything.
    pub fn given_actuals<'a>(&self, file: File, actuals: &'a str) -> Result<Vec<Option<&'a str>>, String> {
        let (names, mut has_names) = (self.parameter_names(file), false);
        let mut given = vec![None; names.len()];
        for (position, Piece { name, value }) in pieces(actuals).into_iter().enumerate() {
            let position = match name {
                None if has_names => return Err(format!("`{value}` follows a named actual, so it needs a name too")),
                None if position >= names.len() => return Err(format!("no parameter is left for `{value}`")),
                None => position,
                Some(name) => self.parameter_position(file, name)?,
            };
            has_names |= name.is_some();
            if given[position].replace(value).is_some() {
                return Err(format!("`{}` is given twice", names[position]));
            }
        }
        Ok(given)
    }

    pub fn parameter_position(&self, file: File, name: &str) -> Result<usize, String> {
        let names = self.parameter_names(file);
        names.iter().position(|&known| known == name).ok_or_else(|| {
            let help = closest_name(name, names.iter().copied()).map(|it| format!("; did you mean `{it}`?"));
            format!("the context has no parameter `{name}`{}", help.unwrap_or_default())
        })
    }

    /// `actuals` as SAL would have them between the braces.
    pub fn actuals_in_order(&self, file: File, actuals: &str) -> Result<String, String> {
        if pieces(actuals).iter().all(|piece| piece.name.is_none()) {
            return Ok(actuals.to_owned());
        }
        let (mut types, mut values) = (Vec::new(), Vec::new());
        let params = self.context_params(file).iter().zip(self.parameter_names(file));
        for ((param, name), actual) in params.zip(self.given_actuals(file, actuals)?) {
            let list = if matches!(param, ContextParam::Type(_)) { &mut types } else { &mut values };
            list.push(actual.ok_or_else(|| format!("`{name}` is not given"))?);
        }
        let (types, values) = (types.join(", "), values.join(", "));
        Ok(if types.is_empty() { values } else { format!("{types}; {values}").trim_end().to_owned() })
    }
}
