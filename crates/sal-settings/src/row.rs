//! What the table says of a setting, for those who list settings and do not use them.

/// One name of a setting. A switch may have two, such as `por` and `no-por`.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub name: &'static str,
    pub help: &'static str,
    /// The field of [`crate::Settings`] that it sets.
    pub field: &'static str,
    pub argument: Argument,
    /// As the manual gives it, or empty.
    pub default: &'static str,
    pub topic: Topic,
    pub places: &'static [Place],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// None on the command line; elsewhere none, `true` or `false`. A name that starts with `no-` sets the opposite.
    Switch,
    /// With its placeholder, such as `SECONDS`.
    Value(&'static str),
    OneOf(&'static [&'static str]),
    /// One of the names that [`crate::EngineName`] gives.
    Engine,
    Folder,
    /// Repeatable.
    Actuals,
    /// Repeatable.
    Assertions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Reading,
    Proving,
    Signing,
    Resources,
}

/// Where a setting is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    CommandLine,
    /// A directive or `salcheck.toml`.
    File,
    Editor,
}

/// Why a setting was not taken.
#[derive(Debug, PartialEq, Eq)]
pub enum SettingError {
    /// No setting of this place has the name.
    Unknown,
    /// With what was expected.
    Invalid(String),
}

/// How the settings of a layer were written. Comparisons ignore it.
#[derive(Clone, Default)]
pub struct Spelling(pub(crate) Vec<(&'static Row, String)>);

impl Spelling {
    pub(crate) fn note(&mut self, row: &'static Row, argument: &str) {
        if matches!(row.argument, Argument::Switch | Argument::OneOf(_) | Argument::Engine) {
            self.0.retain(|(other, _)| other.field != row.field);
        }
        let is_implied = row.argument == Argument::Switch && matches!(argument, "" | "true");
        self.0.push((row, if is_implied { row.name.to_owned() } else { format!("{} {argument}", row.name) }));
    }
}

impl PartialEq for Spelling {
    fn eq(&self, _: &Spelling) -> bool {
        true
    }
}

impl std::fmt::Debug for Spelling {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("..")
    }
}

impl Argument {
    /// Empty for a switch.
    pub fn placeholder(self) -> &'static str {
        match self {
            Argument::Switch => "",
            Argument::Value(placeholder) => placeholder,
            Argument::OneOf(_) | Argument::Engine | Argument::Assertions => "NAME",
            Argument::Folder => "FOLDER",
            Argument::Actuals => "ACTUALS",
        }
    }

    /// The possible arguments, where they are few.
    pub fn choices<'a>(self, engines: &'a [&'a str]) -> &'a [&'a str] {
        match self {
            Argument::OneOf(choices) => choices,
            Argument::Engine => engines,
            _ => &[],
        }
    }
}

impl Topic {
    pub const ALL: [Topic; 4] = [Topic::Reading, Topic::Proving, Topic::Signing, Topic::Resources];

    pub fn title(self) -> &'static str {
        match self {
            Topic::Reading => "Reading the model",
            Topic::Proving => "Proving",
            Topic::Signing => "The gate and the report",
            Topic::Resources => "Resources",
        }
    }
}
