//! Everything that the webview may ask for. Each command is declared once, and its TypeScript follows from that.

use std::pin::Pin;

use serde_json::Value;
use studio::{Error, Result};

use crate::Json;
use crate::app::App;

type Reply = Pin<Box<dyn Future<Output = Result<Json>> + Send>>;

pub struct Command {
    name: &'static str,
    run: fn(App, Value) -> Reply,
    #[cfg(test)]
    pub describe: fn(&mut crate::bindings::Bindings),
}

/// Declares `COMMANDS` from lines of `name(argument: Type) -> Output => body;`, where the body is a `Result`.
macro_rules! commands {
    (|$app:pat_param, $studio:ident| $($name:ident($($argument:ident: $type:ty),*) -> $output:ty => $body:expr;)*) => {
        pub const COMMANDS: &[super::Command] = &[$({
            #[derive(serde::Deserialize)]
            #[serde(rename_all = "camelCase", deny_unknown_fields)]
            #[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields = nullable))]
            struct Args { $($argument: $type),* }
            super::Command {
                name: stringify!($name),
                run: |app, args| Box::pin(async move {
                    let Args { $($argument),* } = serde_json::from_value(args).map_err(studio::Error::bad_input)?;
                    #[allow(unused_variables, reason = "most commands need only one of the two")]
                    let ($studio, $app) = (app.studio().await?, app);
                    let output: studio::Result<$output> = $body;
                    Ok(serde_json::value::to_raw_value(&output?)?)
                }),
                #[cfg(test)]
                describe: |bindings| bindings.command::<Args, $output>(stringify!($name)),
            }
        }),*];
    };
}

mod agents;
mod checks;
mod hub;
mod identities;
mod mandates;
mod market;
mod portable;
mod runs;
mod sagas;
mod suites;
mod tools;
mod workspace;

pub fn all() -> impl Iterator<Item = &'static Command> {
    [
        workspace::COMMANDS,
        identities::COMMANDS,
        agents::COMMANDS,
        mandates::COMMANDS,
        runs::COMMANDS,
        sagas::COMMANDS,
        suites::COMMANDS,
        checks::COMMANDS,
        hub::COMMANDS,
        market::COMMANDS,
        tools::COMMANDS,
        portable::COMMANDS,
    ]
    .into_iter()
    .flatten()
}

pub async fn run(app: App, name: &str, args: Value) -> Result<Json> {
    let command = all()
        .find(|command| command.name == name)
        .ok_or_else(|| Error::bad_input(format!("there is no command {name}")))?;
    (command.run)(app, args).await
}
