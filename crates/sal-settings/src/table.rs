//! Every setting, once.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::Duration;

use dashu_ratio::RBig;
use serde::ser::SerializeTuple;
use serde::{Deserialize, Serialize, Serializer};

use crate::field::{Field, Input, Resolve};
use crate::macros::settings;
use crate::row::Argument::{Actuals, Assertions, Engine, Folder, OneOf, Switch, Value};
use crate::row::Place::{CommandLine, Editor, File};
use crate::row::{Place, Row, SettingError, Spelling, Topic};
use crate::values::*;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

const USUAL: &[Place] = &[CommandLine, File];
const ANYWHERE: &[Place] = &[CommandLine, File, Editor];
/// For whatever names a program or a path to write, since opening a model must run and write nothing.
const COMMAND_LINE: &[Place] = &[CommandLine];

/// Only SAL's command lines have it, under their own spelling.
const SAL_TOOLS: &[Place] = &[];

/// It can change the verdict, or what is said of it.
const KEYED: bool = true;
/// It decides at most whether there is a verdict.
const UNKEYED: bool = false;

settings! {
    plans {
        instances: Vec<String> {
            expand_instances, Actuals, "", Reading, USUAL;
            "instance" "The parameters of a parametric context, as between its braces or by name. Repeat it, or write \
                        a range such as `2..5`, for a sweep."
        }
        expect: Option<Expectation> {
            parse_expectation, OneOf(&["proved", "refuted", "reachable"]), "proved", Proving, &[File];
            "expect" "The verdict that passes, or that some run must reach a state in which the formula holds."
        }
        fair: Vec<String> {
            parse_actors, Value("NAME"), "", Reading, &[File];
            "fair" "Count only runs in which each of these components or commands moves if it stays enabled."
        }
        strongly_fair: Vec<String> {
            parse_actors, Value("NAME"), "", Reading, &[File];
            "strongly-fair" "Count only runs in which each of these moves if it is enabled again and again."
        }
        initially: Option<bool> {
            parse_switch, Switch, "", Signing, &[File];
            "initially" "The assertion is meant for the initial states alone, so no `G` is missing."
        }
        requirements: Vec<String> {
            parse_identifiers, Value("ID"), "", Signing, &[File];
            "requirement" "The requirements that the assertion checks, for the reports."
        }
        deadlocks: Vec<String> {
            parse_modules, Value("MODULE"), "", Signing, &[File];
            "deadlock" "Also check that these modules cannot deadlock."
        }
        faults: Vec<String> {
            parse_faults, Value("NAME"), "", Signing, &[File];
            "fault" "The Boolean variables that stand for faults, for `salcheck cutsets`."
        }
        waivers: Vec<String> {
            parse_waiver, Value("CODE: REASON"), "", Signing, &[File];
            "waive" "Accept the warnings with this code, or `unknown` results."
        }
        lemmas: Vec<String> {
            parse_names, Assertions, "", Proving, USUAL;
            "lemma" "Prove these assertions first, then use them."
        }
        assume: Vec<String> {
            parse_names, Assertions, "", Proving, USUAL;
            "assume" "Use these assertions unproved. A proof that needs one is `conditional`."
        }
        verify_on: Option<VerifyOn> {
            parse_verify_on, OneOf(&["change", "save", "demand"]), "change", Proving, &[Editor];
            "verifyOn" "When the editor checks assertions."
        }
        cache: Option<bool> {
            parse_switch, Switch, "", Resources, USUAL;
            "no-cache" "Neither read nor write cached verdicts."
        }
        cache_directory: Option<PathBuf> {
            parse_path, Folder, "$SALCHECK_CACHE_DIR, or the user's cache folder", Resources, COMMAND_LINE;
            "cache-dir" "Keep cached verdicts here."
        }
    }
    engines {
        infinite_runs: Option<bool> => bool = false, KEYED {
            parse_switch, Switch, "", Reading, USUAL;
            "infinite-runs" "Leave out runs that end in a deadlock, as SAL does."
        }
        use_lemmas: Option<bool> => bool = true, KEYED {
            parse_switch, Switch, "", Proving, USUAL;
            "no-lemmas" "Use none of the file's other assertions, except those that `lemma` and `assume` name."
        }
        engine: Option<E> => String = "auto".to_owned(), KEYED {
            parse_engine, Engine, "auto", Proving, USUAL;
            "engine" "The method of proof."
        }
        depth: Option<u32> => Option<u32> = None, KEYED {
            parse_whole, Value("N"), "", Proving, USUAL;
            "depth" "The bound for `bmc` and `kind`. Without it they deepen until the time is up."
        }
        least_depth: Option<u32> => u32 = 0, KEYED {
            parse_whole, Value("N"), "", Proving, SAL_TOOLS;
            "from" "Look only for counterexamples of at least so many steps."
        }
        acyclic: Option<bool> => bool = false, KEYED {
            parse_switch, Switch, "", Proving, SAL_TOOLS;
            "acyclic" "Let `bmc` and `kind` look only at paths that repeat no state."
        }
        por: Option<bool> => Option<bool> = None, KEYED {
            parse_switch, Switch, "", Proving, USUAL;
            "por" "Use partial-order reduction, or say why it does not apply."
            "no-por" "Do not use partial-order reduction."
        }
        hollow_checks: Option<bool> => bool = true, UNKEYED {
            parse_switch, Switch, "", Proving, USUAL;
            "no-hollow-checks" "Do not look for dead commands, vacuous proofs and the like."
        }
        hollow_timeout: Option<Duration> => Option<Duration> = None, UNKEYED {
            parse_seconds, Value("SECONDS"), "", Proving, USUAL;
            "hollow-timeout" "The time for each module's checks for hollow proofs. Without it they get a few seconds \
                              at most, and more under `deny`."
        }
        solver: Option<String> => Option<String> = None, KEYED {
            parse_text, Value("COMMAND"), "", Proving, COMMAND_LINE;
            "solver" "Use this outside SMT-LIB solver, such as `yices-smt2`."
        }
        certificate: Option<PathBuf> => bool = false, UNKEYED {
            parse_path, Folder, "", Proving, COMMAND_LINE;
            "certificate" "Write each proof into this folder, as an `.smt2` file that another solver can confirm."
        }
        deny: Option<Deny> => Deny = Deny::Nothing, UNKEYED {
            parse_deny, OneOf(&["nothing", "warnings", "unsettled"]), "nothing", Signing, USUAL;
            "deny" "Fail the run for each warning that has no waiver. `unsettled` also fails it for each check for a \
                    hollow proof that is not settled."
        }
        timeout: Option<Duration> => Duration = DEFAULT_TIMEOUT, UNKEYED {
            parse_seconds, Value("SECONDS"), "60", Resources, ANYWHERE;
            "timeout" "The wall time for each assertion, its lemmas included."
        }
        memory_megabytes: Option<u64> => u64 = 2048, UNKEYED {
            parse_count, Value("MEGABYTES"), "2048", Resources, USUAL;
            "memory" "The resident memory of each worker process."
        }
        jobs: Option<usize> => usize = machine_cores(), UNKEYED {
            parse_count, Value("N"), "all", Resources, ANYWHERE;
            "jobs" "The cores to keep busy."
        }
        statistics: Option<bool> => bool = false, UNKEYED {
            parse_switch, Switch, "", Resources, COMMAND_LINE;
            "stats" "Report reachable states, BDD nodes, time in each phase and peak memory. Add `--no-cache` to \
                     measure what is cached."
        }
    }
    flows {
        copyguard: Option<bool> => bool = false, KEYED {
            parse_switch, Switch, "", Reading, USUAL;
            "copyguard" "Read the unprimed conjuncts of a flow's guard as its mode invariant."
        }
        nonlinear: Option<bool> => bool = false, KEYED {
            parse_switch, Switch, "", Reading, USUAL;
            "nonlinear" "Allow nonlinear relations in the abstraction of flows."
        }
        timed: Option<RBig> => Option<RBig> = None, KEYED {
            parse_positive, Value("T"), "", Reading, USUAL;
            "timed" "Let every flow last exactly T, such as `0.05` or `1/20`."
        }
        min_dwell: Option<RBig> => Option<RBig> = None, KEYED {
            parse_positive, Value("T"), "", Reading, USUAL;
            "min-dwell" "Assume that every flow lasts at least T. A proof is then `conditional`."
        }
        time_aware: Option<bool> => bool = false, KEYED {
            parse_switch, Switch, "", Reading, USUAL;
            "time-aware" "Relate the variables of a flow through its duration."
        }
        opt: Option<bool> => bool = false, KEYED {
            parse_switch, Switch, "", Reading, USUAL;
            "opt" "Assume that damped oscillations have died out. A proof is then `conditional`."
        }
    }
}

impl Place {
    /// The settings that can be given here.
    pub fn rows(self) -> impl Iterator<Item = &'static Row> {
        ROWS.iter().filter(move |row| row.places.contains(&self))
    }
}

impl<E: EngineName> Settings<E> {
    /// These settings, completed from `below`. A list that is set replaces the one below.
    pub fn over(&self, below: &Self) -> Self {
        let layered = self.completed_from(below);
        match self.use_lemmas {
            // Forbidding lemmas also withdraws those that a lower layer names.
            Some(false) => Settings { lemmas: self.lemmas.clone(), assume: self.assume.clone(), ..layered },
            _ => layered,
        }
    }

    pub fn set(&mut self, place: Place, name: &str, argument: impl AsRef<OsStr>) -> Result<(), SettingError> {
        let row = place.rows().find(|row| row.name == name).ok_or(SettingError::Unknown)?;
        let (written, mut argument) = (argument.as_ref(), argument.as_ref());
        if name.starts_with("no-") {
            let is_on = str::of(argument).and_then(parse_switch).map_err(SettingError::Invalid)?;
            argument = OsStr::new(if is_on { "false" } else { "true" });
        }
        self.put(row, argument).map_err(SettingError::Invalid)?;
        self.spelling.note(row, &written.to_string_lossy());
        Ok(())
    }

    /// Those that are set and bear on a verdict, as a directive would give them.
    pub fn spelt(&self) -> Vec<String> {
        let bears = |row: &Row| {
            row.topic != Topic::Signing && !matches!(row.argument, Actuals | Folder) && self.is_set(row.field)
        };
        self.spelling.0.iter().filter(|(row, _)| bears(row)).map(|(_, text)| text.clone()).collect()
    }
}
