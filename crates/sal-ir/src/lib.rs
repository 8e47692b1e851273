//! Terms, transition systems, the interpreter, and the jobs and verdicts that engines exchange.
