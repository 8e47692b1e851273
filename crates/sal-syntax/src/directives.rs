//! Settings in comments: `% salcheck: NAME ARGUMENT`.

/// A setting that a `% salcheck:` comment or `salcheck.toml` may give.
#[derive(Clone, Copy, Debug)]
pub struct Directive {
    pub name: &'static str,
    /// A placeholder such as `SECONDS`, or empty for a switch.
    pub argument: &'static str,
    /// The possible arguments, where they are few.
    pub choices: &'static [&'static str],
    pub description: &'static str,
}

const fn directive(name: &'static str, argument: &'static str, description: &'static str) -> Directive {
    Directive { name, argument, choices: &[], description }
}

pub const DIRECTIVES: &[Directive] = &[
    directive("instance", "ACTUALS", "The parameters of the context, as between its braces. Repeat it for a sweep."),
    Directive { choices: &["proved", "refuted"], ..directive("expect", "STATUS", "The verdict that passes.") },
    Directive {
        choices: &["auto", "bmc", "kind", "pdr", "invgen", "spacer", "bdd", "explicit", "compositional"],
        ..directive("engine", "NAME", "The method of proof.")
    },
    directive("depth", "N", "The bound for bmc and kind."),
    directive("timeout", "SECONDS", "The wall time for each assertion, its lemmas included."),
    directive("memory", "MEGABYTES", "The memory limit of a worker process."),
    directive("lemma", "NAMES", "Prove these assertions first, then use them."),
    directive("no-lemmas", "", "Use none of the file's other assertions."),
    directive("assume", "NAMES", "Use these assertions unproved; the result is conditional at best."),
    directive("jobs", "N", "The cores that one module's proofs may keep busy."),
    directive("no-cache", "", "Neither read nor write cached verdicts."),
    directive("por", "", "Use partial-order reduction, or say why it does not apply."),
    directive("no-por", "", "Do not use partial-order reduction."),
    directive("no-hollow-checks", "", "Do not look for dead commands, unreachable premises and the like."),
    directive("infinite-runs", "", "Leave out runs that end in a deadlock, as SAL does."),
    directive("copyguard", "", "Read the unprimed conjuncts of a flow's guard as its mode invariant."),
    directive("nonlinear", "", "Allow nonlinear relations in the abstraction of flows."),
    directive("timed", "T", "Let every flow last exactly T."),
    directive("min-dwell", "T", "Assume that every flow lasts at least T."),
    directive("time-aware", "", "Relate the variables of a flow through its duration."),
    directive("opt", "", "Assume that damped oscillations have died out."),
];

/// What follows `salcheck:` in a comment, up to a further `%`.
pub fn body(comment: &str) -> Option<&str> {
    let (marker, rest) = comment.trim_start_matches('%').split_once(':')?;
    marker.trim().eq_ignore_ascii_case("salcheck").then(|| rest.split('%').next().unwrap_or(rest).trim())
}
