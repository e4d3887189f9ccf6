import { toStudioError } from "../api";
import { toastError } from "./Toasts";

const KEPT = 20;
const errors: string[] = [];

/** Shows errors that nothing handled, and lists them in `window.uncaughtErrors`, which window tests check. */
export function recordUncaughtErrors() {
  Object.assign(window, { uncaughtErrors: errors });
  addEventListener("unhandledrejection", (event) => record(event.reason));
  // An event with no error is the browser postponing a resize observation, which is harmless.
  addEventListener("error", (event) => event.error && record(event.error));
  addEventListener("securitypolicyviolation", (event) => record(`the window refused to load ${event.blockedURI}`));
}

function record(thrown: unknown) {
  const error = toStudioError(thrown);
  if (errors.length < KEPT) errors.push(error.message);
  toastError(error);
}
