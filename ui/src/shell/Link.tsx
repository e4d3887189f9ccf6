import type { ReactNode } from "react";
import { navigate, type Route } from "./router";

export function Link({ to, children }: { to: Route; children: ReactNode }) {
  return (
    <button type="button" className="link" onClick={() => navigate(to)}>
      {children}
    </button>
  );
}
