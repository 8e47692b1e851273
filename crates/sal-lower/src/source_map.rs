//! Leads from a system back to the text.

use rustc_hash::FxHashMap;
use sal_ir::{Fired, Origin, VarId};
use sal_sema::Span;

#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    spans: Vec<Span>,
    local_names: FxHashMap<(usize, VarId), String>,
    arguments: FxHashMap<(usize, usize), Vec<(String, String)>>,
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

    /// The parameters and indices in scope at a flow command that have a constant scalar value, with that value.
    pub fn arguments(&self, flow: Fired) -> &[(String, String)] {
        self.arguments.get(&(flow.base, flow.command)).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn set_arguments(&mut self, flow: Fired, arguments: Vec<(String, String)>) {
        self.arguments.insert((flow.base, flow.command), arguments);
    }

    pub(crate) fn push(&mut self, span: Span) -> Origin {
        self.spans.push(span);
        Origin(self.spans.len() as u32 - 1)
    }

    pub(crate) fn name(&mut self, base: usize, var: VarId, name: String) {
        self.local_names.insert((base, var), name);
    }
}
