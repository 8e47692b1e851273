//! The life of the adapter: `initialize`, one `launch`, and `disconnect`.

use std::io;
use std::path::{Path, PathBuf};

use sal_sema::Database;
use sal_verify::debug::{Beginning, Launch};
use sal_verify::{Config, Diagnostic, RunFile, Severity, Verifier};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::adapter::{Adapter, Origin};
use crate::console::{Console, Saver};
use crate::wire::{Request, Wire};

#[derive(Deserialize)]
struct Arguments {
    program: Option<PathBuf>,
    module: Option<String>,
    assertion: Option<String>,
    #[serde(default)]
    deadlock: bool,
    instance: Option<String>,
    /// The path of a file of runs, or what such a file holds.
    run: Option<Value>,
    step: Option<usize>,
    #[serde(default)]
    seed: u64,
    /// In seconds, for each search.
    timeout: Option<f64>,
}

/// The runs in a file, with their model's path as seen from here.
pub fn read_runs(path: &Path) -> Result<(RunFile, Option<PathBuf>), String> {
    let text = sal_sema::read_text(path).map_err(|error| error.to_string());
    let runs = text.and_then(|text| RunFile::from_json(&text));
    let runs = runs.map_err(|why| format!("cannot read {}: {why}", path.display()))?;
    let model = runs.model.as_ref().map(|model| path.parent().unwrap_or(Path::new("")).join(model));
    Ok((runs, model))
}

/// Serves one session on standard input and output. It needs the stack of a thread that reads models.
pub fn serve(saver: Saver) -> io::Result<()> {
    let (wire, verifier, mut origin) = (Wire::open()?, Verifier::new(Config::default()), Origin::default());
    verifier.warm();
    while let Some(request) = wire.next() {
        let outcome = match request.command.as_str() {
            "initialize" => {
                let offset = |name: &str| u32::from(request.arguments[name] == false);
                origin = Origin { line: offset("linesStartAt1"), column: offset("columnsStartAt1") };
                Ok(capabilities())
            }
            "launch" => match debug(&wire, &request, &verifier, saver, origin) {
                Ok(()) => break,
                Err(why) => Err(why),
            },
            _ if ends(&wire, &request) => break,
            command => Err(format!("`{command}` needs a session, which `launch` starts")),
        };
        wire.respond(&request, outcome);
    }
    Ok(())
}

fn ends(wire: &Wire, request: &Request) -> bool {
    let ends = request.command == "disconnect";
    if ends {
        wire.respond(request, Ok(json!({})));
    }
    ends
}

fn capabilities() -> Value {
    json!({
        "supportsConfigurationDoneRequest": true,
        "supportsStepBack": true,
        "supportsRestartFrame": true,
        "supportsStepInTargetsRequest": true,
        "supportsConditionalBreakpoints": true,
        "supportsFunctionBreakpoints": true,
        "supportsDataBreakpoints": true,
        "supportsEvaluateForHovers": true,
        "supportsSetVariable": true,
        "supportsCompletionsRequest": true,
        "supportsDelayedStackTraceLoading": true,
    })
}

fn describe(Diagnostic { location, message, help, .. }: &Diagnostic) -> String {
    let help = help.as_ref().map_or(String::new(), |help| format!("; {help}"));
    format!("{}:{}:{}: {message}{help}", location.file.display(), location.line, location.column)
}

/// An error is the answer to `launch`.
fn debug(wire: &Wire, launch: &Request, verifier: &Verifier, saver: Saver, origin: Origin) -> Result<(), String> {
    let arguments = Arguments::deserialize(&launch.arguments).map_err(|error| format!("bad configuration: {error}"))?;
    let (runs, model) = match &arguments.run {
        Some(Value::String(path)) => read_runs(path.as_ref()).map(|(runs, model)| (Some(runs), model))?,
        Some(inline) => (Some(RunFile::from_json(&inline.to_string())?), None),
        None => (None, None),
    };
    let program = arguments.program.or(model).ok_or("the configuration needs a `program`: the path of a model")?;
    let beginning = match (runs, arguments.assertion, arguments.module) {
        (Some(runs), assertion, module) => {
            Beginning::Saved { runs: RunFile { module: module.unwrap_or(runs.module), ..runs }, assertion }
        }
        (None, Some(assertion), _) => Beginning::Assertion(assertion),
        (None, None, Some(module)) if arguments.deadlock => Beginning::Deadlock(module),
        (None, None, Some(module)) => Beginning::Module(module),
        (None, None, None) => return Err("the configuration needs a `module`, an `assertion` or a `run`".into()),
    };
    let mut request = sal_verify::Request::default();
    request.settings.instances.extend(arguments.instance);
    if let Some(seconds) = arguments.timeout {
        let limit = std::time::Duration::try_from_secs_f64(seconds.min(1e9)).ok().filter(|limit| !limit.is_zero());
        request.settings.timeout = Some(limit.ok_or("`timeout` must be a positive number of seconds")?);
    }
    let db = Database::new();
    let file = db.file(&program);
    let diagnostics =
        [sal_verify::front_end_diagnostics(&db, file, &request), sal_verify::settings_diagnostics(&db, file, &request)];
    if let Some(error) = diagnostics.iter().flatten().find(|it| it.severity == Severity::Error) {
        return Err(describe(error));
    }
    let (step, seed, verifier, interrupter) =
        (arguments.step, arguments.seed, verifier.clone(), wire.interrupter.clone());
    let started = Launch { beginning, step, seed, verifier, interrupter }.start(&db, file, &request);
    let (session, notes) = started.map_err(|error| describe(&error))?;
    let folder = db.path(file).parent().unwrap_or(Path::new("")).to_owned();
    let mut adapter = Adapter::new(wire, Console::new(session, saver, folder), origin);
    wire.respond(launch, Ok(json!({})));
    diagnostics.iter().flatten().filter(|it| it.code == "shadowed-context").for_each(|it| wire.say(&describe(it)));
    notes.iter().for_each(|note| wire.say(note));
    wire.say("Type `help` here for the commands, or any SAL expression.");
    wire.event("initialized", json!({}));
    while let Some(request) = wire.next().filter(|request| !ends(wire, request)) {
        adapter.handle(&request);
    }
    Ok(())
}
