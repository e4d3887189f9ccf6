/** Xvfb has no GPU. The app then draws directly, except under WebDriver, so the benchmarks ask for that themselves. */
export const DRAWING_DIRECTLY = { env: { WEBKIT_DISABLE_DMABUF_RENDERER: "1" } };
