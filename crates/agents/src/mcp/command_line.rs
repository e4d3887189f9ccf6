//! A server as its README gives it: one command line, or a URL.

use serde_json::{Map, Value, json};

/// The `mcp.json` entry for `line`, or `None` if a quote is left open. No shell ever sees the words.
pub(super) fn entry_of(line: &str) -> Option<Value> {
    let line = line.trim();
    if line.starts_with("http://") || line.starts_with("https://") {
        return Some(json!({"url": line}));
    }
    // There a backslash parts folders, and escapes nothing.
    let line = if cfg!(windows) { line.replace('\\', "\\\\") } else { line.to_owned() };
    entry_of_words(&shlex::split(&line)?)
}

/// For a line that a shell has split already.
pub(super) fn entry_of_words(words: &[String]) -> Option<Value> {
    let env: Vec<_> = words.iter().map_while(|word| assignment(word)).collect();
    let (command, args) = words[env.len()..].split_first()?;
    let args: Vec<_> = args.iter().map(|word| with_home(word)).collect();
    let env: Map<_, _> = env.into_iter().map(|(name, value)| (name.to_owned(), with_home(value).into())).collect();
    Some(json!({"command": with_home(command), "args": args, "env": env}))
}

fn assignment(word: &str) -> Option<(&str, &str)> {
    let is_variable = |name: &str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    word.split_once('=').filter(|(name, _)| !name.is_empty() && is_variable(name))
}

fn with_home(word: &str) -> String {
    match word.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => format!("${{userHome}}{rest}"),
        _ => word.to_owned(),
    }
}
