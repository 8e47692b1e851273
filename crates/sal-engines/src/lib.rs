//! SMT engines, the portfolio and the evidence checks.
