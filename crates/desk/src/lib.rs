//! Everything that the window asks for, without the window. It holds no logic: each command is one use case.

// Proving the futures `Send` walks through the HTTP client's deeply nested types.
#![recursion_limit = "256"]

mod alerts;
mod app;
#[cfg(test)]
mod bindings;
#[cfg(target_os = "linux")]
pub mod child;
mod commands;
#[cfg(target_os = "linux")]
mod pipe;
mod relay;
mod testing;

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::value::RawValue;
use studio::{Error, Result};

pub use crate::app::App;

/// A value on its way to the webview, already written out.
pub type Json = Box<RawValue>;

/// Takes each batch of notices.
pub type Listener = Arc<dyn Fn(Json) + Send + Sync>;

fn program_beside_this(name: &str) -> Result<PathBuf> {
    let this = std::env::current_exe().map_err(Error::failed)?;
    Ok(this.with_file_name(format!("{name}{}", std::env::consts::EXE_SUFFIX)))
}
