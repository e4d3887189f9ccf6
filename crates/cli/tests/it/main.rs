//! Acceptance tests: each runs the real `studioctl` on a data folder and a project of its own.

mod approvals;
mod bad_input;
mod bridges;
mod conformance;
mod conversations;
mod defaults;
mod docs;
mod entrusting;
mod exports;
#[cfg(unix)]
mod faults;
mod first_run;
mod forks;
mod hijack;
mod hub;
mod identities;
mod layers;
mod limits;
mod mandates;
mod market;
mod policy;
mod providers;
mod pruning;
mod remote;
mod sagas;
mod sdk;
mod serving;
mod spending;
mod suites;
mod support;
mod tools;
mod trust;
mod upgrades;
