//! Lexer, error-tolerant parser, lossless tree and formatter for SAL and HybridSAL.
