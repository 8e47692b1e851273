//! Text to tokens, and the spelling of each token.

use crate::{SyntaxKind as K, TextRange, TextSize};
use logos::{Lexer, Logos};

macro_rules! tokens {
    (punctuation { $($symbol:ident $symbol_text:literal)* }
     word_operators { $($operator:ident $upper:literal $lower:literal)* }
     keywords { $($keyword:ident $keyword_text:literal)* }) => {
        #[derive(Logos, Clone, Copy)]
        #[logos(extras = Strings)]
        enum Lexeme {
            #[regex(r"[ \t\n\r\x0C]+")]
            #[token("\u{FEFF}")]
            Whitespace,
            #[token("%", rest_of_line)]
            Comment,
            #[regex(r"[A-Za-z][A-Za-z0-9_?]*|_[A-Za-z0-9_?]+")]
            Word,
            #[regex(r#"[$&@^~][$&@^~"'*+\-/<=>`]*"#)]
            Symbolic,
            #[regex(r"[0-9]+|0[xX][0-9a-fA-F]+|0[bB][01]+")]
            Numeral,
            #[token("\"", rest_of_string)]
            String,
            $(#[token($symbol_text)] $symbol,)*
        }

        fn kind_of(lexeme: Lexeme, text: &str) -> K {
            match lexeme {
                Lexeme::Whitespace => K::Whitespace,
                Lexeme::Comment => K::Comment,
                Lexeme::Word => kind_of_word(text),
                Lexeme::Symbolic => K::Ident,
                Lexeme::Numeral => K::Numeral,
                Lexeme::String => K::String,
                $(Lexeme::$symbol => K::$symbol,)*
            }
        }

        fn kind_of_word(word: &str) -> K {
            match word {
                $($upper | $lower => K::$operator,)*
                $(_ if word.len() == $keyword_text.len() && word.eq_ignore_ascii_case($keyword_text) => K::$keyword,)*
                _ => K::Ident,
            }
        }

        impl K {
            /// How punctuation or a keyword is written (in upper case).
            pub fn spelling(self) -> Option<&'static str> {
                match self {
                    $(K::$symbol => Some($symbol_text),)*
                    $(K::$operator => Some($upper),)*
                    $(K::$keyword => Some($keyword_text),)*
                    K::InvariantKw => Some("INVARIANT"),
                    K::InitformulaKw => Some("INITFORMULA"),
                    _ => None,
                }
            }
        }
    };
}

tokens! {
    punctuation {
        LParen "(" RParen ")" LBracket "[" RBracket "]" LBrace "{" RBrace "}"
        LParenHash "(#" HashRParen "#)" LBracketHash "[#" HashRBracket "#]"
        Dot "." DotDot ".." Comma "," Colon ":" Semicolon ";" Bang "!" Prime "'"
        Assign ":=" Arrow "->" LongArrow "-->" Async "[]" Sync "||" Bar "|" Turnstile "|-"
        Eq "=" NotEq "/=" Lt "<" LtEq "<=" Gt ">" GtEq ">=" Plus "+" Minus "-" Star "*" Slash "/" Implies "=>" Iff "<=>"
    }
    word_operators {
        AndKw "AND" "and" OrKw "OR" "or" XorKw "XOR" "xor" NotKw "NOT" "not" DivKw "DIV" "div" ModKw "MOD" "mod"
    }
    keywords {
        ArrayKw "ARRAY" BeginKw "BEGIN" ClaimKw "CLAIM" ContextKw "CONTEXT" DatatypeKw "DATATYPE"
        DefinitionKw "DEFINITION" ElseKw "ELSE" ElsifKw "ELSIF" EndKw "END" EndifKw "ENDIF" ExistsKw "EXISTS"
        ForallKw "FORALL" GlobalKw "GLOBAL" IfKw "IF" ImplementsKw "IMPLEMENTS" ImportingKw "IMPORTING" InKw "IN"
        InitializationKw "INITIALIZATION" InitPredKw "INIT_PRED" InputKw "INPUT" LambdaKw "LAMBDA" LemmaKw "LEMMA"
        LetKw "LET" LocalKw "LOCAL" ModuleKw "MODULE" ObligationKw "OBLIGATION" ObserveKw "OBSERVE" OfKw "OF"
        OutputKw "OUTPUT" PrefixKw "PREFIX" RenameKw "RENAME" RingsetKw "RINGSET" ScalarsetKw "SCALARSET"
        StateTypeKw "STATE_TYPE" SuffixKw "SUFFIX" ThenKw "THEN" TheoremKw "THEOREM" ToKw "TO"
        TransitionKw "TRANSITION" TransPredKw "TRANS_PRED" TypeKw "TYPE" WithKw "WITH"
    }
}

impl K {
    /// Whitespace or a comment.
    pub fn is_trivia(self) -> bool {
        matches!(self, K::Whitespace | K::Comment)
    }

    /// A keyword or a word operator.
    pub fn is_keyword(self) -> bool {
        (K::AndKw..=K::InitformulaKw).contains(&self)
    }
}

#[derive(Default)]
struct Strings {
    /// Once a string has no end, neither has any later one: remembering it keeps lexing linear.
    never_end: bool,
}

fn rest_of_line(lexer: &mut Lexer<Lexeme>) {
    let rest = lexer.remainder();
    lexer.bump(rest.bytes().position(|byte| byte == b'\n' || byte == b'\r').unwrap_or(rest.len()));
}

fn rest_of_string(lexer: &mut Lexer<Lexeme>) -> bool {
    if !lexer.extras.never_end {
        let mut escaped = false;
        for (index, byte) in lexer.remainder().bytes().enumerate() {
            if byte == b'"' && !escaped {
                lexer.bump(index + 1);
                return true;
            }
            escaped = byte == b'\\' && !escaped;
        }
    }
    lexer.extras.never_end = true;
    false
}

/// The tokens of `text`, trivia included. They cover it without gaps. `INVARIANT` and `INITFORMULA` are identifiers.
pub fn tokenize(text: &str) -> impl Iterator<Item = (K, TextRange)> {
    Lexeme::lexer(text).spanned().map(move |(lexeme, span)| {
        let range = TextRange::new(TextSize::new(span.start as u32), TextSize::new(span.end as u32));
        (lexeme.map_or(K::BadToken, |it| kind_of(it, &text[span])), range)
    })
}

/// Whether `text` can be a name.
pub fn is_identifier(text: &str) -> bool {
    tokenize(text).map(|(kind, _)| kind).eq([K::Ident])
}
