//! SMT and SAT solving over our own terms.
