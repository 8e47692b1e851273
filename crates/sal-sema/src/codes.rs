//! The code of every diagnostic, whichever crate reports it. `docs/diagnostics.md` is generated from this table.

use crate::Severity;

macro_rules! codes {
    ($($variant:ident $name:literal $severity:ident $explanation:literal)*) => {
        /// What kind of thing a diagnostic reports. The names are stable.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Code {
            $(#[doc = $explanation] $variant,)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// As in reports: `unknown-name`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            pub fn severity(self) -> Severity {
                match self {
                    $(Self::$variant => Severity::$severity,)*
                }
            }

            /// One paragraph of Markdown, whose first sentence can stand alone.
            pub fn explanation(self) -> &'static str {
                match self {
                    $(Self::$variant => $explanation,)*
                }
            }
        }
    };
}

impl Code {
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|it| it.name() == name)
    }
}

impl std::fmt::Display for Code {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

codes! {
    // Files and syntax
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

    // Names
    UnknownName "unknown-name" Error
    "A name has no declaration where it is used. Declarations come before their uses, and types, constants and modules \
     have separate names."
    UnknownContext "unknown-context" Error
    "No file was found for a context. The context `c` is sought as `c.sal` in the directories of `SALCONTEXTPATH`, \
     then beside the file that names it, then in the current directory."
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

    // Types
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
    NegativeDividend "negative-dividend" Warning
    "The left operand of `DIV` can be negative, going by its type. `DIV` rounds toward zero and `MOD` is never \
     negative, so `-7 DIV 3` is `-2` while `(-7) MOD 3` is `2`."

    // Modules and assertions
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

    // HybridSAL
    Derivative "derivative" Error
    "A derivative is misused. In a `.hsal` file, `xdot` is the derivative of the REAL variable `x`. It is set as \
     `xdot' = e` in a command of TRANSITION, and is never read."
    HybridSection "hybrid-section" Error
    "INVARIANT or INITFORMULA is misplaced. A module of a `.hsal` file may have one of each, and INITFORMULA takes the \
     place of INITIALIZATION."
    NonAffineFlow "non-affine-flow" Warning
    "A derivative is not a sum of constant multiples of variables and a constant. Assertions about the module will \
     generally be `unknown`."
    StartOnlyGuard "start-only-guard" Warning
    "The guard of a flow bounds a moving variable only at the start, so the flow can run past the bound. For a mode \
     invariant write it twice, as in `x <= 5 AND x' <= 5`, or use INVARIANT or `--copyguard`."

    // Settings and proof scripts
    StaleProofScript "stale-proof-script" Warning
    "A proof script in a comment, such as `% sal-inf-bmc -i -d 1 -l lemma model goal`, names an assertion that the \
     context does not have."

    // Verification
    DeadCommand "dead-command" Warning
    "A command can never fire: its guard holds in no reachable state."
}
