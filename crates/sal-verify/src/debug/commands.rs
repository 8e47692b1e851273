//! The commands of a module, and the ways to name them.

use std::path::Path;

use sal_ir::{Fired, System};

use crate::places::Places;
use crate::{Command, SavedCommand};

/// In the model's order. A module with no guarded commands has one that is implicit.
pub(super) struct Commands(pub Vec<(Fired, Command)>);

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

impl Commands {
    pub fn new(system: &System, places: &Places) -> Commands {
        let mut all = Vec::new();
        for (base, module) in system.process.bases().into_iter().enumerate() {
            for (command, it) in module.commands.iter().enumerate() {
                let Some(location) = it.origin.or(module.origin).and_then(|origin| places.location(origin)) else {
                    continue;
                };
                let (label, module, indices) = (it.label.clone(), module.name.clone(), it.instance.clone());
                let (is_else, is_implicit) = (it.is_else, it.origin.is_none());
                all.push((Fired { base, command }, Command { label, location, module, indices, is_else, is_implicit }));
            }
        }
        Commands(all)
    }

    pub fn get(&self, fired: Fired) -> Option<&Command> {
        self.0.binary_search_by_key(&fired, |it| it.0).ok().map(|at| &self.0[at].1)
    }

    fn matching(&self, test: impl Fn(&Command) -> bool) -> Vec<Fired> {
        self.0.iter().filter(|(_, command)| test(command)).map(|it| it.0).collect()
    }

    /// Those that a user may mean: by number, title, label, module or `line N`.
    pub fn named(&self, text: &str) -> Result<Vec<Fired>, String> {
        if let Ok(number) = text.trim().parse::<usize>() {
            let command = number.checked_sub(1).and_then(|at| self.0.get(at));
            return command.map(|it| vec![it.0]).ok_or_else(|| format!("there is no command number {number}"));
        }
        let wanted = squeezed(text);
        let names = |command: &Command| {
            let short = Command { module: String::new(), ..command.clone() };
            let titles = [command.clone(), short].into_iter();
            let titles = titles.flat_map(|it| [it.title(), Command { indices: String::new(), ..it }.title()]);
            titles.chain([format!("line {}", command.location.line)]).collect::<Vec<String>>()
        };
        let mut found = self.matching(|command| names(command).iter().any(|name| squeezed(name) == wanted));
        if found.is_empty() {
            found = self.matching(|command| squeezed(&command.module) == wanted);
        }
        if found.is_empty() {
            let known: Vec<String> = self.0.iter().flat_map(|(_, command)| names(command)).collect();
            let help = crate::settings::suggest(text.trim(), known.iter().map(String::as_str));
            return Err(format!(
                "there is no command `{}`{}",
                text.trim(),
                help.map_or(String::new(), |it| format!("; {it}"))
            ));
        }
        Ok(found)
    }

    /// Those that a saved run may mean. An edit may have renamed the module, or changed the guard.
    pub fn saved_as(&self, saved: &SavedCommand) -> Vec<Fired> {
        let has_module = self.0.iter().any(|(_, command)| command.module == saved.module);
        let is_placed = |command: &Command| {
            (!has_module || command.module == saved.module)
                && (saved.indices.is_empty() || squeezed(&command.indices) == squeezed(&saved.indices))
        };
        if saved.label.is_some() {
            return self.matching(|command| is_placed(command) && command.label == saved.label);
        }
        let guard =
            |command: &Command| Command { label: None, ..command.clone() }.saved().guard.as_deref().map(squeezed);
        let wanted = saved.guard.as_deref().map(squeezed);
        let same = self.matching(|command| is_placed(command) && wanted.is_some() && guard(command) == wanted);
        let unlabelled = self.matching(|command| is_placed(command) && command.label.is_none());
        let any = self.matching(|command| is_placed(command) && wanted.is_none());
        [same, unlabelled, any].into_iter().find(|found| !found.is_empty()).unwrap_or_default()
    }

    pub fn on_line(&self, file: &Path, line: u32) -> Vec<Fired> {
        let file = std::fs::canonicalize(file).ok();
        let starts = self.matching(|command| command.location.line == line);
        let within = || self.matching(|command| (command.location.line..=command.location.end_line).contains(&line));
        let in_file = |mut all: Vec<Fired>| {
            all.retain(|&it| self.get(it).is_some_and(|it| std::fs::canonicalize(&it.location.file).ok() == file));
            Some(all).filter(|all| !all.is_empty() && file.is_some())
        };
        in_file(starts).or_else(|| in_file(within())).unwrap_or_default()
    }
}
