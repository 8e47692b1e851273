//! A file of queries that any SMT solver can confirm.

use sal_ir::{Term, Terms};

use super::printer::{Logic, Printer};

/// cvc5 answers only one query without the option. Z3 remarks that it does not know it, and goes on.
const PREAMBLE: &str = "(set-option :incremental true)\n(set-logic ALL)\n";

/// A self-contained SMT-LIB file. Its formulas mean what they mean to a [`crate::Solver`].
pub struct Script {
    printer: Printer,
    has_preamble: bool,
}

impl Script {
    pub fn new(terms: &Terms) -> Script {
        Script { printer: Printer::new(terms, Logic::All), has_preamble: false }
    }

    /// Any text, of any number of lines.
    pub fn comment(&mut self, text: &str) {
        for line in text.lines() {
            let line = line.replace(|it: char| it.is_control() || it.is_whitespace(), " ");
            self.printer.command(format!("; {line}").trim_end());
        }
    }

    /// A query that must be `unsat`: the conjunction of `formulas`, each shifted by its step.
    pub fn query(&mut self, title: &str, formulas: &[(Term, u32)]) {
        if !std::mem::replace(&mut self.has_preamble, true) {
            self.printer.command(PREAMBLE);
        }
        let names: Vec<String> = formulas.iter().map(|&(formula, step)| self.printer.formula(formula, step)).collect();
        self.comment(title);
        self.printer.command("(push 1)");
        names.iter().for_each(|name| self.printer.command(&format!("(assert {name})")));
        self.printer.command("(check-sat)\n(pop 1)\n");
    }

    pub fn finish(self) -> String {
        self.printer.text
    }
}
