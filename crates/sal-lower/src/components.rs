//! States a lemma about a component of each instance of it in a system, over the variables that it has there.
//!
//! The result is only a candidate: others may write the component's globals, so it must be proved of the system.

use sal_ir::{Claim, Goal, Op, Role, System, Term};
use sal_sema::Res;
use sal_sema::hir::{self, Decl, Module};

use crate::ComponentLemma;
use crate::lowerer::{Lowerer, Result};
use crate::value::{Env, InstanceId, ShapeKind};
use crate::wishes::Component;

/// Each candidate costs the other assertions some time.
const MOST: usize = 512;

impl<'db> Lowerer<'db> {
    pub fn component_lemmas(&mut self, instance: InstanceId, system: &System) -> Vec<ComponentLemma> {
        let (components, mut all) = (std::mem::take(&mut self.components), Vec::new());
        for decl in std::mem::take(&mut self.wishes.lemmas) {
            // One that cannot be lowered is left out, which can only lose a proof.
            _ = self.restate(&self.env(instance, decl), &components, system, &mut all);
        }
        self.hazards.clear();
        all
    }

    fn restate(
        &mut self,
        env: &Env<'db>,
        components: &[Component<'db>],
        system: &System,
        all: &mut Vec<ComponentLemma>,
    ) -> Result<()> {
        let Decl::Assertion { module, claim: hir::Claim::Property(property) } = env.body.decl else { return Ok(()) };
        let Module::Name { path, .. } = &env.body[module] else { return Ok(()) };
        let Res::Symbol(symbol, _) = env.checked.res(path.name) else { return Ok(()) };
        if system.generic.is_some()
            || self.opening.has_components()
            || components.iter().all(|it| it.declaration.0 != symbol.decl)
        {
            return Ok(());
        }
        self.reset_steps();
        let ShapeKind::Named(name, body) = self.shape(env, module)?.kind else { return Ok(()) };
        let (terms, bases) = (self.terms.clone(), system.process.bases());
        for component in components.iter().filter(|it| it.declaration == (symbol.decl, body.env.instance)) {
            if component.name != name || component.bases.end > bases.len() || all.len() >= MOST {
                continue;
            }
            let formula = self.scalar(&Env { state: Some(component.scope.clone()), ..env.clone() }, property)?;
            let Some((premise, holds)) = contract(&terms, formula) else { return Ok(()) };
            let title = if component.bases.len() == 1 { &bases[component.bases.start].name } else { &name };
            for (holds, is_premise) in [(holds, false), (premise, true)] {
                if holds != Term::TRUE && terms.is_formula(holds, |_, step| step == 0) {
                    let component = if is_premise { 0..bases.len() } else { component.bases.clone() }.collect();
                    let goal =
                        Goal { component, ..Goal::invariant(&terms, self.db.name_of(env.decl), holds, Role::Helper) };
                    all.push(ComponentLemma { declaration: env.decl, component: title.clone(), is_premise, goal });
                }
            }
        }
        Ok(())
    }
}

/// `p` and `q` of `G(p) => G(q)`, or `TRUE` and `q` of `G(q)`.
fn contract(terms: &sal_ir::Terms, formula: Term) -> Option<(Term, Term)> {
    let invariant = |formula: Term| Claim::Formula(formula).invariant(terms);
    if let Some(holds) = invariant(formula) {
        return Some((Term::TRUE, holds));
    }
    let cases = if *terms.op(formula) == Op::Or { terms.args(formula) } else { &[] };
    let (promises, rest): (Vec<Term>, Vec<Term>) = cases.iter().partition(|&&case| invariant(case).is_some());
    let [promise] = promises[..] else { return None };
    let premises: Option<Vec<Term>> = rest.into_iter().map(|case| invariant(terms.not(case))).collect();
    Some((terms.and(premises?), invariant(promise)?))
}
