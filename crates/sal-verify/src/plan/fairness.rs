//! What `fair` and `strongly-fair` make of an assertion.

use sal_ir::{Actor, Claim, Goal, Problem, Reason, Role, Strength, System, Term};
use sal_syntax::{SyntaxKind, tokenize};

use crate::lowering::Refusal;
use crate::outline::{Assertion, Outline};
use crate::settings::suggest;
use crate::sources::Sources;
use crate::subject::fragments::as_ltl;
use crate::{Diagnostic, Severity};

pub(crate) type Fairness = Vec<(Actor, Strength)>;

/// Those that the settings of `assertion` name, or none if they cannot change its verdict.
pub(crate) fn actors(
    sources: &Sources,
    outline: &Outline,
    assertion: &Assertion,
    (system, goal): (&System, &Goal),
) -> Result<Fairness, Refusal> {
    let (settings, shared) = (&assertion.layer.settings, &outline.file.settings);
    let Claim::Formula(formula) = goal.claim else { return Ok(Vec::new()) };
    let lists = [(&settings.strongly_fair, Strength::Strong), (&settings.fair, Strength::Weak)];
    if lists.iter().all(|(names, _)| names.is_empty()) || !sal_ir::depends_on_fairness(&system.terms, formula) {
        return Ok(Vec::new());
    }
    let mut actors = Fairness::new();
    for (name, strength) in lists.into_iter().flat_map(|(names, it)| names.iter().map(move |name| (name, it))) {
        let named = named(system, name);
        // What holds for the whole file may speak of the parts of another module.
        let is_shared = shared.fair.contains(name) || shared.strongly_fair.contains(name);
        if named.is_empty() && !(is_shared && is_declared(sources, name)) {
            return Err(unknown_name(system, assertion, name));
        }
        for actor in named {
            if actors.iter().all(|(known, _)| *known != actor) {
                actors.push((actor, strength));
            }
        }
    }
    let unsupported = |why: &str| Err(Refusal { reason: Some(Reason::Unsupported), ..Refusal::because(why) });
    match as_ltl(&system.terms, formula) {
        _ if actors.is_empty() => Ok(actors),
        _ if system.has_flows() => unsupported("fairness does not apply to a module with flows"),
        Some(linear) if sal_ir::on_fair_runs(&system.terms, Term::TRUE, linear).is_some() => Ok(actors),
        _ => unsupported("under fairness, a formula must be LTL, or CTL that says the same without each `A`"),
    }
}

/// Makes the targets, which all have these [`actors`], claims about the fair runs alone.
pub(crate) fn restrict(Problem { system, goals }: &mut Problem, actors: &Fairness) {
    if actors.is_empty() {
        return;
    }
    let (fair, terms) = (system.watch_fairness(actors), &system.terms);
    let restricted = |formula: Term| sal_ir::on_fair_runs(terms, fair, as_ltl(terms, formula)?);
    for goal in goals.iter_mut().filter(|goal| goal.role == Role::Target) {
        if let Claim::Formula(formula) = &mut goal.claim {
            *formula = restricted(*formula).expect("`actors` refuses any other formula");
        }
    }
}

/// The base modules in the instances of a module, or else the commands with a label, as in `send` or `node[1].send`.
fn named(system: &System, name: &str) -> Vec<Actor> {
    let (bases, plain) = (system.process.bases(), |text: &str| text.replace(' ', ""));
    let within = |wanted: &str| {
        let is_meant =
            |own: &String| plain(own).strip_prefix(wanted).is_some_and(|it| it.is_empty() || it.starts_with('['));
        let names = |base: usize| system.spelling.paths.get(base).into_iter().flatten().chain([&bases[base].name]);
        (0..bases.len()).filter(|&base| names(base).any(is_meant)).collect::<Vec<_>>()
    };
    let name = plain(name);
    let (owners, label) = match (within(&name), name.rsplit_once('.')) {
        (found, _) if !found.is_empty() => return found.into_iter().map(|base| Actor { base, label: None }).collect(),
        (_, Some((owner, label))) => (within(owner), label),
        (_, None) => ((0..bases.len()).collect(), &name[..]),
    };
    let has_label = |&base: &usize| bases[base].commands.iter().any(|it| it.label.as_deref() == Some(label));
    owners.into_iter().filter(has_label).map(|base| Actor { base, label: Some(label.to_owned()) }).collect()
}

/// Whether the file declares each word of `name` that is no index.
fn is_declared(sources: &Sources, name: &str) -> bool {
    let text = sources.db.text(sources.file);
    let tokens: Vec<(SyntaxKind, _)> = tokenize(text).filter(|(kind, _)| !kind.is_trivia()).collect();
    name.split('.')
        .filter_map(|part| part.split(['[', '#']).next())
        .all(|word| tokens.windows(2).any(|pair| &text[pair[0].1] == word && matches!(&text[pair[1].1], ":" | "[")))
}

fn unknown_name(system: &System, assertion: &Assertion, name: &str) -> Refusal {
    let message = format!("`{}` has no component or command `{name}` to be fair to", assertion.module);
    let labels = system.commands().filter_map(|command| command.label.as_deref());
    let modules = system.spelling.paths.iter().flatten().filter_map(|it| it.split('[').next());
    let diagnostic = Diagnostic {
        help: suggest(name, modules.chain(labels).filter(|&other| other != name)),
        ..Diagnostic::new(Severity::Error, "unknown-fairness", assertion.location.clone(), &message)
    };
    Refusal { diagnostic: Some(Box::new(diagnostic)), ..Refusal::because(message) }
}
