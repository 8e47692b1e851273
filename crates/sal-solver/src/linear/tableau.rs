//! Sparse linear equations, each solved for one basic variable.

use super::number::Fraction;

const MOST_STALE: usize = 1 << 22;

pub(super) type Column = u32;

/// Sorted by column, with no zero coefficient.
pub(super) type Row = Vec<(Column, Fraction)>;

/// The basic variables whose rows hold a column. Finding one to remove it would cost more than leaving it in.
#[derive(Default)]
struct Users {
    listed: Vec<Column>,
    count: usize,
}

impl Users {
    #[inline]
    fn gain(&mut self, user: Column) {
        self.count += 1;
        self.listed.push(user);
    }
}

#[derive(Default)]
pub(super) struct Tableau {
    /// What each basic variable equals. It is empty for the others.
    rows: Vec<Row>,
    users: Vec<Users>,
    scratch: Row,
    is_listed: Vec<bool>,
    /// How many entries of `users` have gone out of date since it was last rebuilt.
    stale: usize,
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

#[inline]
fn place(row: &Row, column: Column) -> Option<usize> {
    row.binary_search_by_key(&column, |entry| entry.0).ok()
}

impl Tableau {
    pub fn add_column(&mut self) {
        self.rows.push(Row::new());
        self.users.push(Users::default());
        self.is_listed.push(false);
    }

    pub fn row(&self, basic: Column) -> &Row {
        &self.rows[basic as usize]
    }

    pub fn user_count(&self, column: Column) -> usize {
        self.users[column as usize].count
    }

    /// Writes the basic variables whose rows hold `column` to `found`, each with the coefficient.
    pub fn find_users(&mut self, column: Column, found: &mut Vec<(Column, Fraction)>) {
        found.clear();
        let listed = &mut self.users[column as usize].listed;
        listed.retain(|&user| {
            let row = &self.rows[user as usize];
            let at = place(row, column).filter(|_| !std::mem::replace(&mut self.is_listed[user as usize], true));
            at.map(|at| found.push((user, row[at].1))).is_some()
        });
        listed.iter().for_each(|&user| self.is_listed[user as usize] = false);
    }

    /// Adds the equation `basic = sum`, where `sum` may hold basic variables.
    pub fn insert(&mut self, basic: Column, sum: &Row) {
        let mut row = std::mem::take(&mut self.rows[basic as usize]);
        for &(column, factor) in sum {
            let (own, itself) = (&self.rows[column as usize], [(column, Fraction::ONE)]);
            merge(&mut self.scratch, &row, factor, if own.is_empty() { &itself } else { own }, |_, _| {});
            std::mem::swap(&mut row, &mut self.scratch);
        }
        self.put(basic, row);
    }

    fn put(&mut self, basic: Column, row: Row) {
        row.iter().for_each(|&(column, _)| self.users[column as usize].gain(basic));
        self.rows[basic as usize] = row;
    }

    pub fn remove(&mut self, basic: Column) {
        self.stale += self.row(basic).len();
        self.rows[basic as usize].drain(..).for_each(|(column, _)| self.users[column as usize].count -= 1);
        if self.stale > MOST_STALE {
            self.users.iter_mut().for_each(|users| *users = Users::default());
            for basic in 0..self.rows.len() {
                let row = std::mem::take(&mut self.rows[basic]);
                self.put(basic as Column, row);
            }
            self.stale = 0;
        }
    }

    /// Solves the row of `leaving` for `entering`, whose `users` must be as [`Tableau::find_users`] gives them.
    pub fn pivot(&mut self, leaving: Column, entering: Column, users: &[(Column, Fraction)]) {
        let mut solved = self.row(leaving).clone();
        self.remove(leaving);
        let inverse = Fraction::ONE / solved.remove(place(&solved, entering).expect("it is in the row")).1;
        solved.iter_mut().for_each(|entry| entry.1 = -(entry.1 * inverse));
        solved.insert(solved.partition_point(|entry| entry.0 < leaving), (leaving, inverse));
        let mut change = solved.clone();
        change.insert(change.partition_point(|entry| entry.0 < entering), (entering, -Fraction::ONE));
        for &(user, factor) in users.iter().filter(|it| it.0 != leaving) {
            let row = &mut self.rows[user as usize];
            merge(&mut self.scratch, row, factor, &change, |column, is_gained| match is_gained {
                true => self.users[column as usize].gain(user),
                false => {
                    self.users[column as usize].count -= 1;
                    self.stale += 1;
                }
            });
            std::mem::swap(row, &mut self.scratch);
        }
        self.users[entering as usize].listed.clear();
        self.put(entering, solved);
    }
}
