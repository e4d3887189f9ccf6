import "./shell.css";
import { useEffect, useState } from "react";
import { refetchChanged, useNotices } from "../api";
import { CodeEditor, Markdown, onDemand } from "../components";
import { screens } from "../screens";
import { Recoveries } from "../workspace/Recoveries";
import { WorkspaceFrame } from "../workspace/WorkspaceFrame";
import { runShortcut, useShortcut } from "./actions";
import { titleClipped } from "./clipped";
import { ErrorBoundary } from "./ErrorBoundary";
import { loadAhead } from "./loadAhead";
import { Rail } from "./Rail";
import { goBack, goForward, useRoute } from "./router";
import { Toasts } from "./Toasts";
import { toggleTheme } from "./theme";

const Palette = onDemand(() => import("./Palette"), "Palette");

export function App() {
  const { screen } = useRoute();
  const [paletteOpen, setPaletteOpen] = useState(false);
  // The remembered route may name a screen from another version of the Studio.
  const View = (screens[screen] ?? screens.start).view;

  useNotices(refetchChanged);
  useShortcut({ label: "Switch between light and dark", group: "Window", run: toggleTheme });
  useShortcut({ label: "Go forward", group: "Window", shortcut: "forward", run: goForward });
  useShortcut({ label: "Go back", group: "Window", shortcut: "back", run: goBack });
  useShortcut({ label: "Commands", shortcut: "palette", run: () => setPaletteOpen(true) });
  useEffect(() => {
    addEventListener("keydown", runShortcut, true);
    addEventListener("pointerover", titleClipped);
    void loadAhead([Palette, CodeEditor, ...Object.values(screens).map(({ view }) => view), Markdown]);
    return () => {
      removeEventListener("keydown", runShortcut, true);
      removeEventListener("pointerover", titleClipped);
    };
  }, []);

  return (
    <div className="app">
      <Rail current={screen} onOpenPalette={() => setPaletteOpen(true)} />
      <main>
        <WorkspaceFrame>
          <ErrorBoundary key={screen}>
            <View />
          </ErrorBoundary>
        </WorkspaceFrame>
      </main>
      {paletteOpen && <Palette onClose={() => setPaletteOpen(false)} />}
      <Recoveries />
      <Toasts />
    </div>
  );
}
