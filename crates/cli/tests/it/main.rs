//! Acceptance tests: each runs the real `studioctl` on a data folder and a project of its own.

mod first_run;
mod support;
