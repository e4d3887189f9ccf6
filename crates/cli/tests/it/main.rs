//! Acceptance tests: each runs the real `studioctl` on a data folder and a project of its own.

mod approvals;
mod bad_input;
mod conversations;
mod first_run;
mod forks;
mod identities;
mod layers;
mod mandates;
mod market;
mod policy;
mod providers;
mod remote;
mod sagas;
mod sdk;
mod serving;
mod spending;
mod support;
mod tools;
mod trust;
