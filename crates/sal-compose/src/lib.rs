//! Proofs that take one component at a time, and refinement between modules.
