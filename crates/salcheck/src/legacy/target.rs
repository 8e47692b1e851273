//! From the names on a command line to a checked file and a subject in it.

use std::path::{Path, PathBuf};

use sal_sema::{Database, File};
use sal_verify::{Diagnostic, Request, Severity, Subject};

use super::invocation::warn;
use super::layout::message;
use super::options::Options;

/// Names on the command line are looked up as if they stood in this file of the current folder.
const COMMAND_LINE: &str = "command-line.sal";

/// Such as `lock{3}!safe`.
struct Qualified {
    context: PathBuf,
    actuals: Option<String>,
    name: String,
}

/// Rewrites `(@ safe lock)` and `(@ safe (lock (T) (3)))` in SAL's own syntax.
fn from_lsal(text: &str) -> Result<String, String> {
    if !text.trim_start().starts_with("(@") {
        return Ok(text.to_owned());
    }
    let spaced = text.replace('(', " ( ").replace(')', " ) ");
    let words: Vec<&str> = spaced.split_whitespace().collect();
    let refusal = || format!("cannot read `{text}`: write it as 'context{{actuals}}!name'");
    match words[..] {
        ["(", "@", name, context, ")"] => Ok(format!("{context}!{name}")),
        ["(", "@", name, "(", context, "(", ref actuals @ .., ")", ")", ")"] => {
            let end = actuals.iter().position(|&word| word == ")").ok_or_else(refusal)?;
            match actuals.split_at(end) {
                ([], [_, "("]) => Ok(format!("{context}!{name}")),
                (types, [_, "(", values @ ..]) if !types.contains(&"(") && !values.contains(&"(") => {
                    Ok(format!("{context}{{{};{}}}!{name}", types.join(","), values.join(",")))
                }
                _ => Err(refusal()),
            }
        }
        _ => Err(refusal()),
    }
}

impl Qualified {
    fn parse(text: &str) -> Result<Qualified, String> {
        let refusal = || format!("`{text}` is not a qualified name such as 'context{{actuals}}!name'");
        let text = from_lsal(text)?;
        let (instance, name) = text.rsplit_once('!').ok_or_else(refusal)?;
        let (context, actuals) = match instance.split_once('{') {
            Some((context, rest)) => (context, Some(rest.trim_end().strip_suffix('}').ok_or_else(refusal)?.to_owned())),
            None => (instance, None),
        };
        Ok(Qualified { context: context.trim().into(), actuals, name: name.trim().to_owned() })
    }

    fn compact_actuals(&self) -> Option<String> {
        self.actuals.as_ref().map(|actuals| actuals.replace(' ', "").trim_matches(';').to_owned())
    }
}

/// Refuses the operands that SAL would run, or read in its other syntax.
pub fn refuse_foreign(path: &Path) -> Result<(), String> {
    let operand = path.display();
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("scm") => Err(format!("{operand} is a Scheme script, and salcheck runs none")),
        Some("lsal") => Err(format!("{operand} is in LSAL, and salcheck reads only SAL's usual syntax")),
        _ => Ok(()),
    }
}

fn is_name(operand: &Path) -> bool {
    operand.extension().is_none() && operand.components().count() <= 1
}

/// The file of a context that is given by its name or its path.
fn find_context(db: &Database, path: &Path) -> Result<File, String> {
    if !is_name(path) {
        let completed = path.with_extension("sal");
        return Ok(db.file(if path.extension().is_none() && !path.is_file() { &completed } else { path }));
    }
    let operand = path.to_string_lossy();
    db.find_context(db.file(Path::new(COMMAND_LINE)), &operand).ok_or_else(|| {
        let lsal = path.with_extension("lsal");
        let refusal = lsal.exists().then(|| refuse_foreign(&lsal).err()).flatten();
        refusal.unwrap_or_else(|| format!("there is no {operand}.sal here or in a folder of SALCONTEXTPATH"))
    })
}

/// A context with its warnings, or else its first error.
pub fn open(db: &Database, operand: &Path) -> Result<(File, Vec<Diagnostic>), String> {
    let file = find_context(db, operand)?;
    if is_name(operand) {
        db.shadowing(file, db.file(Path::new(COMMAND_LINE))).inspect(|warning| warn(warning));
    }
    Ok((file, check(db, file)?))
}

/// The warnings about a file and the contexts that it uses, or else the first error. Those that put in doubt which
/// model is being checked are printed instead.
fn check(db: &Database, file: File) -> Result<Vec<Diagnostic>, String> {
    let mut diagnostics = sal_verify::front_end_diagnostics(db, file, &Request::default());
    diagnostics.extract_if(.., |it| it.code == "shadowed-context").for_each(|warning| warn(&message(&warning)));
    let error = diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error);
    error.map(message).map_or(Ok(diagnostics), Err)
}

/// A context without errors that needs no actuals.
pub fn plain_context(db: &Database, operand: &Path, option: &str) -> Result<File, String> {
    let (file, _) = open(db, operand)?;
    if db.context_params(file).is_empty() {
        return Ok(file);
    }
    let name = db.context_name(file).unwrap_or("context");
    Err(format!("context `{name}` has parameters: give them as in {option}='{name}{{actuals}}!name'"))
}

pub fn assertion(db: &Database, options: &Options) -> Result<Subject, String> {
    let target = match (&options.qualified, &options.operands[..]) {
        (Some(text), []) => Qualified::parse(text)?,
        (None, [context, name]) if has_actuals(context) => {
            Qualified::parse(&format!("{}!{}", context.display(), name.display()))?
        }
        (None, [context, name]) => {
            Qualified { context: context.clone(), actuals: None, name: name.display().to_string() }
        }
        _ => return Err("expected either a context and an assertion, or `--assertion`".to_owned()),
    };
    let file = match &target.actuals {
        None => plain_context(db, &target.context, "--assertion")?,
        Some(actuals) => {
            let (file, _) = open(db, &target.context)?;
            db.instance(file, actuals).map_err(|fault| fault.message)?;
            file
        }
    };
    let lemma = |text: &String| {
        if !text.contains(['!', '@']) {
            return Ok(text.clone());
        }
        let lemma = Qualified::parse(text)?;
        if find_context(db, &lemma.context)? == file && lemma.compact_actuals() == target.compact_actuals() {
            return Ok(lemma.name);
        }
        Err(format!("lemma `{text}` must be in the same context as the assertion, with the same actuals"))
    };
    let lemmas: Vec<String> = options.lemmas.iter().map(lemma).collect::<Result<_, String>>()?;
    Subject::assertion(db, file, target.actuals.as_deref(), &target.name, &lemmas, &options.limits)
        .map_err(|error| message(&error))
}

pub fn module(db: &Database, options: &Options) -> Result<Subject, String> {
    let (file, name) = module_expression(db, options)?;
    Subject::module(db, file, &name, &options.limits).map_err(|error| message(&error))
}

/// A file, and the module as an expression over its names.
pub fn module_expression(db: &Database, options: &Options) -> Result<(File, String), String> {
    let expression = match (&options.qualified, &options.operands[..]) {
        (Some(expression), []) => from_lsal(expression)?,
        (None, [context, name]) if has_actuals(context) => format!("{}!{}", context.display(), name.display()),
        (None, [context, name]) => return Ok((plain_context(db, context, "--module")?, name.display().to_string())),
        _ => return Err("expected either a context and a module, or `--module`".to_owned()),
    };
    if let Some(error) = sal_syntax::parse_module(&expression).errors().first() {
        return Err(format!("`{expression}` is not a module: {error}"));
    }
    // The goals of sal-atg may name what the module's context declares.
    let context = expression.rsplit_once('!').map(|(context, _)| context).filter(|it| is_context(it));
    let import = context.filter(|_| options.generation.goals_file.is_some()).map(|it| format!("IMPORTING {it}; "));
    let text =
        format!("command_line: CONTEXT = BEGIN {}main: MODULE = {expression}\n; END", import.unwrap_or_default());
    let file = db.scratch(db.file(Path::new(COMMAND_LINE)), text);
    check(db, file)?;
    Ok((file, "main".to_owned()))
}

/// Such as `lock` or `lock{3}`.
fn is_context(text: &str) -> bool {
    let (name, actuals) = text.trim().split_once('{').unwrap_or((text.trim(), "}"));
    sal_syntax::is_identifier(name.trim()) && actuals.find('}') == actuals.len().checked_sub(1)
}

fn has_actuals(operand: &Path) -> bool {
    let operand = operand.to_string_lossy();
    operand.trim_end().ends_with('}')
        && operand.split_once('{').is_some_and(|it| sal_syntax::is_identifier(it.0.trim()))
}
