//! The tree of scopes and variables. Its references hold until the session moves.

use sal_verify::debug::{Ability, Role, Session, Shown};
use serde_json::{Value, json};

#[derive(Clone)]
enum Node {
    Variables(Role),
    Commands,
    Parts(Vec<Shown>),
}

/// The name under which a flow's duration is listed. No variable can have it.
pub(crate) const DURATION: &str = "(duration)";

#[derive(Default)]
pub(crate) struct Tree(Vec<(usize, Node)>);

impl Tree {
    fn add(&mut self, step: usize, node: Node) -> usize {
        self.0.push((step, node));
        self.0.len()
    }

    fn get(&self, reference: usize) -> Result<(usize, Node), String> {
        let entry = reference.checked_sub(1).and_then(|index| self.0.get(index));
        entry.cloned().ok_or_else(|| "these variables are of an earlier stop".to_owned())
    }

    pub fn scopes(&mut self, session: &mut Session, step: usize) -> Value {
        let mut scopes = vec![("State", Node::Variables(Role::State))];
        for (name, role) in [("Inputs", Role::Input), ("Constants", Role::Constant)] {
            scopes.extend((!session.variables(role, step).is_empty()).then_some((name, Node::Variables(role))));
        }
        scopes.push(("Commands", Node::Commands));
        let scope =
            |(name, node)| json!({"name": name, "variablesReference": self.add(step, node), "expensive": false});
        scopes.into_iter().map(scope).collect()
    }

    /// 0 if it has no parts.
    pub fn reference(&mut self, step: usize, shown: &Shown) -> usize {
        if shown.parts.is_empty() { 0 } else { self.add(step, Node::Parts(shown.parts.clone())) }
    }

    pub fn variables(&mut self, session: &mut Session, reference: usize) -> Result<Vec<Value>, String> {
        let (step, node) = self.get(reference)?;
        if let Node::Commands = node {
            let mut offers = session.offers(None, step)?;
            offers.sort_by_key(|offer| offer.ability != Ability::Enabled);
            let entry = |offer: sal_verify::debug::Offer| {
                let value = match offer.ability {
                    Ability::Enabled => "enabled".to_owned(),
                    Ability::Disabled(why) => format!("disabled: {why}"),
                    Ability::Unknown(why) => format!("unknown: {why}"),
                };
                let (name, hint) =
                    (format!("{}. {}", offer.number, offer.command.title()), json!({"attributes": ["readOnly"]}));
                json!({"name": name, "value": value, "variablesReference": 0, "presentationHint": hint})
            };
            return Ok(offers.into_iter().map(entry).collect());
        }
        let duration = session.visit(step).duration.filter(|_| matches!(node, Node::Variables(Role::State)));
        let duration = duration.map(|time| json!({"name": DURATION, "value": time, "variablesReference": 0}));
        let entry = |it: Shown| {
            let reference = self.reference(step, &it);
            json!({"name": it.name, "value": it.text, "evaluateName": it.path, "variablesReference": reference})
        };
        Ok(parts(session, step, node).into_iter().map(entry).chain(duration).collect())
    }

    /// The step of a listed variable, and the expression for it.
    pub fn find(&self, session: &mut Session, reference: usize, name: &str) -> Result<(usize, String), String> {
        let (step, node) = self.get(reference)?;
        let path = parts(session, step, node).into_iter().find(|it| it.name == name).map(|it| it.path);
        Ok((step, path.or((name == DURATION).then(|| name.to_owned())).ok_or(format!("`{name}` is not a variable"))?))
    }
}

fn parts(session: &mut Session, step: usize, node: Node) -> Vec<Shown> {
    match node {
        Node::Variables(role) => session.variables(role, step),
        Node::Parts(parts) => parts,
        Node::Commands => Vec::new(),
    }
}
