//! Builds the UI when it is missing or older than its sources, so that the app never embeds an empty or stale one.

use std::error::Error;
use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

use walkdir::WalkDir;

const PAGE: &str = "ui/dist/index.html";
const LOCK: &str = "ui/package-lock.json";
/// npm writes it last.
const INSTALLED: &str = "ui/node_modules/.package-lock.json";
const SOURCES: [&str; 5] = ["ui/src", "ui/index.html", "ui/vite.config.ts", LOCK, "icons"];

pub fn build_if_stale() -> Result<(), Box<dyn Error>> {
    for path in SOURCES.into_iter().chain([PAGE]) {
        println!("cargo:rerun-if-changed={path}");
    }
    let files = SOURCES.into_iter().flat_map(WalkDir::new).collect::<Result<Vec<_>, _>>()?;
    let newest = files.iter().filter_map(|file| modified(file.path())).max().ok_or("the UI's sources are missing")?;
    if modified(PAGE) >= Some(newest) {
        return Ok(());
    }
    if modified(INSTALLED) < modified(LOCK) {
        npm(&["ci", "--include=dev", "--no-audit", "--no-fund"])?;
    }
    npm(&["run", "build"])?;
    // Cargo would take a file written during this build for a change, and link the app again next time.
    Ok(File::options().write(true).open(PAGE)?.set_modified(newest)?)
}

fn modified(path: impl AsRef<Path>) -> Option<SystemTime> {
    path.as_ref().metadata().and_then(|metadata| metadata.modified()).ok()
}

fn npm(arguments: &[&str]) -> Result<(), Box<dyn Error>> {
    let npm = which::which("npm").map_err(|_| {
        "the window's UI is built with Node.js (20.19, 22.12 or later), and npm is not on PATH; studioctl alone needs neither"
    })?;
    // Cargo reads this script's own output as instructions.
    let status = Command::new(npm).args(arguments).current_dir("ui").stdout(std::io::stderr()).status()?;
    if status.success() { Ok(()) } else { Err(format!("npm {} failed in ui/", arguments.join(" ")).into()) }
}
