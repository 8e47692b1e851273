//! The variables and commands that some formulas depend on.

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Base, Command, Obvious, Op, Process, System, Term, Terms, VarId, VarKind};

use crate::passes::updates::{has_sort_of, owned};

pub(super) struct Influence {
    vars: FxHashSet<VarId>,
    /// For each base module that matters, whether each of its commands does.
    commands: FxHashMap<usize, Vec<bool>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Term(Term),
    Var(VarId),
    Base(usize),
    Command(usize, usize),
    /// A synchronous composition, by the number of its first base module.
    Lockstep(usize),
    /// Every step matters, since an input may change with it.
    Clock,
}

/// Says what else matters if a node does.
struct Graph<'a> {
    terms: &'a Terms,
    edges: FxHashMap<Node, Vec<Node>>,
    roots: Vec<Node>,
    /// What a state demands of one variable alone.
    types: FxHashMap<VarId, Vec<Term>>,
    obvious: Obvious<'a>,
    bases: usize,
}

impl Influence {
    pub fn on(system: &System, formulas: impl Iterator<Item = Term>) -> Influence {
        let (graph, bases) = (Graph::of(system), system.process.bases());
        let mut pending: Vec<Node> = formulas.map(Node::Term).chain(graph.roots).collect();
        let mut seen = FxHashSet::default();
        while let Some(node) = pending.pop() {
            if seen.insert(node) {
                pending.extend(graph.edges.get(&node).into_iter().flatten());
                if let Node::Term(term) = node {
                    pending.extend(system.terms.args(term).iter().map(|&arg| Node::Term(arg)));
                    pending.extend(system.terms.as_var(term).map(|(var, _)| Node::Var(var)));
                }
            }
        }
        let commands =
            |at: usize| (0..bases[at].commands.len()).map(|it| seen.contains(&Node::Command(at, it))).collect();
        Influence {
            vars: system
                .vars
                .iter()
                .chain(&system.rigid)
                .copied()
                .filter(|&it| seen.contains(&Node::Var(it)))
                .collect(),
            commands: (0..bases.len())
                .filter(|&at| seen.contains(&Node::Base(at)))
                .map(|at| (at, commands(at)))
                .collect(),
        }
    }

    pub fn has(&self, var: VarId) -> bool {
        self.vars.contains(&var)
    }

    pub fn commands_of(&self, base: usize) -> Option<&[bool]> {
        self.commands.get(&base).map(Vec::as_slice)
    }
}

impl<'a> Graph<'a> {
    fn of(system: &'a System) -> Graph<'a> {
        let terms = &system.terms;
        let all = |list: &[sal_ir::Constraint]| terms.conjuncts(terms.and(list.iter().map(|it| it.holds)));
        let (axioms, constraints) = (all(&system.axioms), all(&system.constraints));
        let (edges, roots, types, bases) = Default::default();
        let obvious = Obvious::new(terms, &[&axioms[..], &constraints].concat());
        let mut graph = Graph { terms, edges, roots, types, obvious, bases };
        axioms.into_iter().for_each(|axiom| graph.tie(axiom));
        for constraint in constraints {
            match system.state_vars([constraint])[..] {
                [var] => {
                    graph.types.entry(var).or_default().push(constraint);
                    graph.add(Node::Var(var), Node::Term(constraint));
                }
                _ => graph.roots.push(Node::Term(constraint)),
            }
        }
        for &(var, value) in &system.definitions {
            graph.add(Node::Var(var), Node::Term(value));
            if !graph.fits(Term::TRUE, var, value) {
                graph.roots.push(Node::Var(var));
            }
        }
        graph.add_initialisation(system);
        graph.add_process(&system.process, None);
        let mut settled = owned(&system.process);
        settled.extend(system.definitions.iter().map(|it| it.0));
        system.vars.iter().filter(|var| !settled.contains(var)).for_each(|&var| graph.add(Node::Var(var), Node::Clock));
        graph
    }

    fn add(&mut self, from: Node, to: Node) {
        self.edges.entry(from).or_default().push(to);
    }

    /// A formula that matters as soon as one of its variables does, and always if it has none.
    fn tie(&mut self, formula: Term) {
        let vars = self.terms.free_vars([formula]);
        self.roots.extend(vars.is_empty().then_some(Node::Term(formula)));
        vars.into_iter().for_each(|var| self.add(Node::Var(var), Node::Term(formula)));
    }

    /// Whether `var` can take `value` wherever `guard` holds.
    fn fits(&mut self, guard: Term, var: VarId, value: Term) -> bool {
        let terms = self.terms;
        let own = terms.and(self.types.get(&var).into_iter().flatten().copied());
        let demand =
            terms.and([terms.within_bounds(var, value), terms.substitute(own, |it, _| (it == var).then_some(value))]);
        has_sort_of(terms, var, value) && (demand == Term::TRUE || self.obvious.follows(guard, demand))
    }

    /// An equation that only gives a variable its value says nothing of the others.
    fn add_initialisation(&mut self, system: &System) {
        let (terms, conjuncts) = (self.terms, self.terms.conjuncts(system.init_formula()));
        let mut uses: FxHashMap<VarId, usize> = system.definitions.iter().map(|it| (it.0, 1)).collect();
        conjuncts.iter().flat_map(|&it| terms.free_vars([it])).for_each(|var| *uses.entry(var).or_default() += 1);
        for conjunct in conjuncts {
            let sides = if let (Op::Eq, &[left, right]) = (terms.op(conjunct), terms.args(conjunct)) {
                vec![(right, left), (left, right)]
            } else {
                Vec::new()
            };
            let given = sides.into_iter().find_map(|(side, value)| {
                let var = terms.as_var(side)?.0;
                let is_free = terms.info(var).kind == VarKind::State && uses[&var] == 1 && !terms.mentions(value, var);
                (is_free && self.fits(Term::TRUE, var, value)).then_some(var)
            });
            match given {
                Some(var) => self.add(Node::Var(var), Node::Term(conjunct)),
                // It may restrict a variable of the cone through a definition, or leave no initial state.
                None if system
                    .state_vars([conjunct])
                    .iter()
                    .any(|var| self.types.contains_key(var) || uses[var] > 1) =>
                {
                    self.roots.push(Node::Term(conjunct));
                }
                None => self.tie(conjunct),
            }
        }
    }

    fn add_process(&mut self, process: &Process, lockstep: Option<Node>) {
        match process {
            Process::Base(base) => self.add_base(base, lockstep),
            Process::Sync(parts) => {
                let lockstep = lockstep.or((parts.len() > 1).then_some(Node::Lockstep(self.bases)));
                parts.iter().for_each(|part| self.add_process(part, lockstep));
            }
            Process::Async { branches, .. } => branches.iter().for_each(|it| self.add_process(&it.process, lockstep)),
        }
    }

    fn add_base(&mut self, base: &Base, lockstep: Option<Node>) {
        let (terms, own) = (self.terms, Node::Base(self.bases));
        let guards = || base.commands.iter().map(|command| command.guard);
        let is_covered = terms.or(guards()) == Term::TRUE
            || base.commands.iter().any(|command| {
                command.is_else && {
                    command.guard == terms.not(terms.or(guards().filter(|&guard| guard != command.guard)))
                }
            });
        let mut may_block = !is_covered || guards().any(|guard| terms.has_next(guard));
        for (at, command) in base.commands.iter().enumerate() {
            let node = Node::Command(self.bases, at);
            may_block |= self.add_command(node, command);
            self.add(node, own);
            if lockstep.is_some() {
                self.add(own, node);
            } else {
                self.add(Node::Clock, node);
            }
        }
        base.controlled.iter().for_each(|&var| self.add(Node::Var(var), own));
        self.add(Node::Clock, lockstep.unwrap_or(own));
        if let Some(lockstep) = lockstep {
            self.add(own, lockstep);
            if may_block {
                self.add(lockstep, own);
            }
        }
        self.bases += 1;
    }

    /// Says whether the command may have no effect that is allowed, though its guard holds.
    fn add_command(&mut self, node: Node, command: &Command) -> bool {
        let (terms, mut obstacles) = (self.terms, Vec::new());
        self.add(node, Node::Term(command.guard));
        command.writes().into_iter().for_each(|var| self.add(Node::Var(var), node));
        for &(var, value) in &command.updates {
            self.add(Node::Var(var), Node::Term(value));
            if terms.has_next(value) || !self.fits(command.guard, var, value) {
                obstacles.push(Node::Var(var));
            }
        }
        obstacles.extend((command.constraint != Term::TRUE).then_some(Node::Term(command.constraint)));
        let may_block = !obstacles.is_empty() || command.choices.iter().any(|&it| terms.domain_size(it) == Some(0));
        obstacles.into_iter().for_each(|obstacle| self.add(node, obstacle));
        may_block
    }
}
