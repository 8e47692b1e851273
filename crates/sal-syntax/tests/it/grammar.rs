use crate::{EVERYTHING, in_context, significant};
use sal_syntax::ast::{self, AstNode};
use sal_syntax::{SyntaxKind as K, SyntaxNode, parse, parse_context_ref, parse_expr, parse_module};

/// The text without spaces, with `<` and `>` around each operator's reach.
fn grouping(node: &SyntaxNode) -> String {
    let text: String = node
        .children_with_tokens()
        .filter(|it| !it.kind().is_trivia())
        .map(|it| it.as_node().map_or_else(|| it.to_string(), grouping))
        .collect();
    match node.kind() {
        K::BinaryExpr | K::UnaryExpr | K::UpdateExpr | K::QuantifiedExpr | K::SelectExpr => format!("<{text}>"),
        K::ComposedModule | K::RenameModule | K::ObserveModule => format!("<{text}>"),
        _ => text,
    }
}

fn first<N: AstNode>(decls: &str) -> N {
    let parse = parse(&in_context(decls));
    parse.syntax().descendants().find_map(N::cast).unwrap()
}

#[test]
fn every_node_kind_parses() {
    let parse = parse(EVERYTHING);
    assert_eq!(parse.errors(), []);
    let kinds: std::collections::BTreeSet<_> = parse.syntax().descendants().map(|it| it.kind()).collect();
    assert_eq!(kinds.len(), K::Error as usize - K::SourceFile as usize);
}

#[test]
fn expression_precedence() {
    for (text, expected) in [
        ("-a[i] * b + c", "<<<-<a[i]>>*b>+c>"),
        ("a - b - c", "<<a-b>-c>"),
        ("a = b = c", "<<a=b>=c>"),
        ("NOT a = b", "<NOT<a=b>>"),
        ("p = NOT q AND r", "<<p=<NOTq>>ANDr>"),
        ("a XOR b OR c AND d", "<aXOR<bOR<cANDd>>>"),
        ("a => b => c <=> d <=> e", "<<<a=><b=>c>><=>d><=>e>"),
        ("p AND FORALL (i: T): q OR r", "<pAND<FORALL(i:T):<qORr>>>"),
        ("a WITH [i] := x + 1 WITH [j] := y", "<<aWITH[i]:=<x+1>>WITH[j]:=y>"),
        ("a WITH [i] := p AND q", "<<aWITH[i]:=p>ANDq>"),
        ("b = a + 1 WITH .f := 2", "<b=<<a+1>WITH.f:=2>>"),
        ("t.1.2 + 1.25", "<<<t.1>.2>+1.25>"),
    ] {
        let parse = parse_expr(text);
        assert_eq!((grouping(&parse.syntax()).as_str(), parse.errors()), (expected, &[][..]));
    }
}

#[test]
fn module_precedence() {
    for (text, expected) in [
        ("a [] b || c [] d", "<<a[]<b||c>>[]d>"),
        ("k || RENAME a TO b IN m [] n", "<k||<RENAMEaTObIN<m[]n>>>"),
        ("OBSERVE m WITH o || n", "<<OBSERVEmWITHo>||n>"),
    ] {
        let parse = parse_module(text);
        assert_eq!((grouping(&parse.syntax()).as_str(), parse.errors()), (expected, &[][..]));
    }
}

#[test]
fn words_and_their_case() {
    let kinds: Vec<_> =
        significant("And and aRRay nil? _x _ 0x1F 1..3 |- [ ] && \"a\\\"\"").iter().map(|it| it.0).collect();
    let expected = [
        K::Ident,
        K::AndKw,
        K::ArrayKw,
        K::Ident,
        K::Ident,
        K::BadToken,
        K::Numeral,
        K::Numeral,
        K::DotDot,
        K::Numeral,
        K::Turnstile,
        K::LBracket,
        K::RBracket,
        K::Ident,
        K::String,
    ];
    assert_eq!(kinds, expected);
}

#[test]
fn hybrid_keywords_can_be_names() {
    let text = in_context(
        "invariant: MODULE = BEGIN LOCAL x: REAL, INVARIANT, initformula: BOOLEAN
           INITIALIZATION x = 0; INVARIANT = TRUE; initformula IN {TRUE}
           TRANSITION x' = 1; INVARIANT' = initformula; invariant (x > 0) END;",
    );
    let parse = parse(&text);
    assert_eq!(parse.errors(), []);
    let sections: Vec<_> = parse.syntax().descendants().filter_map(ast::InvariantSection::cast).collect();
    assert_eq!(sections.iter().map(|it| it.syntax().to_string()).collect::<Vec<_>>(), ["invariant (x > 0)"]);
}

#[test]
fn brackets_in_types_and_actuals() {
    assert!(matches!(first("T: TYPE = [a[1]..b];"), ast::Type::Range(_)));
    assert!(matches!(first("T: TYPE = [[0..1], b];"), ast::Type::Tuple(_)));
    assert!(matches!(first("T: TYPE = [{x: T | p} -> b];"), ast::Type::Function(_)));
    let list =
        parse_context_ref("c{[[i: T] 0]; [[0..1], T], T}").syntax().descendants().find_map(ast::ActualList::cast);
    let kinds: Vec<_> = list.unwrap().actuals().map(|it| it.syntax().kind()).collect();
    assert_eq!(kinds, [K::ArrayExpr, K::TupleType, K::NameExpr]);
}

#[test]
fn a_missing_part_does_not_shift_the_others() {
    let branch: ast::IfBranch = first("k: T = IF THEN 1 ELSE 2 ENDIF;");
    assert_eq!((branch.condition(), branch.value().unwrap().syntax().to_string()), (None, "1".to_owned()));
    let array: ast::ArrayType = first("k: ARRAY OF T;");
    assert_eq!((array.index(), array.element().unwrap().syntax().to_string()), (None, "T".to_owned()));
}

#[test]
fn doc_comments() {
    let text = in_context("% far\n\n%% near\n% nearer\na: T; % behind a\nb: T; % behind b\nc: T;");
    let context = parse(&text).tree().context().unwrap();
    let docs: Vec<_> = context.decls().map(|it| ast::doc_comment(it.syntax())).collect();
    assert_eq!(docs, [Some("near\nnearer".to_owned()), Some("behind b".to_owned()), None]);
}
