//! The questions that an editor offers at a place in a file.

use sal_sema::hir::{Decl, Module};
use sal_sema::{Database, DeclId, File};
use sal_syntax::TextRange;
use serde::{Deserialize, Serialize};

use super::extreme::Direction;
use crate::outline::{Assertion, Outline};
use crate::sources::Sources;
use crate::{Expectation, Request};

/// Without an `assertion`, it is about all of the file's.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "ask", rename_all = "lowercase")]
pub enum Question {
    Cutsets { assertion: Option<String> },
    Bound { assertion: Option<String>, parameter: String },
    Extreme { module: String, expression: String, direction: Direction },
    Coverage { assertion: Option<String> },
}

impl Question {
    pub fn assertion(&self) -> Option<&String> {
        match self {
            Question::Cutsets { assertion } | Question::Coverage { assertion } | Question::Bound { assertion, .. } => {
                assertion.as_ref()
            }
            Question::Extreme { .. } => None,
        }
    }

    pub fn title(&self) -> String {
        let subject = self.assertion().map_or("each assertion".to_owned(), |name| format!("`{name}`"));
        match self {
            Question::Cutsets { .. } => format!("Which faults break {subject}?"),
            Question::Bound { parameter, .. } => format!("For which values of `{parameter}` does {subject} hold?"),
            Question::Coverage { assertion: Some(_) } => format!("Which guards and assignments does {subject} need?"),
            Question::Coverage { assertion: None } => "Which guards and assignments does no proof need?".to_owned(),
            Question::Extreme { module, expression, direction } => {
                let most = if *direction == Direction::Greatest { "greatest" } else { "least" };
                format!("What is the {most} `{expression}` of `{module}`?")
            }
        }
    }
}

/// Those for the name of an assertion, of the context, or of a variable where it is declared.
pub fn questions_at(db: &Database, file: File, selection: TextRange) -> Vec<Question> {
    let (decl, header) = (db.decl_at(file, selection.start()), db.header(file));
    if db.broken_dependency(decl).is_some() {
        return Vec::new();
    }
    let is_named = db.name_range(decl).intersect(selection).is_some();
    match db.body(decl).decl {
        Decl::Module { ref params, .. } if params.is_empty() => return extremes(db, decl, selection),
        Decl::Assertion { .. } | Decl::Header { .. } if is_named => {}
        _ => return Vec::new(),
    }
    let request = Request::default();
    let outline = Outline::new(&Sources::new(db, file, &request), &request.settings);
    let is_meant = |it: &&Assertion| {
        (decl == header || it.declaration == decl) && it.layer.settings.expect != Some(Expectation::Reachable)
    };
    let meant: Vec<_> = outline.assertions.iter().filter(is_meant).map(|it| &it.layer.settings).collect();
    let assertion = (decl != header).then(|| db.name_of(decl).to_owned());
    let mut questions = Vec::new();
    if meant.iter().any(|settings| !settings.faults.is_empty()) {
        questions.push(Question::Cutsets { assertion: assertion.clone() });
    }
    for (position, name) in db.parameter_names(file).into_iter().enumerate() {
        if !meant.is_empty() && db.parameter_is_number(file, position) {
            questions.push(Question::Bound { assertion: assertion.clone(), parameter: name.to_owned() });
        }
    }
    if meant.iter().any(|settings| settings.expect != Some(Expectation::Refuted)) {
        questions.push(Question::Coverage { assertion });
    }
    questions
}

fn is_number(db: &Database, decl: DeclId, binder: sal_sema::hir::BinderId) -> bool {
    db.checked(decl).ty(db.body(decl)[binder].ty).is_some_and(sal_sema::Ty::is_number)
}

fn extremes(db: &Database, decl: DeclId, selection: TextRange) -> Vec<Question> {
    let body = db.body(decl);
    let bases =
        body.modules().filter_map(|(_, module)| if let Module::Base(base) = module { Some(base) } else { None });
    let mut binders = bases.flat_map(|base| &base.vars).map(|var| var.binder);
    let chosen = binders.find(|&it| db.range(decl, it).intersect(selection).is_some() && is_number(db, decl, it));
    let ask = |binder, direction| Question::Extreme {
        module: db.name_of(decl).to_owned(),
        expression: body.binder_name(binder).to_string(),
        direction,
    };
    chosen.into_iter().flat_map(|it| [ask(it, Direction::Greatest), ask(it, Direction::Least)]).collect()
}
