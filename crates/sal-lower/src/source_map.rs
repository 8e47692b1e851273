//! Leads from a system back to the text.

use rustc_hash::FxHashMap;
use sal_ir::{Origin, VarId};
use sal_sema::Span;

#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    spans: Vec<Span>,
    local_names: FxHashMap<(usize, VarId), String>,
}

impl SourceMap {
    pub fn span(&self, origin: Origin) -> Span {
        self.spans[origin.0 as usize]
    }

    /// The span of each origin, in order.
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    /// What a base module with flows calls `var` in its own text. `base` indexes [`sal_ir::Process::bases`].
    pub fn local_name(&self, base: usize, var: VarId) -> Option<&str> {
        self.local_names.get(&(base, var)).map(String::as_str)
    }

    pub(crate) fn push(&mut self, span: Span) -> Origin {
        self.spans.push(span);
        Origin(self.spans.len() as u32 - 1)
    }

    pub(crate) fn name(&mut self, base: usize, var: VarId, name: String) {
        self.local_names.insert((base, var), name);
    }
}
