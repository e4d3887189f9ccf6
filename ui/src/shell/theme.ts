import { createStore, useStore } from "../state/store";

export type Theme = "system" | "light" | "dark";

const choice = createStore<Theme>("system", "theme");
const systemDark = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => (choice.get() === "system" ? systemDark.matches : choice.get() === "dark");

export function useTheme() {
  return [useStore(choice), choice.set] as const;
}

export function toggleTheme() {
  choice.set(isDark() ? "light" : "dark");
}

function apply() {
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
}

apply();
choice.subscribe(apply);
systemDark.addEventListener("change", apply);
