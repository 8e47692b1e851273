//! Turns assertions into jobs: settings, cache, worker processes and events.
