//! The step relation as a list of cases, since a solver takes quantifiers one case at a time far better.

use crate::{Command, Fired, Process, System, Term, Terms, VarId};

/// A synchronous composition with more cases than this is one case.
const MOST_COMBINATIONS: usize = 256;

/// One way for a whole system to take a step.
#[derive(Clone, Debug, Default)]
pub struct Move {
    /// Those that it is known to fire.
    pub fired: Vec<Fired>,
    /// All that they do. It may update a variable twice, and its `havoc` is not read.
    pub command: Command,
    pub kept: Vec<VarId>,
}

impl Move {
    pub fn relation(&self, terms: &Terms) -> Term {
        terms.and([self.command.effect(terms), terms.unchanged(self.kept.iter().copied())])
    }

    fn together_with(&self, terms: &Terms, other: &Move) -> Move {
        let (one, two) = (&self.command, &other.command);
        let new_choices = two.choices.iter().filter(|choice| !one.choices.contains(choice));
        let command = Command {
            choices: one.choices.iter().chain(new_choices).copied().collect(),
            guard: terms.and([one.guard, two.guard]),
            updates: [&one.updates[..], &two.updates].concat(),
            constraint: terms.and([one.constraint, two.constraint]),
            ..Command::default()
        };
        Move { fired: [&self.fired[..], &other.fired].concat(), command, kept: [&self.kept[..], &other.kept].concat() }
    }
}

impl System {
    /// [`System::step_formula`] holds exactly when the relation of one of these does.
    pub fn moves(&self) -> Vec<Move> {
        moves(&self.terms, &self.process, &mut 0)
    }
}

fn moves(terms: &Terms, process: &Process, next_base: &mut usize) -> Vec<Move> {
    match process {
        Process::Base(module) => {
            let base = std::mem::replace(next_base, *next_base + 1);
            let alone = |(command, own): (usize, &Command)| Move {
                fired: vec![Fired { base, command }],
                command: own.clone(),
                kept: own.kept(module),
            };
            module.commands.iter().enumerate().map(alone).collect()
        }
        Process::Async { branches, frame } => {
            let mut all = Vec::new();
            for branch in branches {
                let (first, kept) = (all.len(), branch.kept(frame));
                all.extend(moves(terms, &branch.process, next_base));
                all[first..].iter_mut().for_each(|it| it.kept.extend(&kept));
            }
            all
        }
        Process::Sync(parts) => parts.iter().fold(vec![Move::default()], |all, part| {
            let mut own = moves(terms, part, next_base);
            if own.len() > 1 && all.len() * own.len() > MOST_COMBINATIONS.max(own.len()) {
                let mut choices: Vec<VarId> = own.iter().flat_map(|it| it.command.choices.iter().copied()).collect();
                choices.sort_unstable();
                choices.dedup();
                let constraint = terms.or(own.iter().map(|it| it.relation(terms)));
                own = vec![Move { command: Command { choices, constraint, ..Command::default() }, ..Move::default() }];
            }
            all.iter().flat_map(|one| own.iter().map(|other| one.together_with(terms, other))).collect()
        }),
    }
}
