use crate::in_context;
use sal_syntax::{MAX_DEPTH, MAX_NESTING, STACK_SIZE, SyntaxErrorKind, format, parse};

const NESTED: &[[&str; 5]] = &[
    ["k: T = ", "(", "1", ")", ";"],
    ["k: T = ", "NOT ", "p", "", ";"],
    ["k: T = ", "p => ", "p", "", ";"],
    ["k: T = ", "IF p THEN 1 ELSE ", "2", " ENDIF", ";"],
    ["k: T = ", "c{", "1", "}!k", ";"],
    ["k: ", "[", "T", "]", ";"],
    ["k: ", "[# f: ", "T", " #]", ";"],
    ["m: MODULE = ", "(", "n", ")", ";"],
    ["m: MODULE = BEGIN DEFINITION ", "(FORALL (i: T): ", "x = 1", ")", " END;"],
    ["m: MODULE = BEGIN TRANSITION [", "([] (i: T): ", "p -->", ")", "] END;"],
];

const CHAINED: &[[&str; 5]] = &[
    ["k: T = ", "LET a: T = 1 IN ", "a", "", ";"],
    ["k: T = ", "", "1", " + 1", ";"],
    ["k: T = ", "", "a", "[1]", ";"],
    ["m: MODULE = ", "", "n", " [] n", ";"],
];

fn repeated([start, open, middle, close, end]: &[&str; 5], times: usize) -> String {
    in_context(&format!("{start}{}{middle}{}{end}\nlast: T;", open.repeat(times), close.repeat(times)))
}

fn check(shapes: &[[&str; 5]], limit: usize, expected: &SyntaxErrorKind) {
    for shape in shapes {
        let text = repeated(shape, limit - 10);
        let formatting = std::thread::Builder::new().stack_size(STACK_SIZE).spawn(move || format(&text).err());
        assert_eq!(formatting.unwrap().join().unwrap(), None, "{shape:?}");

        let text = repeated(shape, limit * 4);
        let parse = parse(&text);
        assert_eq!(parse.errors().iter().map(|it| &it.kind).collect::<Vec<_>>(), [expected], "{shape:?}");
        assert_eq!(parse.syntax().to_string(), text);
        assert_eq!(parse.tree().context().unwrap().decls().count(), 2);
    }
}

#[test]
fn nesting_is_limited() {
    check(NESTED, MAX_NESTING, &SyntaxErrorKind::TooNested);
}

#[test]
fn chains_are_limited() {
    check(CHAINED, MAX_DEPTH, &SyntaxErrorKind::TooDeep);
}
