import "./ledger.css";
import { Download } from "lucide-react";
import { useState } from "react";
import { Button, Header, Screen, ViewSwitch } from "../components";
import { navigate, useParams } from "../shell";
import { AuditLog } from "./AuditLog";
import { ExportDialog } from "./ExportDialog";
import { Spending } from "./Spending";
import { Statement } from "./Statement";

declare module "../shell/router" {
  interface ScreenParams {
    ledger: { view?: "spending" | "statement" | "audit" };
  }
}

const VIEWS = [
  { value: "spending", label: "Spending" },
  { value: "statement", label: "Statement" },
  { value: "audit", label: "Audit log" },
] as const;

export function LedgerScreen() {
  const { view = "spending" } = useParams("ledger");
  const [exporting, setExporting] = useState(false);
  return (
    <Screen>
      <Header title="Ledger">
        <ViewSwitch value={view} options={VIEWS} onChange={(view) => navigate({ screen: "ledger", view })} />
        <Button icon={Download} command="Export the audit log" onClick={() => setExporting(true)}>
          Export audit log
        </Button>
      </Header>
      {view === "spending" ? <Spending /> : view === "statement" ? <Statement /> : <AuditLog />}
      {exporting && <ExportDialog onClose={() => setExporting(false)} />}
    </Screen>
  );
}
