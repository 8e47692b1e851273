//! Reads the arrays that a trace lists cell by cell, as in `sent[Node!1][Node!2]`.

use sal_ir::{Sort, SortKind, Terms};

type Cell<'a> = (Vec<&'a str>, &'a str);

/// `values`, with one literal for the cells of each array. `sort_of` knows the names that stand as they are.
pub fn join_cells(
    terms: &Terms,
    values: &[(String, String)],
    sort_of: impl Fn(&str) -> Option<Sort>,
) -> Vec<(String, String)> {
    let array = |name: &str| Some(split(name)?.0).filter(|_| sort_of(name).is_none());
    let join = |run: &[(String, String)]| {
        let name = array(&run[0].0)?;
        let cells: Option<Vec<Cell>> = run.iter().map(|(name, value)| Some((split(name)?.1, &**value))).collect();
        Some(vec![(name.clone(), literal(terms, sort_of(&name)?, &cells?, 0)?)])
    };
    let runs = values.chunk_by(|one, other| array(&one.0) == array(&other.0));
    runs.flat_map(|run| join(run).unwrap_or_else(|| run.to_vec())).collect()
}

/// The name without its first indices, and those.
fn split(name: &str) -> Option<(String, Vec<&str>)> {
    let (head, rest) = name.split_once('[')?;
    let (indices, fields) = rest.split_at(rest.find("].").or(rest.rfind(']'))?);
    Some((format!("{head}{}", &fields[1..]), indices.split("][").collect()))
}

/// Of `cells` that agree in their indices before `level`.
fn literal(terms: &Terms, sort: Sort, cells: &[Cell], level: usize) -> Option<String> {
    let (indices, value) = &cells[0];
    if level == indices.len() {
        return Some((*value).to_owned());
    }
    let &SortKind::Array { index, element } = terms.sort_kind(sort) else { return None };
    let mut text = String::new();
    for row in cells.chunk_by(|one, other| one.0.get(level) == other.0.get(level)) {
        let (at, value) = (row[0].0.get(level)?, literal(terms, element, row, level + 1)?);
        text += &match (text.is_empty(), value.starts_with('[')) {
            (true, _) => format!("[[i: {}] {value}]", terms.show_sort(index)),
            (false, true) => format!(" WITH [{at}] := ({value})"),
            (false, false) => format!(" WITH [{at}] := {value}"),
        };
    }
    Some(text)
}
