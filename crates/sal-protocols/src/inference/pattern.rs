//! A situation among some elements. A lemma says that one never arises.

use sal_ir::{Op, System, Term, Terms, Var, VarId};

use super::vocabulary::{MOST_SLOTS, Predicate};

/// Among the arguments of a literal in a [`Blanket`], its own variable.
pub(super) const EACH: u8 = u8::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Literal {
    pub predicate: u16,
    pub arity: u8,
    /// Variables of a pattern.
    pub args: [u8; MOST_SLOTS],
    pub holds: bool,
}

/// That each element of a domain meets one of the literals. In the lemma it is an `EXISTS`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Blanket {
    pub domain: usize,
    pub literals: Vec<Literal>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Pattern {
    /// For each variable.
    pub domains: Vec<usize>,
    pub distinct: Vec<(u8, u8)>,
    pub literals: Vec<Literal>,
    pub blanket: Option<Blanket>,
}

/// A variable to choose, if any, and what can be tested once it has been.
#[derive(Default)]
pub(super) struct Stage {
    pub var: Option<usize>,
    pub differs_from: Vec<usize>,
    pub literals: Vec<Literal>,
    pub has_blanket: bool,
}

impl Literal {
    pub fn new(predicate: usize, given: impl IntoIterator<Item = u8>, holds: bool) -> Literal {
        let mut literal = Literal { predicate: predicate as u16, arity: 0, args: [0; MOST_SLOTS], holds };
        for arg in given {
            literal.args[literal.arity as usize] = arg;
            literal.arity += 1;
        }
        literal
    }

    pub fn args(&self) -> &[u8] {
        &self.args[..self.arity as usize]
    }

    pub fn vars(&self) -> impl Iterator<Item = usize> {
        self.args().iter().filter(|&&arg| arg != EACH).map(|&arg| arg as usize)
    }
}

impl Pattern {
    pub fn all_literals(&self) -> impl Iterator<Item = &Literal> {
        self.literals.iter().chain(self.blanket.iter().flat_map(|blanket| &blanket.literals))
    }

    pub fn all_literals_mut(&mut self) -> impl Iterator<Item = &mut Literal> {
        self.literals.iter_mut().chain(self.blanket.iter_mut().flat_map(|blanket| &mut blanket.literals))
    }

    /// With a new variable in those of the places of `var` whose bits `places` has.
    pub fn split(&self, var: usize, places: u32) -> Pattern {
        let mut looser = self.clone();
        let args = looser.all_literals_mut().flat_map(|literal| &mut literal.args[..literal.arity as usize]);
        for (arg, _) in args.filter(|arg| **arg as usize == var).zip(0..u32::BITS).filter(|it| places >> it.1 & 1 == 1)
        {
            *arg = self.domains.len() as u8;
        }
        looser.domains.push(self.domains[var]);
        looser
    }

    /// An order of its variables in which literals can be tested early, and those first that seldom hold.
    pub fn stages(&self) -> Vec<Stage> {
        let (mut chosen, mut stages) = (vec![false; self.domains.len()], Vec::<Stage>::new());
        let (mut literals, mut blanket, mut var) = (self.literals.clone(), self.blanket.as_ref(), None);
        loop {
            let is_ready = |literal: &Literal| literal.vars().all(|var| chosen[var]);
            let other = |&(one, other): &(u8, u8)| {
                let pair = [one as usize, other as usize];
                (0..2).find(|&at| Some(pair[at]) == var && chosen[pair[1 - at]]).map(|at| pair[1 - at])
            };
            stages.push(Stage {
                var,
                differs_from: self.distinct.iter().filter_map(other).collect(),
                literals: literals.extract_if(.., |literal| is_ready(literal)).collect(),
                has_blanket: blanket.take_if(|blanket| blanket.literals.iter().all(is_ready)).is_some(),
            });
            let open = |literal: &Literal| literal.vars().filter(|&var| !chosen[var]).collect::<Vec<usize>>();
            let nearest = literals.iter().min_by_key(|literal| (!literal.holds, open(literal).len()));
            var = nearest.map(|literal| open(literal)[0]).or_else(|| chosen.iter().position(|&is_chosen| !is_chosen));
            let Some(var) = var else { return stages };
            chosen[var] = true;
        }
    }

    /// That it never arises.
    pub fn lemma(&self, system: &System, predicates: &[Predicate]) -> Term {
        let (terms, domains) = (&system.terms, &system.family.as_ref().expect("a family").domains);
        let mut names = Names::new(system, self.all_literals().map(|it| predicates[it.predicate as usize].holds));
        let mut declare = |domain: usize| names.declare(&domains[domain]);
        let vars: Vec<VarId> = self.domains.iter().map(|&domain| declare(domain)).collect();
        let each = self.blanket.as_ref().map(|blanket| declare(blanket.domain));
        let formula = |literal: &Literal| {
            let Predicate { holds, slots, .. } = &predicates[literal.predicate as usize];
            let arg = |at: usize| vars.get(literal.args[at] as usize).copied().or(each).map(|var| terms.var(var));
            let holds = terms.substitute(*holds, |var, _| arg(slots.iter().position(|&slot| slot == var)?));
            if literal.holds { holds } else { terms.not(holds) }
        };
        let mut situation: Vec<Term> = self.literals.iter().map(formula).collect();
        situation.extend(
            self.distinct
                .iter()
                .map(|&(one, other)| terms.ne(terms.var(vars[one as usize]), terms.var(vars[other as usize]))),
        );
        if let (Some(Blanket { domain, literals }), Some(each)) = (&self.blanket, each) {
            let is_exception = literals.iter().map(|literal| terms.not(formula(literal)));
            let is_exception = terms.and(is_exception.chain([domains[*domain].restricts(terms, terms.var(each))]));
            situation.push(terms.not(terms.exists(each, is_exception)));
        }
        let mut bound = Vec::new();
        for (&var, &domain) in vars.iter().zip(&self.domains) {
            // A variable that only names an element of an array gives way to that element.
            match situation
                .iter()
                .find_map(|&literal| named(terms, literal, var))
                .filter(|_| domains[domain].last.is_some())
            {
                Some(value) => situation
                    .iter_mut()
                    .for_each(|it| *it = terms.substitute(*it, |own, _| (own == var).then_some(value))),
                None => bound.push((var, domain)),
            }
        }
        let body = terms.or(situation.into_iter().map(|literal| terms.not(literal)));
        bound.into_iter().rev().fold(body, |body, (var, domain)| {
            terms.forall(var, terms.implies(domains[domain].restricts(terms, terms.var(var)), body))
        })
    }
}

/// `value`, if `literal` is `var = value`.
fn named(terms: &Terms, literal: Term, var: VarId) -> Option<Term> {
    let (Op::Eq, &[left, right]) = (terms.op(literal), terms.args(literal)) else { return None };
    let value = if left == terms.var(var) { right } else { Some(left).filter(|_| right == terms.var(var))? };
    (!terms.mentions(value, var)).then_some(value)
}

/// Names for a lemma's variables that hide nothing.
struct Names<'a> {
    terms: &'a Terms,
    taken: Vec<String>,
}

impl<'a> Names<'a> {
    fn new(system: &'a System, formulas: impl Iterator<Item = Term>) -> Names<'a> {
        let terms = &system.terms;
        let within = terms.post_order(formulas).into_iter().filter_map(|term| Some(terms.as_var(term)?.0));
        let vars = within.chain(system.vars.iter().chain(&system.rigid).copied());
        Names { terms, taken: vars.map(|var| terms.info(var).name.clone()).collect() }
    }

    fn declare(&mut self, domain: &sal_ir::Domain) -> VarId {
        let initial = domain.name.as_ref().filter(|_| domain.last.is_some()).and_then(|name| name.chars().next());
        let letters = initial.map_or(vec!['i', 'j', 'k'], |initial| initial.to_lowercase().collect());
        let numbered = (2..).map(|number| format!("{}{number}", letters[0]));
        let mut names = letters.iter().map(char::to_string).chain(numbered);
        let name = names.find(|name| !self.taken.contains(name)).expect("there are names without end");
        self.taken.push(name.clone());
        self.terms.declare(Var { name, ..self.terms.info(domain.element).clone() })
    }
}
