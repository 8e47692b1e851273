//! SAL's tools, and which of them this program stands in for.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Wfc,
    Smc,
    Wmc,
    Bmc,
    InfBmc,
    DeadlockChecker,
    PathFinder,
    Atg,
    Abstractor,
}

/// The tools that have no stand-in, and what to do instead.
const MISSING: [(&str, &str); 2] =
    [("sal-emc", "use `salcheck check --engine explicit`"), ("sal-sim", "use `salcheck simulate`")];

impl Tool {
    pub const ALL: [Tool; 9] = [
        Tool::Wfc,
        Tool::Smc,
        Tool::Wmc,
        Tool::Bmc,
        Tool::InfBmc,
        Tool::DeadlockChecker,
        Tool::PathFinder,
        Tool::Atg,
        Tool::Abstractor,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Tool::Wfc => "sal-wfc",
            Tool::Smc => "sal-smc",
            Tool::Wmc => "sal-wmc",
            Tool::Bmc => "sal-bmc",
            Tool::InfBmc => "sal-inf-bmc",
            Tool::DeadlockChecker => "sal-deadlock-checker",
            Tool::PathFinder => "sal-path-finder",
            Tool::Atg => "sal-atg",
            Tool::Abstractor => "hsal2hasal",
        }
    }

    pub fn named(name: &str) -> Result<Tool, String> {
        Tool::ALL.into_iter().find(|tool| tool.name() == name).ok_or_else(|| {
            match MISSING.iter().find(|(missing, _)| *missing == name) {
                Some((_, advice)) => format!("salcheck has no {name}: {advice}"),
                None => format!("`{name}` is none of {}", Tool::ALL.map(Tool::name).join(", ")),
            }
        })
    }

    /// Whether `name` is that of any of SAL's tools, so that a link to this program under it is answered in kind.
    pub fn is_known(name: &str) -> bool {
        Tool::named(name).is_ok() || MISSING.iter().any(|(missing, _)| *missing == name)
    }

    pub fn operands(self) -> &'static str {
        match self {
            Tool::Wfc => "CONTEXT",
            Tool::Smc => "CONTEXT [ASSERTION] | --assertion='context{actuals}!assertion'",
            Tool::Wmc | Tool::Bmc | Tool::InfBmc => "CONTEXT ASSERTION | --assertion='context{actuals}!assertion'",
            Tool::DeadlockChecker | Tool::PathFinder => "CONTEXT MODULE | --module='context{actuals}!module'",
            Tool::Atg => "CONTEXT MODULE GOALS.scm | --module='context{actuals}!module' GOALS.scm",
            Tool::Abstractor => "FILE.hsal",
        }
    }
}
