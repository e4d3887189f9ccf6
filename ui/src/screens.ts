import * as icons from "lucide-react";
import type { ComponentType } from "react";
import { WaitingCount } from "./approvals/waiting";
import { onDemand } from "./components";
import type { ScreenId } from "./shell/router";
import { StartScreen } from "./start/StartScreen";

export type ScreenEntry = {
  label: string;
  icon: icons.LucideIcon;
  view: ComponentType & { preload?: () => Promise<void> };
  /** Drawn at the end of the rail item. It loads at start-up, so keep it small. */
  badge?: ComponentType;
  /** Sits at the foot of the rail. */
  footer?: boolean;
};

/** Every screen, in the rail's order. All but the first load on demand. */
export const screens: Record<ScreenId, ScreenEntry> = {
  start: { label: "Start", icon: icons.House, view: StartScreen },
  agents: { label: "Agents", icon: icons.Bot, view: onDemand(() => import("./agents/AgentsScreen"), "AgentsScreen") },
  tools: { label: "Tools", icon: icons.Plug, view: onDemand(() => import("./tools/ToolsScreen"), "ToolsScreen") },
  playground: {
    label: "Playground",
    icon: icons.MessagesSquare,
    view: onDemand(() => import("./playground/PlaygroundScreen"), "PlaygroundScreen"),
  },
  mandates: {
    label: "Mandates",
    icon: icons.Network,
    view: onDemand(() => import("./mandates/MandatesScreen"), "MandatesScreen"),
  },
  sagas: { label: "Sagas", icon: icons.Workflow, view: onDemand(() => import("./sagas/SagasScreen"), "SagasScreen") },
  approvals: {
    label: "Approvals",
    icon: icons.Inbox,
    badge: WaitingCount,
    view: onDemand(() => import("./approvals/ApprovalsScreen"), "ApprovalsScreen"),
  },
  tests: {
    label: "Tests",
    icon: icons.FlaskConical,
    view: onDemand(() => import("./tests/TestsScreen"), "TestsScreen"),
  },
  hub: { label: "Hub", icon: icons.Globe, view: onDemand(() => import("./hub/HubScreen"), "HubScreen") },
  identities: {
    label: "Identities",
    icon: icons.Fingerprint,
    view: onDemand(() => import("./identities/IdentitiesScreen"), "IdentitiesScreen"),
  },
  ledger: {
    label: "Ledger",
    icon: icons.Wallet,
    view: onDemand(() => import("./ledger/LedgerScreen"), "LedgerScreen"),
  },
  settings: {
    label: "Settings",
    icon: icons.Settings,
    view: onDemand(() => import("./settings/SettingsScreen"), "SettingsScreen"),
    footer: true,
  },
};
