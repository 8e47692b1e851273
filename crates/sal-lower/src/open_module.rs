//! A lowered module that stays open for expressions given as text, such as a watch or a goal.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use sal_ir::{Claim, Goal, Hazard, Origin, Role, Sort, SortKind, System, Term, Terms};
use sal_sema::hir::{self, Decl, Node, VarClass};
use sal_sema::{Database, DeclId, File, Severity, Span};

use crate::assertion::{needs_instance, refusal, sound};
use crate::lowerer::{Lowerer, Result as Lowering};
use crate::value::{Env, Fun, InstanceId, Scope, Val};
use crate::{Budget, Lowered, Refusal, RefusalKind};

/// Expressions see the module's variables, and every name that an assertion at the end of the file would.
pub struct OpenModule<'db> {
    lowerer: Lowerer<'db>,
    instance: InstanceId,
    text: String,
    decl: DeclId,
    system: System,
    scope: Rc<Scope<'db>>,
    variables: Vec<(String, VarClass, Span)>,
}

/// What an expression may speak of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    State,
    /// Also next values, as `x'`.
    Step,
    /// Temporal operators, but no next values.
    Run,
}

#[derive(Clone, Debug)]
pub struct Expression {
    pub value: Layout,
    /// As SAL writes it.
    pub ty: String,
    /// Its partial operations.
    pub hazards: Vec<Hazard>,
}

/// The terms of a value of any type.
#[derive(Clone, Debug)]
pub enum Layout {
    Scalar(Term),
    Tuple(Vec<Layout>),
    Record(Vec<(String, Layout)>),
    /// Each element after its index, as a literal.
    Array(Vec<(String, Layout)>),
    /// A datatype that is not recursive: the constructor, and the fields of each constructor.
    Data(Term, Vec<Vec<Layout>>),
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub class: VarClass,
    pub declared_at: Span,
    pub value: Layout,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExpressionError {
    pub message: String,
    pub help: Option<String>,
    /// Bytes of the expression's text.
    pub range: Range<usize>,
}

impl ExpressionError {
    /// One line that quotes the expression and gives the column.
    pub fn within(&self, text: &str) -> String {
        let column = text[..text.floor_char_boundary(self.range.start)].chars().count() + 1;
        let help = self.help.as_ref().map_or(String::new(), |help| format!("; {help}"));
        format!("in `{text}`, at column {column}: {}{help}", self.message)
    }

    fn whole(text: &str, message: impl Into<String>) -> ExpressionError {
        ExpressionError { message: message.into(), help: None, range: 0..text.len() }
    }
}

impl Layout {
    pub fn leaves(&self) -> Vec<Term> {
        match self {
            Layout::Scalar(term) => vec![*term],
            Layout::Tuple(parts) => parts.iter().flat_map(Layout::leaves).collect(),
            Layout::Record(parts) | Layout::Array(parts) => parts.iter().flat_map(|(_, part)| part.leaves()).collect(),
            Layout::Data(tag, fields) => {
                [*tag].into_iter().chain(fields.iter().flatten().flat_map(Layout::leaves)).collect()
            }
        }
    }
}

/// The assertion of an annex that is about `module` and claims `expression`, and where that starts.
fn probe(db: &Database, file: File, module: &str, expression: &str) -> (Result<DeclId, ExpressionError>, usize) {
    // The line breaks end any comment.
    let before = format!("annex: CONTEXT = BEGIN probe: THEOREM {module}\n|- ");
    let annex = db.annex(file, format!("{before}{expression}\n; END"));
    let place = |offset: sal_syntax::TextSize| usize::from(offset).saturating_sub(before.len()).min(expression.len());
    let decl = match db.diagnostics(annex).into_iter().find(|it| it.severity == Severity::Error) {
        Some(error) => Err(ExpressionError {
            range: place(error.range.start())..place(error.range.end()),
            help: error.suggestions.into_iter().next().map(|suggestion| suggestion.message),
            message: error.message,
        }),
        None => db.decls(annex).first().copied().ok_or_else(|| ExpressionError::whole(expression, "it cannot be read")),
    };
    (decl, before.len())
}

impl<'db> OpenModule<'db> {
    /// `module` is any module expression. `instance` is the text between the braces of a parametric context.
    pub fn new(
        db: &'db Database,
        file: File,
        instance: Option<&str>,
        module: &str,
        budget: Budget,
    ) -> Result<OpenModule<'db>, Refusal> {
        OpenModule::lower(Lowerer::new(db, file, budget), instance, module).map_err(|refusal| *refusal)
    }

    /// [`OpenModule::new`], which also works out its [`OpenModule::branches`].
    pub fn with_branches(
        db: &'db Database,
        file: File,
        instance: Option<&str>,
        module: &str,
        budget: Budget,
    ) -> Result<OpenModule<'db>, Refusal> {
        let mut lowerer = Lowerer::new(db, file, budget);
        lowerer.branches = Some(Vec::new());
        OpenModule::lower(lowerer, instance, module).map_err(|refusal| *refusal)
    }

    /// It gives them once.
    pub fn branches(&mut self) -> Vec<crate::Branch> {
        self.lowerer.branches.take().unwrap_or_default()
    }

    fn lower(mut lowerer: Lowerer<'db>, actuals: Option<&str>, text: &str) -> Lowering<OpenModule<'db>> {
        let (db, file) = (lowerer.db, lowerer.root);
        let fail =
            |why: String| refusal(db, RefusalKind::Error, db.header(file), format!("`{text}` is not a module: {why}"));
        if let Some(error) = sal_syntax::parse_module(text).errors().first() {
            return Err(fail(error.to_string()));
        }
        let decl = probe(db, file, text, "TRUE").0.map_err(|error| {
            fail(error.help.map_or(error.message.clone(), |help| format!("{}; {help}", error.message)))
        })?;
        sound(db, decl)?;
        if actuals.is_none() && !db.context_params(file).is_empty() {
            return Err(needs_instance(db, file));
        }
        let instance = lowerer.root_instance(file, actuals)?;
        let env = lowerer.env(instance, decl);
        let Decl::Assertion { module, .. } = env.body.decl else { return Err(fail("it cannot be read".into())) };
        let shape = lowerer.shape(&env, module)?;
        let (system, scope) = lowerer.system(&shape, true)?;
        let variables = shape.vars.iter().map(|var| (var.name.to_string(), var.class, lowerer.span(var.declared_at)));
        let variables = variables.collect();
        Ok(OpenModule { lowerer, instance, text: text.to_owned(), decl, system, scope: scope.into(), variables })
    }

    /// The arena of the system and of every expression.
    pub fn terms(&self) -> &Terms {
        &self.lowerer.terms
    }

    pub fn span(&self, origin: Origin) -> Span {
        self.lowerer.source_map.span(origin)
    }

    /// Gives the system the uninterpreted constants that an assertion about this module reads.
    pub fn add_constants_of(&mut self, assertion: DeclId) {
        if sound(self.lowerer.db, assertion).is_ok() {
            let env = Env { state: Some(self.scope.clone()), ..self.lowerer.env(self.instance, assertion) };
            // An assertion that cannot be lowered has no counterexample to give them values.
            let _ = self.lowerer.goal(&env, &self.scope);
        }
    }

    /// The module's variables as they are declared.
    pub fn variables(&mut self) -> Vec<Variable> {
        let variable = |(name, class, declared_at): &(String, VarClass, Span)| {
            let value = self.lowerer.laid_out(&self.scope[name.as_str()].current).ok()?;
            Some(Variable { name: name.clone(), class: *class, declared_at: *declared_at, value })
        };
        self.variables.iter().filter_map(variable).collect()
    }

    /// Types and lowers an expression of any type.
    pub fn expression(&mut self, text: &str, reach: Reach) -> Result<Expression, ExpressionError> {
        let db = self.lowerer.db;
        if let Some(error) = sal_syntax::parse_expr(text).errors().first() {
            let error = sal_sema::Diagnostic::of_syntax(self.lowerer.root, error);
            let help = error.suggestions.into_iter().next().map(|suggestion| suggestion.message);
            return Err(ExpressionError { message: error.message, help, range: error.range.into() });
        }
        let (decl, start) = probe(db, self.lowerer.root, &self.text, text);
        let decl = decl?;
        let placed = |refusal: Box<Refusal>| {
            let Range { start: from, end: to } = Range::<usize>::from(refusal.span.range);
            let is_inside = refusal.span.file == db.file_of(decl) && from >= start;
            let range = if is_inside { from - start..to - start } else { 0..text.len() };
            ExpressionError { message: refusal.message, help: None, range }
        };
        sound(db, decl).map_err(placed)?;
        let expression = self.lower_claim(decl).map_err(placed)?;
        let (terms, leaves) = (self.terms(), expression.value.leaves());
        if reach != Reach::Run && leaves.iter().any(|&leaf| terms.is_temporal(leaf)) {
            return Err(ExpressionError::whole(text, "a temporal operator cannot be used here"));
        }
        if reach != Reach::Step && leaves.iter().any(|&leaf| terms.has_next(leaf)) {
            return Err(ExpressionError::whole(text, "a next value cannot be used here"));
        }
        Ok(expression)
    }

    /// [`OpenModule::expression`], for a Boolean. Pass it through [`OpenModule::lowered`] before it goes to an engine.
    pub fn condition(&mut self, text: &str, reach: Reach) -> Result<Term, ExpressionError> {
        let Expression { value, ty, .. } = self.expression(text, reach)?;
        match value {
            Layout::Scalar(term) if self.terms().sort(term) == Sort::BOOL => Ok(term),
            _ => Err(ExpressionError::whole(text, format!("expected a condition, found a value of type `{ty}`"))),
        }
    }

    fn lower_claim(&mut self, decl: DeclId) -> Lowering<Expression> {
        let lowerer = &mut self.lowerer;
        let env = Env { state: Some(self.scope.clone()), ..lowerer.env(self.instance, decl) };
        lowerer.reset_steps();
        lowerer.hazards.clear();
        (lowerer.place, lowerer.place_instance) = ((decl, Node::Decl), self.instance);
        let Decl::Assertion { claim: hir::Claim::Property(id), .. } = env.body.decl else {
            return Err(lowerer.refuse("this expression"));
        };
        let value = lowerer.eval(&env, id)?;
        let value = lowerer.laid_out(&value)?;
        let ty = env.checked.type_of(id).map(ToString::to_string).unwrap_or_default();
        Ok(Expression { value, ty, hazards: lowerer.take_hazards(Term::TRUE, false)? })
    }

    /// `term` with a fixed value for each partial operation outside its domain, so that any state settles it.
    pub fn total(&self, term: Term) -> Term {
        let stand_ins: FxHashMap<_, _> = self.lowerer.undefined.iter().flat_map(|it| &it.leaves).copied().collect();
        self.terms().substitute(term, |var, _| stand_ins.get(&var).copied())
    }

    /// The module with the one goal that it cannot deadlock, and `conditions` as terms of its system. That has the
    /// constants and undefined values that they read.
    pub fn lowered(&mut self, conditions: &[Term]) -> (Lowered, Vec<Term>) {
        let claims = [Claim::DeadlockFree].into_iter().chain(conditions.iter().map(|&it| Claim::Formula(it)));
        let goals = claims.map(|claim| Goal::new(&self.text, claim, Role::Target)).collect();
        let mut lowered = self.lowerer.finish(self.system.clone(), goals, vec![self.decl]);
        let formula = |goal: Goal| if let Claim::Formula(formula) = goal.claim { Some(formula) } else { None };
        let conditions = lowered.problem.goals.drain(1..).filter_map(formula).collect();
        (lowered, conditions)
    }
}

impl<'db> Lowerer<'db> {
    fn laid_out(&mut self, value: &Val<'db>) -> Lowering<Layout> {
        let all = |this: &mut Self, items: &[Val<'db>]| -> Lowering<Vec<Layout>> {
            items.iter().map(|item| this.laid_out(item)).collect()
        };
        Ok(match value {
            Val::Term(term) => Layout::Scalar(*term),
            Val::Product(Some(names), items) => {
                Layout::Record(names.iter().map(ToString::to_string).zip(all(self, items)?).collect())
            }
            Val::Product(None, items) => match &items[..] {
                [Val::Term(tag), payloads @ ..] if self.is_tag(*tag) => {
                    Layout::Data(*tag, payloads.iter().map(|it| all(self, it.items())).collect::<Lowering<_>>()?)
                }
                _ => Layout::Tuple(all(self, items)?),
            },
            Val::Table(domain, items) => {
                let indices: Vec<String> = domain.values.iter().map(|index| self.show(index)).collect();
                Layout::Array(indices.into_iter().zip(all(self, items)?).collect())
            }
            Val::Fun(fun) if let Fun::Arrays { leaves, .. } = &**fun => match leaves[..] {
                [only] => Layout::Scalar(only),
                _ => Layout::Tuple(leaves.iter().map(|&leaf| Layout::Scalar(leaf)).collect()),
            },
            Val::Fun(_) => {
                let domain = self.domain_type(value)?.map(|ty| self.table_domain(&ty)).transpose()?.flatten();
                let domain = domain.ok_or_else(|| self.refuse("a function over an infinite type as a value"))?;
                let items = self.tabulate(&domain, value)?;
                self.laid_out(&Val::Table(domain, items))?
            }
        })
    }

    fn is_tag(&self, term: Term) -> bool {
        let sort = self.terms.sort(term);
        matches!(self.terms.sort_kind(sort), SortKind::Enum { .. })
            && self.datatypes.iter().any(|data| data.sort == Some(sort))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODEL: &str = "m{N: NATURAL}: CONTEXT = BEGIN
        Phase: TYPE = {idle, busy};
        twice(n: INTEGER): INTEGER = 2 * n;
        probe: MODULE = BEGIN OUTPUT pc: ARRAY [1..N] OF Phase, x: INTEGER END;
    END";

    fn lowered(text: &str, reach: Reach) -> String {
        let mut db = Database::new();
        let file = db.set_text("m.sal".as_ref(), MODEL.into());
        let mut module = OpenModule::new(&db, file, Some("2"), "probe", Budget::default()).unwrap();
        match module.expression(text, reach) {
            Ok(it) => it.value.leaves().iter().map(|&leaf| module.terms().show(leaf)).collect::<Vec<_>>().join("; "),
            Err(error) => error.within(text),
        }
    }

    #[test]
    fn an_expression_sees_the_variables_the_declarations_and_the_parameters() {
        assert_eq!(lowered("twice(x) + N % a comment", Reach::State), "2 * x + 2");
        assert_eq!(lowered("pc[N] = busy", Reach::State), "pc[2] = busy");
        assert_eq!(lowered("pc", Reach::State), "pc[1]; pc[2]");
        assert_eq!(lowered("x' + 1", Reach::Step), "x' + 1");
    }

    #[test]
    fn an_error_is_placed_in_the_text() {
        assert_eq!(
            lowered("pc[1] = buzy", Reach::State),
            "in `pc[1] = buzy`, at column 9: unknown name `buzy`; did you mean `busy`?"
        );
        assert!(lowered("x + ", Reach::State).starts_with("in `x + `, at column "));
        assert!(lowered("x' > 0", Reach::State).ends_with("a next value cannot be used here"));
        assert!(lowered("G(x > 0)", Reach::Step).ends_with("a temporal operator cannot be used here"));
    }
}
