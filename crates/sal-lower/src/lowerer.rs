//! The state of one lowering, and its limits.
use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};
use sal_ir::{Constraint, HazardKind, Linear, Origin, Rational, Sort, Term, Terms, Undefined, VarId};
use sal_sema::hir::{ContextRefId, Node};
use sal_sema::{Database, DeclId, File, Part, Span};

use crate::budget::{Budget, Recursion};
use crate::opening::Opening;
use crate::value::{Actual, Datatype, Env, InstanceId, Ty, Val};
use crate::wishes::{Component, Wishes};
use crate::words::{Reads, Word};
use crate::{Refusal, RefusalKind, SourceMap};

/// Finite types with more values are treated as infinite ones.
pub(crate) const MAX_DOMAIN: usize = 10_000;
pub(crate) const MAX_VARIABLES: usize = 500_000;
pub(crate) const MAX_NUMBER_BITS: usize = 1 << 16;
const MAX_NESTING: usize = 6_000;
const MAX_STEPS: u64 = 20_000_000;
const MAX_TERMS: usize = 3_000_000;
/// About what a term, a variable or a remembered call takes, with its share of the tables.
const BYTES_EACH: usize = 300;

pub(crate) type Result<T> = std::result::Result<T, Box<Refusal>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Concern {
    Partial(HazardKind),
    Branch(crate::Way),
}

#[derive(Clone)]
pub(crate) struct Hazard {
    pub kind: Concern,
    pub place: (DeclId, Node),
    pub condition: Term,
    /// The operand is outside the domain as it is written, so the model has an error.
    pub is_fault: bool,
}

pub(crate) struct Call<'db> {
    /// Kept so that the addresses in the key stay theirs.
    pub _function_and_argument: [Val<'db>; 2],
    pub result: Val<'db>,
    pub hazards: Vec<Hazard>,
}

/// What becomes of the calls of a declared function on an unknown value of a recursive datatype.
pub(crate) enum Folded {
    /// They are written out.
    Never,
    /// Its body is being evaluated, and calls it by this variable.
    Within(Term),
    /// With the place of the parameter on which it recurses, and of those at which a constant may end the recursion.
    As { function: Term, shrinking: usize, counters: Vec<usize> },
}

/// The least and the greatest value of a number, where they are known.
pub(crate) type Interval = [Option<Rational>; 2];

#[derive(Default)]
pub(crate) struct Granted {
    /// For each sum of multiples, a constant that makes it non-negative wherever it is used.
    pub sums: FxHashMap<Linear, Rational>,
    pub formulas: FxHashSet<Term>,
    pub intervals: std::cell::RefCell<FxHashMap<Term, Interval>>,
}

pub(crate) struct Lowerer<'db> {
    pub db: &'db Database,
    pub root: File,
    pub terms: Terms,
    pub source_map: SourceMap,
    pub spelling: sal_ir::Spelling,
    /// The names that need no qualifier in the root file.
    pub visible: std::cell::OnceCell<Vec<sal_sema::Visible>>,
    pub instances: Vec<(File, Vec<Actual<'db>>)>,
    /// What the actuals of each instance depend on.
    pub instance_reads: Vec<Reads>,
    pub instance_ids: FxHashMap<(File, Vec<Word>), InstanceId>,
    /// The unknowns on which functions are compared, by their position and sort, and how many are in use.
    pub probes: FxHashMap<(usize, Sort), Term>,
    pub probes_in_use: usize,
    pub standard_binders: FxHashMap<(usize, Word), VarId>,
    pub sort_names: FxHashMap<(DeclId, Option<InstanceId>), String>,
    pub taken_sort_names: FxHashSet<String>,
    pub constant_names: FxHashSet<String>,
    /// A value of each uninterpreted sort that has needed one.
    pub some_elements: FxHashMap<Sort, VarId>,
    pub undefined: Vec<Undefined>,
    /// The result of each partial operation outside its domain, by its operands, which are kept for their addresses.
    pub unknowns: FxHashMap<Vec<Word>, (Val<'db>, Vec<Val<'db>>)>,
    /// The variables of the left sides met since this was last cleared.
    pub left_sides: Vec<VarId>,
    /// The variables that belong to the one component that stands for all.
    pub per_component: FxHashSet<VarId>,
    pub references: FxHashMap<(InstanceId, DeclId, ContextRefId), InstanceId>,
    pub constants: FxHashMap<(InstanceId, DeclId, Part), (Val<'db>, Vec<Hazard>)>,
    pub types: FxHashMap<(InstanceId, DeclId), Ty<'db>>,
    pub datatypes: Vec<Datatype<'db>>,
    /// The state variables of recursive datatypes that restrict their fields, with those datatypes.
    pub recursive_vars: FxHashMap<VarId, usize>,
    /// For each such datatype, the recursive function that says whether all the fields of a value fit.
    pub fitting: FxHashMap<usize, Term>,
    /// For each array that an equation has settled outside its domain too, the other side.
    pub settled_arrays: FxHashMap<Term, Term>,
    pub calls: FxHashMap<Vec<usize>, Call<'db>>,
    pub folded: FxHashMap<(InstanceId, DeclId), Folded>,
    pub rigid: Vec<VarId>,
    pub axioms: Vec<Constraint>,
    /// Those of the system that is being put together.
    pub equations: Vec<sal_ir::Equation>,
    /// The context has parameters, and no actuals.
    pub has_open_parameters: bool,
    pub opening: Opening,
    pub wishes: Wishes,
    /// The context's parameters, where they are constants.
    pub parameters: Vec<VarId>,
    /// Those of the main system, if lemmas about them are wanted.
    pub components: Vec<Component<'db>>,
    /// The indices of the components that stand for all, if the context's parameters are symbolic.
    pub generic_indices: Option<Vec<VarId>>,
    /// See [`sal_ir::Generic::elements`].
    pub generic_elements: Vec<(VarId, Term)>,
    /// See [`sal_ir::Generic::bases`].
    pub generic_bases: Vec<usize>,
    /// Partial operations met since these were last collected, each under the guards seen so far.
    pub hazards: Vec<Hazard>,
    /// The implications that the current assertion is written as, and their premises.
    pub premises: crate::premises::Premises,
    /// What is being evaluated.
    pub place: (DeclId, Node),
    pub place_instance: InstanceId,
    pub variables: usize,
    /// If they are wanted.
    pub branches: Option<Vec<crate::Branch>>,
    /// Only then, what the base module that is being lowered controls.
    pub own_vars: FxHashSet<VarId>,
    origins: FxHashMap<(DeclId, Node), Origin>,
    pub granted: Granted,
    nesting: usize,
    steps: u64,
    /// By the function's body.
    pub recursions: FxHashMap<(DeclId, Node), Recursion>,
    budget: Budget,
    started: Instant,
}

impl<'db> Lowerer<'db> {
    pub fn new(db: &'db Database, file: File, budget: Budget) -> Lowerer<'db> {
        Lowerer {
            db,
            root: file,
            terms: Terms::new(),
            source_map: SourceMap::default(),
            spelling: sal_ir::Spelling::default(),
            visible: std::cell::OnceCell::new(),
            instances: Vec::new(),
            instance_reads: Vec::new(),
            instance_ids: FxHashMap::default(),
            probes: FxHashMap::default(),
            probes_in_use: 0,
            standard_binders: FxHashMap::default(),
            sort_names: FxHashMap::default(),
            taken_sort_names: FxHashSet::default(),
            constant_names: FxHashSet::default(),
            some_elements: FxHashMap::default(),
            undefined: Vec::new(),
            unknowns: FxHashMap::default(),
            left_sides: Vec::new(),
            per_component: FxHashSet::default(),
            references: FxHashMap::default(),
            constants: FxHashMap::default(),
            types: FxHashMap::default(),
            datatypes: Vec::new(),
            recursive_vars: FxHashMap::default(),
            fitting: FxHashMap::default(),
            settled_arrays: FxHashMap::default(),
            calls: FxHashMap::default(),
            folded: FxHashMap::default(),
            rigid: Vec::new(),
            axioms: Vec::new(),
            equations: Vec::new(),
            has_open_parameters: false,
            opening: Opening::default(),
            wishes: Default::default(),
            parameters: Vec::new(),
            components: Vec::new(),
            generic_indices: None,
            generic_elements: Vec::new(),
            generic_bases: Vec::new(),
            hazards: Vec::new(),
            premises: Default::default(),
            place: (db.header(file), Node::Decl),
            place_instance: 0,
            variables: 0,
            branches: None,
            own_vars: FxHashSet::default(),
            origins: FxHashMap::default(),
            granted: Granted::default(),
            nesting: 0,
            steps: 0,
            recursions: FxHashMap::default(),
            budget,
            started: Instant::now(),
        }
    }

    pub fn span(&self, (decl, node): (DeclId, Node)) -> Span {
        let range = if node == Node::Decl { self.db.name_range(decl) } else { self.db.range(decl, node) };
        Span { file: self.db.file_of(decl), range }
    }

    pub fn origin(&mut self, env: &Env<'db>, node: impl Into<Node>) -> Origin {
        self.origin_at((env.decl, node.into()))
    }

    pub fn origin_at(&mut self, place: (DeclId, Node)) -> Origin {
        let span = self.span(place);
        *self.origins.entry(place).or_insert_with(|| self.source_map.push(span))
    }

    /// Names a construct that cannot be lowered, at the place being evaluated.
    pub fn refuse(&self, construct: impl std::fmt::Display) -> Box<Refusal> {
        let message = format!("cannot handle {construct}");
        Box::new(Refusal { kind: RefusalKind::Unsupported, message, span: self.span(self.place) })
    }

    /// Runs `body` one level deeper, at a new place, within the limits.
    pub fn nested<T>(
        &mut self,
        env: &Env<'db>,
        node: impl Into<Node>,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = std::mem::replace(&mut self.place, (env.decl, node.into()));
        if self.nesting >= MAX_NESTING {
            return Err(self.refuse(format_args!("a recursion that constants do not stop within {MAX_NESTING} levels")));
        }
        self.spend(1)?;
        self.nesting += 1;
        let outer_instance = std::mem::replace(&mut self.place_instance, env.instance);
        let result = body(self);
        self.nesting -= 1;
        (self.place, self.place_instance) = (outer, outer_instance);
        result
    }

    pub fn spend(&mut self, steps: usize) -> Result<()> {
        const CHECK_EVERY: u64 = 1 << 10;
        let before = self.steps / CHECK_EVERY;
        self.steps += steps as u64;
        if self.steps / CHECK_EVERY != before {
            // Any query unwinds once the analysis has been cancelled.
            self.db.body(self.place.0);
            if self.steps > MAX_STEPS || self.terms.count() > MAX_TERMS {
                return Err(self.refuse(format_args!("an expansion beyond {MAX_STEPS} steps or {MAX_TERMS} terms")));
            }
            let Budget { time, megabytes } = self.budget;
            let spent = |kind, message| Err(Box::new(Refusal { kind, message, span: self.span(self.place) }));
            if self.started.elapsed() > time {
                return spent(RefusalKind::Timeout, "the time was up before the module was flattened".to_owned());
            }
            if ((self.terms.count() + self.calls.len() + self.variables) * BYTES_EACH) as u64 >> 20 >= megabytes {
                return spent(RefusalKind::Memory, format!("flattening the module needs more than {megabytes} MB"));
            }
        }
        Ok(())
    }

    /// Gives the next assertion a full allowance.
    pub fn reset_steps(&mut self) {
        (self.steps, self.started) = (0, Instant::now());
        self.recursions.clear();
    }

    /// The term of a value that the type checker has found to be a scalar.
    pub fn term(&self, value: &Val<'db>) -> Result<Term> {
        if let Val::Term(term) = value {
            Ok(*term)
        } else {
            Err(self.refuse("a structured value in the place of a scalar"))
        }
    }
}

impl Hazard {
    pub fn is_branch(&self) -> bool {
        matches!(self.kind, Concern::Branch(_))
    }
}
