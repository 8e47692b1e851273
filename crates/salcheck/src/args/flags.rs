//! A flag for each row of the table of settings.

use std::ffi::OsString;
use std::marker::PhantomData;

use clap::builder::{OsStringValueParser, PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, ValueHint};
use sal_settings::{Argument, EngineName, Place, Row, SettingError, Topic};
use sal_verify::Config;
use sal_verify::settings::Settings;

/// Which settings a command takes.
pub trait Scope {
    fn takes(row: &Row) -> bool;
}

pub struct Reading;
pub struct Linting;
pub struct Simulating;
pub struct Asking;
pub struct Proving;

impl Scope for Reading {
    fn takes(row: &Row) -> bool {
        row.topic == Topic::Reading
    }
}

impl Scope for Linting {
    fn takes(row: &Row) -> bool {
        Reading::takes(row) || row.name == "deny"
    }
}

impl Scope for Simulating {
    fn takes(row: &Row) -> bool {
        Reading::takes(row) || row.name == "timeout"
    }
}

impl Scope for Asking {
    fn takes(row: &Row) -> bool {
        let is_resource = row.topic == Topic::Resources && row.name != "stats";
        Reading::takes(row) || is_resource || matches!(row.name, "lemma" | "no-lemmas" | "assume")
    }
}

impl Scope for Proving {
    fn takes(_: &Row) -> bool {
        true
    }
}

pub struct Flags<S>(Settings, PhantomData<S>);

impl<S: Scope> Flags<S> {
    pub fn settings(&self) -> Settings {
        self.0.clone()
    }

    pub fn config(&self) -> Config {
        let default = Config::default();
        let cache_directory = self.0.cache_directory.clone().or(default.cache_directory);
        Config { jobs: self.0.options().jobs, cache_directory, ..default }
    }

    fn rows() -> impl Iterator<Item = &'static Row> {
        let of_topic = |topic| Place::CommandLine.rows().filter(move |row| row.topic == topic);
        Topic::ALL.into_iter().flat_map(of_topic).filter(|row| S::takes(row))
    }
}

impl<S: Scope> Args for Flags<S> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::rows().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<S: Scope> FromArgMatches for Flags<S> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Flags(Settings::default(), PhantomData);
        flags.update_from_arg_matches(matches).map(|()| flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for row in Self::rows().filter(|row| row.argument != Argument::Switch || matches.get_flag(row.name)) {
            for argument in matches.get_raw(row.name).into_iter().flatten() {
                set(&mut self.0, row, argument.to_owned())
                    .map_err(|expected| clap::Error::raw(ErrorKind::ValueValidation, expected))?;
            }
        }
        Ok(())
    }
}

fn set(settings: &mut Settings, row: &Row, argument: OsString) -> Result<(), String> {
    settings.set(Place::CommandLine, row.name, argument).map_err(|error| match error {
        SettingError::Invalid(expected) => expected,
        SettingError::Unknown => unreachable!("the flags are the command line's rows"),
    })
}

fn flag(row: &'static Row) -> Arg {
    let default = if row.default.is_empty() { String::new() } else { format!(" [default: {}]", row.default) };
    let help = row.help.trim_end_matches('.').replace('`', "") + &default;
    let flag = Arg::new(row.name).long(row.name).help(help).help_heading(row.topic.title());
    let flag = flag.short((row.name == "jobs").then_some('j'));
    let checked = OsStringValueParser::new().try_map(move |argument| set(&mut Settings::default(), row, argument));
    let valued = flag.clone().value_name(row.argument.placeholder()).value_parser(checked);
    match row.argument {
        Argument::Switch => {
            let opposites =
                Place::CommandLine.rows().filter(|other| other.field == row.field && other.name != row.name);
            flag.action(ArgAction::SetTrue).overrides_with_all(opposites.map(|other| other.name))
        }
        Argument::Value(_) => valued,
        Argument::OneOf(choices) => valued.value_parser(PossibleValuesParser::new(choices)),
        Argument::Engine => valued.value_parser(PossibleValuesParser::new(sal_verify::settings::Engine::names())),
        Argument::Folder => valued.value_hint(ValueHint::DirPath),
        Argument::Actuals => valued.action(ArgAction::Append).allow_hyphen_values(true),
        Argument::Assertions => valued.action(ArgAction::Append),
    }
}
