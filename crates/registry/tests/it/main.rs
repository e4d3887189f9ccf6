mod hub;
mod key_logs;
mod remote;
mod sdk;
mod support;
mod web;
