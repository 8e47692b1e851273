//! Chains of any length.

use sal_sema::hir::VarClass;

use super::base::Var;
use super::types::Ty;
use super::{Generator, Model, Root, Style};

/// Mostly the cell in front, but also one behind and those at the ends.
const NEIGHBOURS: [&str; 8] = ["i - 1", "i - 1", "i - 1", "i - 1", "min(i + 1, N)", "0", "N", "i DIV 2"];

/// A context whose one parameter is the number of cells, from 1 on. The model has no instance.
pub fn chain(seed: u64) -> Model {
    let mut generator = Generator::new(seed, Style::Plain);
    let level = generator.pick(&[Ty::boolean(), Ty::range(0, 1), Ty::range(0, 1), Ty::range(0, 2)]);
    let (index, text) = (Ty::range(1, 4), level.text.clone());
    generator.roots.push(Root::constant("N", &index));
    generator.declare("Cell: TYPE = [1..N]".into());
    let by_index = generator.by_index(&level);

    let head = generator.base(&[Var::new("own", VarClass::Output, &level)], false);
    generator.roots.push(Root::variable("i", &index));
    generator.roots.extend(by_index);
    let mut vars = vec![Var::new("own", VarClass::Output, &level), Var::new("front", VarClass::Input, &level)];
    let join = generator.pick(&["||", "[]"]);
    let shared = [VarClass::Input, if join == "[]" { VarClass::Global } else { VarClass::Input }, VarClass::Local];
    let extra = generator.chance(3).then(|| generator.pick(&shared));
    vars.extend(extra.map(|class| Var::new("extra", class, &Ty::boolean())));
    let cell = generator.module(&vars, 1);
    let (outer_join, neighbour) = (generator.pick(&[join, join, "||", "[]"]), generator.pick(&NEIGHBOURS));
    generator.declare(format!("head: MODULE = {head}"));
    generator.declare(format!("cell[i: Cell]: MODULE = {cell}"));
    generator.declare(format!(
        "system: MODULE = WITH OUTPUT x: ARRAY [0..N] OF {text} (RENAME own TO x[0] IN head)
    {outer_join} ({join} (i: Cell): RENAME own TO x[i], front TO x[{neighbour}] IN cell[i])"
    ));

    // The reference chooses the constants of just the instances that the module names.
    generator.roots.retain(|root| !root.text.contains('!') || cell.contains(&root.text));
    for at in ["i", "i", "i - 1", neighbour] {
        generator.roots.push(Root::variable(format!("x[{at}]"), &level));
    }
    let extra = extra.map(|class| if class == VarClass::Local { "extra[i]" } else { "extra" });
    generator.roots.extend(extra.map(|text| Root::variable(text, &Ty::boolean())));
    let mut claims: Vec<String> = (0..6).map(|_| generator.likely()).collect();
    claims.extend([format!("x[i] = x[{neighbour}]"), "i > 1 => x[i] = x[i - 1]".into()]);
    generator.assert(claims.iter().map(|claim| format!("|- G(FORALL (i: Cell): {claim})")).collect());
    let setting = format!("setting{{n: NATURAL}}: CONTEXT = BEGIN chosen: {text}; END\n");
    let files = vec![("model.sal".into(), generator.context("model{N: nznat}")), ("setting.sal".into(), setting)];
    generator.finish(files, None)
}

impl Generator {
    /// Declares values that differ from one cell to the next.
    fn by_index(&mut self, level: &Ty) -> Vec<Root> {
        let text = match self.rng.usize(..5) {
            0 => "setting{i}!chosen",
            1 if level.size() == 2 => {
                self.declare(format!("table: ARRAY Cell OF {}", level.text));
                "table[i]"
            }
            2 | 3 => {
                let (name, body) = self.bind(&Ty::range(1, 4), |this, _| this.expr(level, 2));
                self.declare(format!("table: ARRAY Cell OF {} = [[{name}: Cell] {body}]", level.text));
                if self.is_partial { "table[i + 1]" } else { "table[i]" }
            }
            _ => return Vec::new(),
        };
        vec![Root::variable(text, level); 2]
    }
}
