//! Engines for finite models: BDDs, explicit search, SAT and partial-order reduction.
