//! Relational abstraction of flows, its refinement, and confirmation of traces.
