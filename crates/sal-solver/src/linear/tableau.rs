//! Sparse linear equations, each solved for one basic variable.

use super::number::Fraction;

pub(super) type Column = u32;

/// Sorted by column, with no zero coefficient.
pub(super) type Row = Vec<(Column, Fraction)>;

#[derive(Default)]
pub(super) struct Tableau {
    /// What each basic variable equals. It is empty for the others.
    rows: Vec<Row>,
    /// For each variable that is not basic, the basic ones whose rows hold it.
    users: Vec<Vec<Column>>,
    scratch: Row,
}

/// Writes `row + factor * other` to `sum`, and tells which columns `row` gains and loses.
pub(super) fn merge(
    sum: &mut Row,
    row: &[(Column, Fraction)],
    factor: Fraction,
    other: &[(Column, Fraction)],
    mut changed: impl FnMut(Column, bool),
) {
    sum.clear();
    let mut rest = row;
    for &(column, coefficient) in other {
        while let [first, others @ ..] = rest
            && first.0 < column
        {
            sum.push(*first);
            rest = others;
        }
        match rest {
            [(same, own), others @ ..] if *same == column => {
                rest = others;
                match *own + factor * coefficient {
                    Fraction::ZERO => changed(column, false),
                    total => sum.push((column, total)),
                }
            }
            _ => {
                changed(column, true);
                sum.push((column, factor * coefficient));
            }
        }
    }
    sum.extend_from_slice(rest);
}

fn leave(users: &mut Vec<Column>, user: Column) {
    if let Some(at) = users.iter().rposition(|&it| it == user) {
        users.swap_remove(at);
    }
}

impl Tableau {
    pub fn add_column(&mut self) {
        self.rows.push(Row::new());
        self.users.push(Vec::new());
    }

    pub fn row(&self, basic: Column) -> &Row {
        &self.rows[basic as usize]
    }

    pub fn users(&self, column: Column) -> &[Column] {
        &self.users[column as usize]
    }

    pub fn coefficient(&self, basic: Column, column: Column) -> Fraction {
        let row = self.row(basic);
        row[row.partition_point(|entry| entry.0 < column)].1
    }

    /// Adds the equation `basic = sum`, where `sum` may hold basic variables.
    pub fn insert(&mut self, basic: Column, sum: &Row) {
        let mut row = std::mem::take(&mut self.rows[basic as usize]);
        for &(column, factor) in sum {
            let (own, itself) = (&self.rows[column as usize], [(column, Fraction::ONE)]);
            merge(&mut self.scratch, &row, factor, if own.is_empty() { &itself } else { own }, |_, _| {});
            std::mem::swap(&mut row, &mut self.scratch);
        }
        row.iter().for_each(|&(column, _)| self.users[column as usize].push(basic));
        self.rows[basic as usize] = row;
    }

    pub fn remove(&mut self, basic: Column) {
        self.rows[basic as usize].drain(..).for_each(|(column, _)| leave(&mut self.users[column as usize], basic));
    }

    /// Solves the row of `leaving` for `entering`. Rows that would change are removed instead if they are `idle`.
    pub fn pivot(&mut self, leaving: Column, entering: Column, mut idle: impl FnMut(Column) -> bool) {
        let inverse = Fraction::ONE / self.coefficient(leaving, entering);
        let mut solved = self.row(leaving).clone();
        self.remove(leaving);
        solved.retain(|entry| entry.0 != entering);
        solved.iter_mut().for_each(|entry| entry.1 = -(entry.1 * inverse));
        solved.insert(solved.partition_point(|entry| entry.0 < leaving), (leaving, inverse));
        while let Some(user) = self.users[entering as usize].pop() {
            let (row, users) = (&mut self.rows[user as usize], &mut self.users);
            let (_, factor) = row.remove(row.partition_point(|entry| entry.0 < entering));
            if idle(user) {
                self.remove(user);
                continue;
            }
            merge(&mut self.scratch, row, factor, &solved, |column, is_gained| {
                if is_gained { users[column as usize].push(user) } else { leave(&mut users[column as usize], user) }
            });
            std::mem::swap(row, &mut self.scratch);
        }
        solved.iter().for_each(|&(column, _)| self.users[column as usize].push(entering));
        self.rows[entering as usize] = solved;
    }
}
