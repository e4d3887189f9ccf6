import { createStore, useStore } from "../state/store";

/** Each screen adds its own name and parameters to this interface with `declare module`. */
export interface ScreenParams {
  start: Record<never, never>;
}

export type ScreenId = keyof ScreenParams;
export type Route = { [Id in ScreenId]: { screen: Id } & ScreenParams[Id] }[ScreenId];

const HISTORY_LIMIT = 100;
const current = createStore<Route>({ screen: "start" }, "route");
const lastVisit = new Map<ScreenId, Route>();
const behind: Route[] = [];
const ahead: Route[] = [];

export function navigate(route: Route, { replace = false } = {}) {
  if (JSON.stringify(route) === JSON.stringify(current.get())) return;
  if (!replace) {
    behind.push(current.get());
    if (behind.length > HISTORY_LIMIT) behind.shift();
    ahead.length = 0;
  }
  show(route);
}

/** Opens a screen as the user left it. */
export function revisit(screen: ScreenId) {
  if (screen !== current.get().screen) navigate(lastVisit.get(screen) ?? ({ screen } as Route));
}

/** Stays on this screen, but drops every parameter and the history: they name things of another workspace. */
export function forgetRoutes() {
  lastVisit.clear();
  behind.length = 0;
  ahead.length = 0;
  current.set({ screen: current.get().screen } as Route);
}

export const goBack = () => step(behind, ahead);
export const goForward = () => step(ahead, behind);
export const useRoute = () => useStore(current);

export function useParams<Id extends ScreenId>(screen: Id): Partial<ScreenParams[Id]> {
  const route = useRoute();
  return (route.screen === screen ? route : {}) as Partial<ScreenParams[Id]>;
}

function step(from: Route[], to: Route[]) {
  const route = from.pop();
  if (!route) return;
  to.push(current.get());
  show(route);
}

function show(route: Route) {
  lastVisit.set(current.get().screen, current.get());
  current.set(route);
}
