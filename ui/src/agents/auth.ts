import type { AuthKind } from "../api";
import type { Choice } from "../components";

export const AUTH_KINDS: Choice<AuthKind>[] = [
  { value: "aroha-sig", label: "Signed requests" },
  { value: "bearer", label: "Bearer token" },
  { value: "none", label: "None" },
];
