mod failures;
mod history;
mod mock;
mod script;
mod streams;
