//! Without a GPU, WebKitGTK emulates one on the CPU, which starts slower and takes more memory than drawing directly.

const SWITCH: &str = "WEBKIT_DISABLE_DMABUF_RENDERER";
/// Mesa, NVIDIA and WSL.
const GPU_DEVICES: [&str; 3] = ["/dev/dri", "/dev/nvidiactl", "/dev/dxg"];

/// Must be called before any thread is started.
#[expect(unsafe_code, reason = "WebKit takes this setting from the environment alone")]
pub fn draw_directly_if_there_is_no_gpu() {
    // WebDriver cannot take screenshots in this mode.
    let is_decided = [SWITCH, "TAURI_WEBVIEW_AUTOMATION"].iter().any(|name| std::env::var_os(name).is_some());
    if !is_decided && !GPU_DEVICES.iter().any(|device| std::path::Path::new(device).exists()) {
        // SAFETY: there is no other thread yet, so nothing can be reading the environment.
        unsafe { std::env::set_var(SWITCH, "1") };
    }
}
