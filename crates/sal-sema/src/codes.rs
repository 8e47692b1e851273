//! The code of every diagnostic, whichever crate reports it. `docs/diagnostics.md` is generated from this table.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

macro_rules! codes {
    ($([$topic:literal] $($variant:ident $name:literal $severity:ident $explanation:literal)*)*) => {
        /// What kind of thing a diagnostic reports. The names are stable.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Code {
            $($(#[doc = $explanation] $variant,)*)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$($(Self::$variant,)*)*];

            /// As in reports: `unknown-name`.
            pub fn name(self) -> &'static str {
                match self {
                    $($(Self::$variant => $name,)*)*
                }
            }

            /// The heading under which the manual lists it.
            pub fn topic(self) -> &'static str {
                match self {
                    $($(Self::$variant)|* => $topic,)*
                }
            }

            pub fn severity(self) -> Severity {
                match self {
                    $($(Self::$variant => Severity::$severity,)*)*
                }
            }

            /// One paragraph of Markdown, whose first sentence can stand alone.
            pub fn explanation(self) -> &'static str {
                match self {
                    $($(Self::$variant => $explanation,)*)*
                }
            }
        }
    };
}

impl std::fmt::Display for Code {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

codes! {
    ["Files and syntax"]
    Unreadable "unreadable" Error
    "A file cannot be read. The message gives the system's reason."
    Syntax "syntax" Error
    "The text does not follow SAL's grammar. Other errors in the same declaration are held back until this one is \
     mended; the other declarations stay usable."
    Limit "limit" Error
    "The input is beyond a limit of size or nesting. The message names the limit."
    ContextName "context-name" Warning
    "The context's name differs from its file's. salcheck accepts that, but SAL does not, and other files can reach \
     the context only by the file's name."

    ["Names"]
    UnknownName "unknown-name" Error
    "A name has no declaration where it is used. Declarations come before their uses, and types, constants and modules \
     have separate names."
    UnknownContext "unknown-context" Error
    "No file was found for a context. The context `c` is sought as `c.sal` in the directories of `SALCONTEXTPATH`, \
     then beside the file that names it, then in the current directory."
    ShadowedContext "shadowed-context" Warning
    "Two files with different texts could be the context, and the one that is found first hides the other. Often it is \
     an old copy in a directory of `SALCONTEXTPATH`."
    BrokenContext "broken-context" Error
    "A context that this file uses has errors. Only the assertions that depend on a faulty declaration go unchecked."
    Redeclared "redeclared" Error
    "A name is declared twice in one context, module, record or list of variables. Enumeration elements, constructors \
     and accessors are constants of the whole context, so two types cannot share one."
    AmbiguousImport "ambiguous-import" Error
    "Two imported contexts offer the name. Write `context!name`, or rename one with `IMPORTING c WITH a TO b`."
    UselessImportRename "useless-import-rename" Warning
    "`IMPORTING c WITH a TO b` renames something that `c` does not declare."
    Cycle "cycle" Error
    "Declarations depend on each other in a cycle. Contexts may refer to each other, and a function or a datatype to \
     itself, but there is no mutual recursion."
    WrongActuals "wrong-actuals" Error
    "A context, module or function is given the wrong number or kind of arguments. Every reference to a parametric \
     context needs all its actuals: `bakery{5, 15}!system`."
    BadInstance "bad-instance" Error
    "The actuals given by `--instance`, a directive or `salcheck.toml` do not fit the context's parameters."

    ["Types"]
    TypeMismatch "type-mismatch" Error
    "An expression has a type that does not fit its place. All numeric types fit each other, but the index types of \
     two arrays or functions must be the same: `ARRAY [0..2] OF T` does not fit `ARRAY [0..3] OF T`."
    BadSelection "bad-selection" Error
    "An index, a call, a field or a component is applied to something that does not have it. Tuples count from 1."
    InvalidType "invalid-type" Error
    "A type is not well formed. It cannot mention a state variable, a datatype cannot be a domain inside itself, and \
     a domain cannot contain a scalar set as a part."
    EmptyRange "empty-range" Warning
    "The lower bound of a range is above its upper bound. A variable of this type has no value."
    OutsideType "outside-type" Warning
    "A constant value lies outside the type that its place asks for, as in `c: [0..3] = 7`, or `worker[3]` where there \
     are two. SAL accepts that, but it is seldom meant."
    NegativeDividend "negative-dividend" Warning
    "The left operand of `DIV` can be negative, going by its type. `DIV` rounds toward zero and `MOD` is never \
     negative, so `-7 DIV 3` is `-2` while `(-7) MOD 3` is `2`."

    ["Modules and assertions"]
    MissingPrime "missing-prime" Error
    "An assignment in TRANSITION lacks its prime. Write `x' = x + 1`."
    MisplacedPrime "misplaced-prime" Error
    "A prime stands outside TRANSITION, or on something other than a state variable. In a property, `X(p)` speaks of \
     the next state."
    NotAssignable "not-assignable" Error
    "The left side of a definition is something that the module cannot set: an INPUT, a constant, or a GLOBAL in \
     DEFINITION."
    DefinedTwice "defined-twice" Error
    "A variable gets two definitions for the same state, or a choice has two ELSE commands. A variable in DEFINITION \
     cannot also be initialised or assigned. Different commands may assign the same variable."
    ConstrainedTwice "constrained-twice" Warning
    "A variable is chosen with `IN` in DEFINITION, and also set in INITIALIZATION. Both must hold of an initial state, \
     so if they disagree there is none, and every property holds."
    SelfDependent "self-dependent" Error
    "The right side of a definition contains its left side, as in `x' = x' + 1`."
    CausalCycle "causal-cycle" Warning
    "Variables depend on each other within one state or step, as in `x' = y'; y' = x'`. The definitions are read as \
     simultaneous equations. If those have no solution the step does not exist, which can make invariants hold for \
     the wrong reason."
    Composition "composition" Error
    "The variables of modules do not fit together in a composition, RENAME, WITH or hiding. An OUTPUT has one writer, \
     a GLOBAL is shared only under `[]`, and variables of the same name need compatible types."
    TemporalInModule "temporal-in-module" Error
    "A temporal operator, or a function that uses one, stands in a module or a type. They belong in properties."
    MixedLogics "mixed-logics" Error
    "One property uses both LTL operators, such as `G`, and CTL operators, such as `EF`."
    Implements "implements" Error
    "The two sides of IMPLEMENTS have different variables. Each variable of the specification must be in the \
     implementation with the same class and a compatible type, and the implementation may add only locals."

    ["HybridSAL"]
    Derivative "derivative" Error
    "A derivative is misused. In a `.hsal` file, `xdot` is the derivative of the REAL variable `x`. It is set as \
     `xdot' = e` in a command of TRANSITION, and is never read."
    HybridSection "hybrid-section" Error
    "A derivative, INVARIANT or INITFORMULA stands in a `.sal` file, or a section is misplaced. A module of a `.hsal` file may have one of each, and INITFORMULA takes the \
     place of INITIALIZATION."
    NonAffineFlow "non-affine-flow" Warning
    "A derivative reads a next value, or rounds or tests a variable that flows. Assertions about the module will \
     generally be `unknown`."
    StartOnlyGuard "start-only-guard" Warning
    "The guard of a flow bounds a moving variable only at the start, so the flow can run past the bound. For a mode \
     invariant write it twice, as in `x <= 5 AND x' <= 5`, or use INVARIANT or `--copyguard`."

    ["Settings and proof scripts"]
    StaleProofScript "stale-proof-script" Warning
    "A proof script in a comment, such as `% sal-inf-bmc -i -d 1 -l lemma model goal`, names an assertion that the \
     context does not have."
    UnknownDirective "unknown-directive" Warning
    "A `% salcheck:` comment names no setting that a model can give. It is ignored."
    InvalidDirective "invalid-directive" Error
    "A `% salcheck:` comment has a missing or wrong value. The assertions that it applies to go unchecked."
    MisplacedDirective "misplaced-directive" Warning
    "A `% salcheck:` comment has no effect where it stands. Put it on a line of its own, above the context header or \
     above an assertion."
    UnknownSetting "unknown-setting" Warning
    "`salcheck.toml` has a key that is not a setting, or names a file or an assertion that does not exist. It is \
     ignored."
    InvalidSetting "invalid-setting" Error
    "`salcheck.toml` is not valid TOML, or has a wrong value. The assertions that it applies to go unchecked."
    UnusedWaiver "unused-waiver" Warning
    "A `waive` setting covers no warning and no `unknown` of this run. Remove it, or move it to what it is about."
    UnknownLemma "unknown-lemma" Warning
    "A `lemma` or `assume` setting names an assertion that the file does not have."

    ["Verification"]
    NoInitialState "no-initial-state" Error
    "A module has no initial state, so each assertion about it is an error. Look for initialisations that contradict each \
     other, a definition or a type."
    ContradictoryConstants "contradictory-constants" Error
    "No values satisfy the types of the uninterpreted constants, so each assertion is an error."
    InitialStateUndecided "initial-state-undecided" Warning
    "The solver cannot tell whether the module has an initial state. Its proofs stand, but say nothing if it has none."
    UnreachablePremise "unreachable-premise" Warning
    "The premise of an implication is true in no reachable state, so the assertion says nothing about its conclusion."
    UnmetAssumption "unmet-assumption" Warning
    "No run meets a temporal premise, such as `G(F(p))`, or the fairness that the assertion assumes. It would hold \
     whatever its conclusion said."
    Tautology "tautology" Warning
    "The assertion is true of any module with these variables, so it says nothing about this one."
    MissingAlways "missing-g" Warning
    "The assertion speaks only of the initial states, and is false under `G`. Add the `G`, or say that you mean it \
     with `% salcheck: initially`."
    TimeStops "time-stops" Warning
    "No time can pass in a hybrid module, or only a bounded amount. Look for a clock that is never reset, or for a \
     `timed` or `min-dwell` that is longer than any flow."
    BetweenSamples "between-samples" Note
    "An invariant that is proved under `timed` fails during the last flow of this run, which `timed` does not observe."
    ImplementationHalts "implementation-halts" Warning
    "The left side of a proved `IMPLEMENTS` can stop where the specification can go on. A module that does nothing \
     implements anything."
    HiddenDeadlock "hidden-deadlock" Warning
    "The module always has a step, but can reach a state from which those steps only idle: they change nothing, or \
     only the variables of components that can always move."
    UndrivenInput "undriven-input" Note
    "Nothing drives an input, and another component has an output with almost the same name. Only equal names connect."
    NotSettled "not-settled" Warning
    "Under `deny unsettled`, a check for a hollow proof was neither found nor excluded. Raise `hollow-timeout`."
    DeadCommand "dead-command" Warning
    "A command can never fire: its guard holds in no reachable state."
    LostStep "lost-step" Warning
    "A reachable step or an initial state does not exist, because `=` would give a variable a value outside its type. \
     Values never wrap around. Guard the command, or widen the type."
    NoValue "no-value" Error
    "An index or a divisor that names no variable lies outside the domain, as in `busy[3]` of two or `x / 0`. A \
     condition that constants settle may guard it."
    IndexOutOfRange "index-out-of-range" Warning
    "An array is indexed outside its domain in a reachable state. Such a read may yield any value of the element type, \
     and such an update changes nothing."
    DivisionByZero "division-by-zero" Warning
    "A divisor is zero in a reachable state. The result may then be any number, and a proof holds for all of them."
    WrongConstructor "wrong-constructor" Warning
    "An accessor is applied to a value of another constructor in a reachable state. It may then yield any value of its \
     type, and a proof holds for all of them."
    CanDeadlock "can-deadlock" Warning
    "A property other than an invariant was decided for a module that can get stuck. Under `infinite-runs`, \
     the runs that end there were not considered."
    ReductionNotApplied "reduction-not-applied" Warning
    "`--por` was given, but partial-order reduction does not apply to this module or property. The message says why."
    Unsupported "unsupported" Error
    "The model uses a construct that this command cannot handle. The message names it. In a check it is a warning, and \
     the assertions that need the construct are `unknown`."
    NeedsInstance "needs-instance" Error
    "The context has parameters, and this command needs their values. Give `--instance`, or an `instance` directive."
    NotChecked "not-checked" Error
    "An assertion or module cannot be checked, because it or something that it uses has an error."

    ["Commands"]
    NoModels "no-models" Error
    "A folder has no `.sal` or `.hsal` file. Hidden and ignored files do not count."
    SkippedLink "skipped-link" Warning
    "A link in a folder was not followed, because it leads nowhere, or to a folder that holds the one being searched."
    NoAssertions "no-assertions" Warning
    "The models have no THEOREM, LEMMA, CLAIM or OBLIGATION, so nothing was verified."
    NoSuchAssertion "no-such-assertion" Error
    "`--assertion`, `--lemma` or `--assume` matches no assertion."
    UnusedInstance "unused-instance" Error
    "`--instance` was given, but no context has parameters."
    CannotExport "cannot-export" Error
    "The format given to `salcheck export` cannot express this model or property."
    SimulationFailed "simulation-failed" Error
    "`salcheck simulate` could not produce a run. The message says why."
    InvalidQuestion "invalid-question" Error
    "[`cutsets`, `bound` or `coverage`](questions.md) was given a name, an expression or an instance that does not \
     fit the model."
    Unwritable "unwritable" Error
    "A file cannot be written. The old one stays as it was."
    UnreadableReport "unreadable-report" Error
    "A file given to `salcheck merge` is not a JSON report of salcheck."
    IncompleteShards "incomplete-shards" Error
    "The reports given to `salcheck merge` are not each shard of one run exactly once, or one was interrupted."
    Interrupted "interrupted" Warning
    "The run was stopped, so the report may lack assertions and findings. The exit status is then never 0."
    InternalError "internal-error" Error
    "salcheck itself failed. Please report it, with the model."
}
