//! Answers the requests about a session that has been launched. Each step so far is a frame of the one thread.

use std::collections::BTreeMap;
use std::path::Path;

use sal_verify::Location;
use sal_verify::debug::{Ability, Breakpoint, Choice, Halt, Role, Trigger};
use serde_json::{Value, json};

use crate::console::Console;
use crate::orders::{MANUAL, Move, Order, parse};
use crate::variables::{DURATION, Tree};
use crate::wire::{Request, Wire};

const THREAD: i64 = 1;

/// What the client takes from our lines and columns, which start at 1.
#[derive(Clone, Copy, Default)]
pub(crate) struct Origin {
    pub line: u32,
    pub column: u32,
}

pub(crate) struct Adapter<'a> {
    wire: &'a Wire,
    console: Console<'a>,
    origin: Origin,
    tree: Tree,
    /// The client replaces the breakpoints of one file, or of one other kind, together.
    groups: BTreeMap<String, Vec<usize>>,
}

fn text<'v>(arguments: &'v Value, name: &str) -> Result<&'v str, String> {
    arguments[name].as_str().ok_or_else(|| format!("the request has no `{name}`"))
}

fn number(arguments: &Value, name: &str) -> Option<usize> {
    arguments[name].as_u64().and_then(|number| number.try_into().ok())
}

impl<'a> Adapter<'a> {
    pub fn new(wire: &'a Wire, console: Console<'a>, origin: Origin) -> Adapter<'a> {
        Adapter { wire, console, origin, tree: Tree::default(), groups: BTreeMap::new() }
    }

    pub fn handle(&mut self, request: &Request) {
        let (arguments, here) = (&request.arguments, self.console.session.position());
        let motion = match request.command.as_str() {
            "stepIn" if let Some(target) = number(arguments, "targetId") => {
                Move::Choose(Choice { commands: vec![target.to_string()], ..Choice::default() })
            }
            "next" | "stepIn" => Move::Forward,
            "stepOut" => Move::GoTo(self.console.session.last()),
            "stepBack" => Move::Back(1),
            "continue" => Move::Continue,
            "reverseContinue" => Move::Reverse,
            "restartFrame" => match self.frame(arguments) {
                Ok(step) => Move::GoTo(step),
                Err(why) => return self.wire.respond(request, Err(why)),
            },
            "evaluate" if arguments["context"] == "repl" => return self.obey(request),
            "setVariable" => return self.set_variable(request),
            "configurationDone" => {
                self.wire.respond(request, Ok(json!({})));
                return self.stopped("entry", None);
            }
            command => {
                let outcome = self.answer(command, arguments);
                return self.wire.respond(request, outcome);
            }
        };
        self.wire.respond(request, Ok(json!({"allThreadsContinued": true})));
        let halt = self.console.move_from(here, motion).unwrap_or_else(|why| Some(Halt::Stuck(why)));
        let caveats = self.console.session.caveats(self.console.session.position());
        caveats.iter().for_each(|caveat| self.wire.say(&format!("Note: {caveat}.")));
        halt.iter().filter_map(|halt| self.console.explain(halt)).for_each(|why| self.wire.say(&why));
        self.stopped(if request.command == "restartFrame" { "restart" } else { "step" }, halt);
    }

    fn stopped(&mut self, otherwise: &str, halt: Option<Halt>) {
        self.tree = Tree::default();
        let mut body = json!({"reason": otherwise, "threadId": THREAD, "allThreadsStopped": true});
        match halt {
            Some(Halt::Breakpoints(hits)) => {
                body["reason"] = "breakpoint".into();
                body["hitBreakpointIds"] = hits.iter().map(|hit| hit.id).collect();
            }
            Some(Halt::Interrupted | Halt::Limit(_)) => body["reason"] = "pause".into(),
            Some(Halt::Stuck(why)) => body["description"] = why.into(),
            Some(Halt::End) | None => {}
        }
        self.wire.event("stopped", body);
    }

    /// The step that a request is about.
    fn frame(&self, arguments: &Value) -> Result<usize, String> {
        let session = &self.console.session;
        let step = number(arguments, "frameId").map_or(Some(session.position()), |id| id.checked_sub(1));
        step.filter(|&step| step <= session.last()).ok_or_else(|| "the run has no such step".to_owned())
    }

    /// A line of the debug console, from the frame that is selected.
    fn obey(&mut self, request: &Request) {
        let arguments = &request.arguments;
        let order = text(arguments, "expression").and_then(parse).and_then(|order| Ok((order, self.frame(arguments)?)));
        let (order, at) = match order {
            Ok((Order::Print(expression), at)) => {
                let outcome = self.evaluate(expression, at);
                return self.wire.respond(request, outcome);
            }
            Ok(order) => order,
            Err(why) => return self.wire.respond(request, Err(why)),
        };
        let is_long = matches!(order, Order::Move(Move::Until(_) | Move::Continue));
        if is_long {
            // So that the client offers to pause.
            self.wire.event("continued", json!({"threadId": THREAD, "allThreadsContinued": true}));
        }
        let moves = matches!(order, Order::Move(_));
        let reply = self.console.carry_out(order, at);
        let body = reply.as_ref().map(|reply| json!({"result": reply.text, "variablesReference": 0}));
        self.wire.respond(request, body.map_err(String::clone));
        if is_long || (moves && reply.is_ok()) {
            self.stopped("step", reply.ok().and_then(|reply| reply.halt));
        }
    }

    fn evaluate(&mut self, expression: &str, at: usize) -> Result<Value, String> {
        let (shown, ty) = self.console.session.evaluate(expression, at)?;
        Ok(json!({"result": shown.text, "type": ty, "variablesReference": self.tree.reference(at, &shown)}))
    }

    fn set_variable(&mut self, request: &Request) {
        let mut set = |arguments: &Value| {
            let (reference, value) = (number(arguments, "variablesReference").unwrap_or(0), text(arguments, "value")?);
            let (step, path) = self.tree.find(&mut self.console.session, reference, text(arguments, "name")?)?;
            if path == DURATION {
                self.console.move_from(step, Move::Duration(value))?;
                return Ok(json!({"value": self.console.session.visit(step).duration}));
            }
            self.console.move_from(step, Move::Set(&format!("{path} = ({value})")))?;
            Ok(json!({"value": self.console.session.evaluate(&path, step)?.0.text}))
        };
        let outcome = set(&request.arguments);
        let has_moved = outcome.is_ok();
        self.wire.respond(request, outcome);
        if has_moved {
            self.stopped("step", None);
        }
    }

    /// For the requests that do not move.
    fn answer(&mut self, command: &str, arguments: &Value) -> Result<Value, String> {
        let frame = self.frame(arguments);
        let session = &mut self.console.session;
        Ok(match command {
            "threads" => json!({"threads": [{"id": THREAD, "name": session.module()}]}),
            "stackTrace" => {
                let (total, levels) =
                    (session.position() + 1, number(arguments, "levels").filter(|&levels| levels > 0));
                let steps = (0..total).rev().skip(number(arguments, "startFrame").unwrap_or(0));
                let frames: Vec<Value> =
                    steps.take(levels.unwrap_or(total)).map(|step| self.stack_frame(step)).collect();
                json!({"stackFrames": frames, "totalFrames": total})
            }
            "scopes" => json!({"scopes": self.tree.scopes(session, frame?)}),
            "variables" => {
                json!({"variables": self.tree.variables(session, number(arguments, "variablesReference").unwrap_or(0))?})
            }
            "evaluate" => self.evaluate(text(arguments, "expression")?, frame?)?,
            "stepInTargets" => {
                let enabled =
                    session.offers(None, session.position())?.into_iter().filter(|it| it.ability == Ability::Enabled);
                json!({"targets": enabled.map(|it| json!({"id": it.number, "label": it.command.title()})).collect::<Value>()})
            }
            "completions" => {
                let at = frame?;
                let variables = [Role::State, Role::Input].map(|role| session.variables(role, at)).concat();
                let words =
                    MANUAL.iter().map(|(word, _, job)| json!({"label": word, "type": "keyword", "detail": job}));
                let commands = session.command_titles().into_iter().map(|it| json!({"label": it, "type": "function"}));
                let variables = variables.into_iter().map(|it| json!({"label": it.name, "type": "variable"}));
                json!({"targets": words.chain(commands).chain(variables).collect::<Value>()})
            }
            "sal/choices" => {
                let at = frame?;
                let command = |offer: sal_verify::debug::Offer| {
                    let (ability, reason) = match offer.ability {
                        Ability::Enabled => ("enabled", None),
                        Ability::Disabled(why) => ("disabled", Some(why)),
                        Ability::Unknown(why) => ("unknown", Some(why)),
                    };
                    let (number, title, flow) = (offer.number, offer.command.title(), offer.is_flow);
                    json!({"number": number, "title": title, "flow": flow, "ability": ability, "reason": reason})
                };
                let commands: Value = session.offers(None, at)?.into_iter().map(command).collect();
                let input = |(name, value, values)| json!({"name": name, "value": value, "values": values});
                let inputs: Value = session.input_values(at).into_iter().map(input).collect();
                json!({"commands": commands, "inputs": inputs, "synchronous": session.is_synchronous()})
            }
            "dataBreakpointInfo" => {
                let name = text(arguments, "name")?;
                let path = match number(arguments, "variablesReference") {
                    Some(reference) => self.tree.find(session, reference, name).ok().map(|(_, path)| path),
                    None => Some(name.to_owned()),
                };
                let path = path.filter(|path| path != DURATION);
                json!({"dataId": path, "description": path.as_deref().unwrap_or(name), "accessTypes": ["write"], "canPersist": true})
            }
            "setBreakpoints" => {
                let (path, origin) = (text(&arguments["source"], "path")?, self.origin);
                let line = |it: &Value| u32::try_from(number(it, "line")?).ok()?.checked_add(origin.line);
                self.replace(&format!("file {path}"), arguments, |it| Some(Trigger::Line(path.into(), line(it)?)))
            }
            "setFunctionBreakpoints" => {
                self.replace(command, arguments, |it| Some(Trigger::Named(it["name"].as_str()?.into())))
            }
            "setDataBreakpoints" => {
                self.replace(command, arguments, |it| Some(Trigger::Change(it["dataId"].as_str()?.into())))
            }
            "setExceptionBreakpoints" | "pause" => json!({}),
            _ => return Err(format!("salcheck does not support `{command}` here")),
        })
    }

    fn replace(&mut self, group: &str, arguments: &Value, trigger: impl Fn(&Value) -> Option<Trigger>) -> Value {
        let session = &mut self.console.session;
        self.groups.remove(group).into_iter().flatten().for_each(|id| _ = session.remove_breakpoint(id));
        let mut add = |wanted: &Value| {
            session
                .add_breakpoint(&trigger(wanted).ok_or("the breakpoint is incomplete")?, wanted["condition"].as_str())
        };
        let added: Vec<Result<Breakpoint, String>> =
            arguments["breakpoints"].as_array().into_iter().flatten().map(&mut add).collect();
        self.groups.insert(group.to_owned(), added.iter().flatten().map(|it| it.id).collect());
        let describe = |added: Result<Breakpoint, String>| match added {
            Ok(Breakpoint { id, location: Some(location), .. }) => {
                json!({"id": id, "verified": true, "line": location.line - self.origin.line, "source": source(&location)})
            }
            Ok(Breakpoint { id, .. }) => json!({"id": id, "verified": true}),
            Err(why) => json!({"verified": false, "message": why, "reason": "failed"}),
        };
        json!({"breakpoints": added.into_iter().map(describe).collect::<Value>()})
    }

    fn stack_frame(&self, step: usize) -> Value {
        let (location, Origin { line, column }) = (self.console.session.visit(step).location, self.origin);
        json!({
            "id": step + 1,
            "name": self.console.heading(step),
            "source": source(&location),
            "line": location.line - line,
            "column": location.column - column,
            "endLine": location.end_line - line,
            "endColumn": location.end_column - column,
            "canRestart": true,
        })
    }
}

fn source(location: &Location) -> Value {
    let path: &Path = &location.file;
    json!({"name": path.file_name().unwrap_or_default().to_string_lossy(), "path": path.to_string_lossy()})
}
