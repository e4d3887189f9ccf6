mod build_ui;

use std::env;
use std::error::Error;

use tauri_build::{AppManifest, Attributes};

fn main() -> Result<(), Box<dyn Error>> {
    if env::var_os("CARGO_FEATURE_CUSTOM_PROTOCOL").is_some() {
        build_ui::build_if_stale()?;
    }
    if env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        // Otherwise WebKit is bound to our copy of SQLite, in place of the system's.
        println!("cargo:rustc-link-arg=-Wl,--exclude-libs,ALL");
    }
    println!("cargo:rerun-if-changed=src-tauri/capabilities");
    tauri_build::try_build(
        Attributes::new()
            .capabilities_path_pattern("./src-tauri/capabilities/*.json")
            .app_manifest(AppManifest::new().permissions_path_pattern("./src-tauri/capabilities/*.toml")),
    )?;
    Ok(())
}
