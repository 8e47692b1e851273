//! Functions that recurse on a part of a datatype's value, and so have one value on every argument.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Op, Sort, SortKind, Term, Terms, VarKind};

/// The operands of an [`Op::Function`].
#[derive(Clone, Copy)]
pub struct Function<'a> {
    /// The bound variable by which its body calls it.
    pub itself: Term,
    pub parameters: &'a [Term],
    pub body: Term,
}

impl<'a> Function<'a> {
    pub(crate) fn of(operands: &'a [Term]) -> Option<Function<'a>> {
        let &[itself, ref parameters @ .., body] = operands else { return None };
        Some(Function { itself, parameters, body })
    }
}

/// The path to a subterm may fork so often before a body is given up.
const EFFORT: usize = 20_000;

impl Terms {
    /// The function with this body, and the place of a parameter on which it recurses. `None` if there is none, or if
    /// the body has a quantifier or reads any variable but the parameters and constants.
    pub fn function(&self, itself: Term, parameters: &[Term], body: Term) -> Option<(Term, usize)> {
        let (body, shrinking) = self.guarded_body(Function { itself, parameters, body })?;
        let operands = [&[itself], parameters, &[body]].concat();
        let shrinking = self.is_well_founded(&operands).then_some(shrinking)?;
        Some((self.intern(Op::Function, &operands, self.sort(itself)), shrinking))
    }

    pub fn as_function(&self, term: Term) -> Option<Function<'_>> {
        Function::of(self.args(term)).filter(|_| *self.op(term) == Op::Function)
    }

    pub fn call(&self, function: Term, arguments: &[Term]) -> Term {
        self.intern(Op::Call, &[&[function], arguments].concat(), self.element_sort(self.sort(function)))
    }

    /// The calls in `roots`, but for those in the bodies of functions.
    pub fn calls(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let mut all = self.post_order_until(roots, |term| !self.has_binder(term) || *self.op(term) == Op::Function);
        all.retain(|&term| *self.op(term) == Op::Call);
        all
    }

    /// The body of the function that `call` calls, on its arguments.
    pub fn unfolded(&self, call: Term) -> Option<Term> {
        let (&callee, arguments) = self.args(call).split_first()?;
        let Function { itself, parameters, body } = self.as_function(callee)?;
        let others = self.calls_within(body).map(|other| (other, other));
        let bindings = parameters.iter().copied().zip(arguments.iter().copied());
        Some(self.rewrite(body, &mut others.chain(bindings).chain([(itself, callee)]).collect(), |term| term))
    }

    fn calls_within(&self, body: Term) -> impl Iterator<Item = Term> {
        self.calls([body]).into_iter().map(|call| self.args(call)[0])
    }

    /// Whether these are the operands of a function that is well sorted and ends on every argument.
    pub fn is_well_founded(&self, operands: &[Term]) -> bool {
        let Some(function @ Function { itself, parameters, body }) = Function::of(operands) else { return false };
        let binders: FxHashSet<Term> = parameters.iter().copied().chain([itself]).collect();
        let is_bound = |&term: &Term| self.as_var(term).is_some_and(|(var, _)| self.info(var).kind == VarKind::Bound);
        let result = self.element_sort(self.sort(itself));
        binders.len() > parameters.len()
            && binders.iter().all(is_bound)
            && parameters.iter().map(|&it| self.sort(it)).eq(self.index_sorts(self.sort(itself)))
            && (self.sort(body) == result || (self.sort(body), result) == (Sort::INT, Sort::REAL))
            && self.guarded_body(function).is_some()
    }

    fn guarded_body(&self, function: Function) -> Option<(Term, usize)> {
        let shrinking = (0..function.parameters.len()).collect();
        let mut walk = Walk { terms: self, function, shrinking, known: Vec::new(), effort: EFFORT };
        let body = walk.simplify(function.body, &mut FxHashMap::default())?;
        Some((body, *walk.shrinking.first()?))
    }
}

/// Simplifies a body by what the conditions on the way say of constructors, and watches its calls of itself.
struct Walk<'a> {
    terms: &'a Terms,
    function: Function<'a>,
    /// The parameters of which each call so far has passed a proper part.
    shrinking: Vec<usize>,
    /// The formulas that hold on the way here.
    known: Vec<Term>,
    effort: usize,
}

impl Walk<'_> {
    /// `memo` is for the present `known`.
    fn simplify(&mut self, term: Term, memo: &mut FxHashMap<Term, Term>) -> Option<Term> {
        if let Some(&simple) = memo.get(&term) {
            return Some(simple);
        }
        self.effort = self.effort.checked_sub(1)?;
        let (terms, args) = (self.terms, self.terms.args(term));
        let simple = match *terms.op(term) {
            Op::Function => term,
            Op::Forall(_) | Op::Exists(_) | Op::Lambda(_) | Op::Temporal(_) => return None,
            Op::Var(var, _) => {
                (terms.info(var).kind == VarKind::Rigid || self.function.parameters.contains(&term)).then_some(term)?
            }
            Op::Is(constructor) => {
                let data = self.simplify(args[0], memo)?;
                self.is(constructor, data).map_or_else(|| terms.is(constructor, data), |truth| terms.bool(truth))
            }
            Op::Ite => match self.simplify(args[0], memo)? {
                Term::TRUE => self.simplify(args[1], memo)?,
                Term::FALSE => self.simplify(args[2], memo)?,
                test => terms.ite(test, self.assuming(test, args[1])?, self.assuming(terms.not(test), args[2])?),
            },
            // A guard is smaller than what it guards.
            ref op @ (Op::And | Op::Or) => {
                let (mut operands, mut done) = (args.to_vec(), terms.bool(*op == Op::And));
                operands.sort_by_cached_key(|&operand| terms.post_order([operand]).len());
                for operand in operands {
                    let operand = self.assuming(if *op == Op::And { done } else { terms.not(done) }, operand)?;
                    done = terms.build(op.clone(), &[done, operand], Sort::BOOL);
                }
                done
            }
            Op::Call if args[0] == self.function.itself => {
                let arguments: Vec<Term> =
                    args[1..].iter().map(|&it| self.simplify(it, memo)).collect::<Option<_>>()?;
                let shrinks = |&at: &usize| arguments.get(at).is_some_and(|&it| self.is_part(it, at));
                self.shrinking = self.shrinking.iter().copied().filter(shrinks).collect();
                terms.call(args[0], &arguments)
            }
            _ => terms.rebuild(term, &args.iter().map(|&it| self.simplify(it, memo)).collect::<Option<Vec<_>>>()?),
        };
        memo.insert(term, simple);
        Some(simple)
    }

    fn assuming(&mut self, holds: Term, term: Term) -> Option<Term> {
        let before = self.known.len();
        self.known.extend(self.terms.conjuncts(holds));
        let simple = self.simplify(term, &mut FxHashMap::default());
        self.known.truncate(before);
        simple
    }

    /// Whether `data` was built by `constructor`, if that is known.
    fn is(&self, constructor: u32, data: Term) -> Option<bool> {
        let terms = self.terms;
        let SortKind::Datatype { constructors, .. } = terms.sort_kind(terms.sort(data)) else { return None };
        let says = |which: u32, truth: bool| {
            let bare = constructors[which as usize].fields.is_empty();
            let equation = bare.then(|| terms.eq(data, terms.construct(terms.sort(data), which, &[])));
            let mut tests = equation.into_iter().chain([terms.is(which, data)]);
            tests.any(|test| self.known.contains(&if truth { test } else { terms.not(test) }))
        };
        let others = || (0..constructors.len() as u32).filter(|&other| other != constructor);
        if says(constructor, true) || others().all(|other| says(other, false)) {
            Some(true)
        } else {
            (says(constructor, false) || others().any(|other| says(other, true))).then_some(false)
        }
    }

    /// Whether `part` is a proper part of the parameter at `place`.
    fn is_part(&self, part: Term, place: usize) -> bool {
        let (&Op::Field(constructor, _), &[whole]) = (self.terms.op(part), self.terms.args(part)) else { return false };
        self.is(constructor, whole) == Some(true)
            && (whole == self.function.parameters[place] || self.is_part(whole, place))
    }
}
