//! The names that every context can use without declaring them.

macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $($spelling:literal)|+ : $meaning:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $(#[doc = $meaning] $variant,)*
        }

        impl $name {
            /// Every spelling, with what it stands for.
            pub const ALL: &[(&str, Self)] = &[$($(($spelling, Self::$variant),)+)*];

            pub(crate) fn named(name: &str) -> Option<Self> {
                match name {
                    $($($spelling)|+ => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// The usual spelling.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => [$($spelling),+][0],)*
                }
            }

            /// What it means, as one line of Markdown.
            pub fn doc(self) -> &'static str {
                match self {
                    $(Self::$variant => $meaning,)*
                }
            }
        }
    };
}

named! {
    /// A type of the prelude.
    BuiltinType {
        Boolean = "BOOLEAN" | "boolean" | "bool": "`FALSE` and `TRUE`.",
        Number = "number": "Any number; in practice the reals.",
        Real = "REAL" | "real": "The real numbers, with exact arithmetic.",
        NonzeroReal = "NZREAL" | "nzreal": "The real numbers other than 0.",
        Integer = "INTEGER" | "integer" | "int": "The integers, without bounds.",
        NonzeroInteger = "NZINTEGER" | "nzint": "The integers other than 0.",
        Natural = "NATURAL" | "natural" | "nat": "The integers from 0.",
        NonzeroNatural = "nznat": "The integers from 1.",
        Char = "CHAR" | "char" | "character": "`[0..255]`.",
        String = "STRING" | "string": "`[NATURAL, ARRAY NATURAL OF CHAR]`: a length and the characters.",
        Any = "any": "An uninterpreted type.",
    }
}

named! {
    /// A constant or function of the prelude.
    Builtin {
        True = "TRUE" | "true": "The Boolean that holds.",
        False = "FALSE" | "false": "The Boolean that does not hold.",
        Implies = "implies": "`implies(p, q)` is `p => q`.",
        Iff = "iff": "`iff(p, q)` is `p <=> q`.",
        Nand = "nand": "`nand(p, q)` is `NOT (p AND q)`.",
        Nor = "nor": "`nor(p, q)` is `NOT (p OR q)`.",
        Xnor = "xnor": "`xnor(p, q)` is `NOT (p XOR q)`.",
        Min = "min": "`min(a, b)`: the smaller of two numbers.",
        Max = "max": "`max(a, b)`: the larger of two numbers.",
        Exp = "exp": "`exp(x, n)`: `x` to the power `n`, a constant natural. In a `.hsal` file, `exp(x)` is e to the power `x`.",
        IsReal = "real_pred?": "`real_pred?(x)`: `x` is a real.",
        IsInteger = "int_pred?": "`int_pred?(x)`: `x` is an integer.",
        IsNatural = "nat_pred?": "`nat_pred?(x)`: `x` is a natural.",
        UpTo = "up_to": "`up_to(n)`: the set of naturals `<= n`.",
        Below = "below": "`below(n)`: the set of naturals `< n`.",
        Above = "above": "`above(n)`: the set of naturals `> n`.",
        RingSucc = "rsucc": "`rsucc(r)`: the next element of a ring set, wrapping around.",
        RingPred = "rpred": "`rpred(r)`: the previous element of a ring set, wrapping around.",
        DbgExpr = "dbg_expr": "`dbg_expr(e)` is `e`.",
        DbgPrint = "dbg_print": "`dbg_print(.., e)` is its last argument.",
        Next = "X": "`X(p)`: `p` holds in the next state.",
        Always = "G": "`G(p)`: `p` holds now and in every later state.",
        Eventually = "F": "`F(p)`: `p` holds now or in some later state.",
        Until = "U": "`U(p, q)`: `q` holds at some point, and `p` at all earlier points.",
        WeakUntil = "W": "`W(p, q)`: `p` holds until `q` does, or forever.",
        Release = "R": "`R(p, q)`: `q` holds up to and including the first `p`, or forever.",
        StrongRelease = "M": "`M(p, q)`: `p` holds at some point, and `q` up to and including it.",
        AX = "AX": "`AX(p)`: `p` holds in every next state.",
        EX = "EX": "`EX(p)`: `p` holds in some next state.",
        AG = "AG": "`AG(p)`: `p` holds in every reachable state.",
        EG = "EG": "`EG(p)`: on some run, `p` always holds.",
        AF = "AF": "`AF(p)`: on every run, `p` holds at some point.",
        EF = "EF": "`EF(p)`: `p` holds in some reachable state.",
        AU = "AU": "`AU(p, q)`: `U(p, q)` on every run.",
        EU = "EU": "`EU(p, q)`: `U(p, q)` on some run.",
        AR = "AR": "`AR(p, q)`: `R(p, q)` on every run.",
        ER = "ER": "`ER(p, q)`: `R(p, q)` on some run.",
        Accepting = "accepting": "`accepting(p)`: no run visits `p` infinitely often.",
        Sqrt = "sqrt": "`sqrt(x)`: the square root of `x`, which must not be negative.",
        Ln = "ln": "`ln(x)`: the natural logarithm of `x`, which must be positive.",
        Sin = "sin": "`sin(x)`: the sine of `x`, in radians.",
        Cos = "cos": "`cos(x)`: the cosine of `x`, in radians.",
        LogLowerBound = "loglb": "`loglb(x)`: a piecewise-linear lower bound of ln x.",
        LogUpperBound = "logub": "`logub(x)`: a piecewise-linear upper bound of ln x.",
        QuadInvModTime = "quadInvModTime":
            "`quadInvModTime(p, q, P, Q, a, t0, t1)`: the radius of (P, Q) can be that of (p, q) times e^(a(t1-t0)).",
    }
}

impl Builtin {
    pub fn is_ltl(self) -> bool {
        use Builtin::*;
        matches!(self, Next | Always | Eventually | Until | WeakUntil | Release | StrongRelease | Accepting)
    }

    pub fn is_ctl(self) -> bool {
        use Builtin::*;
        matches!(self, AX | EX | AG | EG | AF | EF | AU | EU | AR | ER)
    }

    /// Whether only `.hsal` files have it.
    pub fn is_hybrid(self) -> bool {
        use Builtin::*;
        matches!(self, Sqrt | Ln | Sin | Cos | LogLowerBound | LogUpperBound | QuadInvModTime)
    }
}
