//! The goals file of sal-atg. It is a Scheme program, of which only lists of strings are read; nothing is run.

use std::collections::HashMap;

const MAX_DEPTH: usize = 200;
/// A few lines of products could otherwise fill the memory.
const MAX_STRINGS: usize = 1_000_000;

/// The conjuncts of each goal, and of each purpose if the file has any.
pub struct Goals {
    pub goals: Vec<Vec<String>>,
    pub purposes: Option<Vec<Vec<String>>>,
}

/// A byte offset, and what is wrong there.
type Fault = (usize, String);

struct Datum {
    at: usize,
    form: Form,
}

enum Form {
    Text(String),
    Name(String),
    List(Vec<Datum>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Value {
    Text(std::rc::Rc<str>),
    List(Vec<Value>),
}

/// An error starts with its place, as in `line(2), column(7)`.
pub fn read(text: &str) -> Result<Goals, (String, String)> {
    evaluate_all(text).map_err(|(at, why)| {
        let before = text[..at].replace("\r\n", "\n");
        let column = before.rsplit(['\n', '\r']).next().unwrap_or_default().chars().count() + 1;
        (format!("line({}), column({column})", before.matches(['\n', '\r']).count() + 1), why)
    })
}

fn evaluate_all(text: &str) -> Result<Goals, Fault> {
    let (mut reader, mut names) = (Reader { text, at: 0 }, Names::default());
    while reader.peek().is_some() {
        let Datum { at, form } = reader.datum(0)?;
        match &form {
            Form::List(items)
                if let [Datum { form: Form::Name(word), .. }, Datum { form: Form::Name(name), .. }, value] =
                    &items[..]
                    && word == "define" =>
            {
                let value = names.evaluate(value)?;
                names.values.insert(name.clone(), (at, value));
            }
            _ => return Err((at, "expected `(define NAME VALUE)`; salcheck runs no other Scheme".to_owned())),
        }
    }
    let list = |name: &str| names.values.get(name).map(|(at, value)| goals(*at, value)).transpose();
    let goals = list("goal-list")?.ok_or((text.len(), "the file does not define `goal-list`".to_owned()))?;
    Ok(Goals { goals, purposes: list("purpose-list")? })
}

fn items(at: usize, value: &Value) -> Result<&[Value], Fault> {
    match value {
        Value::List(items) => Ok(items),
        Value::Text(_) => Err((at, "expected a list, found a string".to_owned())),
    }
}

fn goals(at: usize, list: &Value) -> Result<Vec<Vec<String>>, Fault> {
    let goal = |goal: &Value| match conjuncts(goal) {
        parts if parts.is_empty() => Err((at, "a goal is an empty list".to_owned())),
        parts => Ok(parts.iter().map(ToString::to_string).collect()),
    };
    items(at, list)?.iter().map(goal).collect()
}

fn conjuncts(goal: &Value) -> Vec<std::rc::Rc<str>> {
    match goal {
        Value::Text(text) => vec![text.clone()],
        Value::List(parts) => parts.iter().flat_map(conjuncts).collect(),
    }
}

impl Value {
    /// How many strings and lists it holds, and how deeply they nest.
    fn measure(&self) -> (usize, usize) {
        let Value::List(items) = self else { return (1, 0) };
        items.iter().map(Value::measure).fold((1, 1), |all, it| (all.0 + it.0, all.1.max(it.1 + 1)))
    }
}

#[derive(Default)]
struct Names {
    /// Each with the place of its definition.
    values: HashMap<String, (usize, Value)>,
    /// The sizes of all the values that were computed.
    spent: usize,
}

impl Names {
    fn evaluate(&mut self, datum: &Datum) -> Result<Value, Fault> {
        let at = datum.at;
        let value = match &datum.form {
            Form::Text(text) => Value::Text(text.as_str().into()),
            Form::Name(name) => self.values.get(name).ok_or((at, format!("`{name}` is not defined")))?.1.clone(),
            Form::List(call) => self.call(at, call)?,
        };
        let (size, depth) = value.measure();
        self.spend(at, if depth > MAX_DEPTH { MAX_STRINGS + 1 } else { size })?;
        Ok(value)
    }

    fn spend(&mut self, at: usize, size: usize) -> Result<(), Fault> {
        self.spent = self.spent.saturating_add(size);
        (self.spent <= MAX_STRINGS).then_some(()).ok_or((at, "these lists are too large".to_owned()))
    }

    fn call(&mut self, at: usize, call: &[Datum]) -> Result<Value, Fault> {
        let refusal = || {
            let why = "only quoted lists, `list`, `append`, `goal-product` and `except` make a value here";
            (at, format!("{why}; salcheck runs no other Scheme"))
        };
        let [Datum { form: Form::Name(function), .. }, operands @ ..] = call else { return Err(refusal()) };
        match (function.as_str(), operands) {
            ("quote", [quoted]) => return literal(quoted),
            ("list" | "append", _) | ("goal-product" | "except", [_, _]) => {}
            _ => return Err(refusal()),
        }
        let values = operands.iter().map(|operand| self.evaluate(operand)).collect::<Result<Vec<_>, _>>()?;
        if function == "list" {
            return Ok(Value::List(values));
        }
        let lists = operands.iter().zip(&values).map(|(operand, value)| items(operand.at, value));
        Ok(Value::List(match (function.as_str(), &lists.collect::<Result<Vec<_>, _>>()?[..]) {
            ("goal-product", &[ones, others]) => {
                self.spend(at, values[0].measure().0.saturating_mul(values[1].measure().0))?;
                let both = |one, other| [one, other].into_iter().flat_map(conjuncts).map(Value::Text).collect();
                ones.iter().flat_map(|one| others.iter().map(move |other| Value::List(both(one, other)))).collect()
            }
            ("except", &[all, unwanted]) => {
                let unwanted: std::collections::HashSet<_> = unwanted.iter().map(conjuncts).collect();
                all.iter().filter(|goal| !unwanted.contains(&conjuncts(goal))).cloned().collect()
            }
            (_, lists) => lists.concat(),
        }))
    }
}

fn literal(datum: &Datum) -> Result<Value, Fault> {
    match &datum.form {
        Form::Text(text) => Ok(Value::Text(text.as_str().into())),
        Form::List(items) => items.iter().map(literal).collect::<Result<_, _>>().map(Value::List),
        Form::Name(name) => Err((datum.at, format!("a goal must be a string, as in \"{name}\""))),
    }
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
}

impl Reader<'_> {
    /// The next character that is no white space and no comment.
    fn peek(&mut self) -> Option<char> {
        loop {
            let rest = self.text[self.at..].trim_start();
            self.at = self.text.len() - rest.len();
            if !rest.starts_with(';') {
                return rest.chars().next();
            }
            self.at += rest.find(['\n', '\r']).unwrap_or(rest.len());
        }
    }

    fn datum(&mut self, depth: usize) -> Result<Datum, Fault> {
        let (first, at) = (self.peek(), self.at);
        let fault = |why: &str| Err((at, why.to_owned()));
        self.at += first.map_or(0, char::len_utf8);
        let form = match first {
            _ if depth > MAX_DEPTH => return fault("lists are nested too deeply"),
            None => return fault("the file ends too early"),
            Some(')') => return fault("this `)` closes nothing"),
            Some('\'') => Form::List(vec![Datum { at, form: Form::Name("quote".to_owned()) }, self.datum(depth + 1)?]),
            Some('(') => {
                let mut items = Vec::new();
                while self.peek().ok_or((at, "this `(` is never closed".to_owned()))? != ')' {
                    items.push(self.datum(depth + 1)?);
                }
                self.at += 1;
                Form::List(items)
            }
            Some('"') => Form::Text(self.string().ok_or((at, "this string is never closed".to_owned()))?),
            Some(_) => {
                let rest = &self.text[self.at..];
                self.at += rest.find(|it: char| it.is_whitespace() || "()\";'".contains(it)).unwrap_or(rest.len());
                Form::Name(self.text[at..self.at].to_owned())
            }
        };
        Ok(Datum { at, form })
    }

    fn string(&mut self) -> Option<String> {
        let (mut text, mut letters) = (String::new(), self.text[self.at..].chars());
        loop {
            text.push(match letters.next()? {
                '"' => break,
                '\\' => letters.next().map(|escaped| if "nt".contains(escaped) { ' ' } else { escaped })?,
                letter => letter,
            });
        }
        self.at = self.text.len() - letters.as_str().len();
        Some(text)
    }
}
