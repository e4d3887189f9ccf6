export { useDraft } from "../state/draft";
export { createStore, useStore } from "../state/store";
export { useShortcut } from "./actions";
export { Link } from "./Link";
export { navigate, type Route, useParams } from "./router";
export { toast, toastError } from "./Toasts";
export { type Theme, useTheme } from "./theme";
