import { call, queryClient, readEarly, type Workspace } from "../api";
import { forgetRoutes } from "../shell/router";
import { forgetDrafts } from "../state/draft";
import { createStore } from "../state/store";

/** Stored, because the next launch may open another project, and never opens on temporary keys. */
const lastShown = createStore<string | null>(null, "workspace");
/** Rises whenever the window turns to another project or another set of keys. */
export const generation = createStore(0);

export const useWorkspace = readEarly("workspace", {}, ["project", "settings"]);

/** Forgets the drafts, routes and results of the last workspace, if this is another. */
export function follow({ projectPath, temporary }: Workspace) {
  const [before, now] = [lastShown.get(), JSON.stringify([projectPath, temporary])];
  if (before === now) return;
  lastShown.set(now);
  if (before === null) return;
  forgetDrafts();
  forgetRoutes();
  void queryClient.resetQueries({ predicate: ({ queryKey }) => queryKey[0] !== "workspace" });
  generation.set((count) => count + 1);
}

/** For after a switch, so that whatever happens next happens in the new workspace. */
export async function followSwitch() {
  const workspace = await call("workspace", {});
  await queryClient.cancelQueries({ queryKey: ["workspace"] });
  queryClient.setQueryData(["workspace", {}], workspace);
  follow(workspace);
}
