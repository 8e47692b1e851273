//! The settings of one place in a file, and what is wrong with them.

use sal_settings::{EngineName, Place, SettingError};

use crate::{Diagnostic, Location, Severity};

pub type Settings = sal_settings::Settings<Engine>;

/// A name from the table of engines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Engine(pub(crate) &'static str);

impl Default for Engine {
    fn default() -> Engine {
        Engine("auto")
    }
}

impl EngineName for Engine {
    fn all() -> impl Iterator<Item = Engine> {
        sal_prove::engine_names().into_iter().map(Engine)
    }

    fn name(self) -> &'static str {
        self.0
    }
}

/// Advice for a misspelt `name`, if one of `candidates` is close to it.
pub fn suggest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    sal_sema::closest_name(name, candidates).map(|closest| format!("did you mean `{closest}`?"))
}

#[derive(Clone, Default)]
pub(crate) struct Layer {
    pub settings: Settings,
    /// One of them could not be read, so a verdict might answer another question than was meant.
    pub invalid: bool,
}

impl Layer {
    pub fn over(&self, below: &Layer) -> Layer {
        Layer { settings: self.settings.over(&below.settings), invalid: self.invalid || below.invalid }
    }

    /// `noun` is what the file calls a setting.
    pub fn set(&mut self, name: &str, value: &str, noun: &str, place: impl FnOnce() -> Location) -> Option<Diagnostic> {
        let name = name.to_ascii_lowercase().replace('_', "-");
        Some(match self.settings.set(Place::File, &name, value).err()? {
            SettingError::Unknown => {
                let mut flags = Place::CommandLine.rows().map(|row| row.name).chain(["format", "assertion"]);
                let help = match flags.any(|flag| flag == name) {
                    true => Some(format!("only the command line can give `--{name}`")),
                    false if name == sal_sema::CONTEXT_PATH => Some("it goes at the top of `salcheck.toml`".to_owned()),
                    false => suggest(&name, Place::File.rows().map(|row| row.name)),
                };
                let (code, message) = (format!("unknown-{noun}"), format!("unknown {noun} `{name}`"));
                Diagnostic { help, ..Diagnostic::new(Severity::Warning, &code, place(), message) }
            }
            SettingError::Invalid(expected) => {
                self.invalid = true;
                let (code, message) = (format!("invalid-{noun}"), format!("invalid `{name}`: {expected}"));
                Diagnostic::new(Severity::Error, &code, place(), message)
            }
        })
    }
}
