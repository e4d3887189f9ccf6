//! The least that a Tauri program can be, which start-up is measured against.

fn main() -> tauri::Result<()> {
    tauri::Builder::default().run(tauri::generate_context!("benches/empty-window/tauri.conf.json"))
}
