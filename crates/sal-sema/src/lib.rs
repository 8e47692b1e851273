//! Contexts, name resolution, types and diagnostics, on an incremental database.
