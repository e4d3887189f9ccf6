mod client;
mod messages;
mod sdk;
mod server;
mod support;
