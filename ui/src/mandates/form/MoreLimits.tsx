import { type ReactNode, useState } from "react";
import type { Terms } from "../../api";
import { LimitField, type TermsForm } from "./LimitField";

/** A child keeps its parent's kind, so a group is offered only if the parent has what it `needs`. */
const GROUPS: { title: string; needs: "capUsd" | "allowed"; fields: (keyof Terms)[] }[] = [
  {
    title: "Money",
    needs: "capUsd",
    fields: [
      "sessionLimitUsd",
      "currency",
      "allowedMerchants",
      "merchantCategory",
      "validFrom",
      "validUntil",
      "actingFor",
    ],
  },
  {
    title: "Each action",
    needs: "allowed",
    fields: [
      "humanGates",
      "blocked",
      "maxAmount",
      "payee",
      "actionLimits",
      "parameters",
      "dataAccess",
      "reversibleOnly",
    ],
  },
  { title: "Scope", needs: "allowed", fields: ["maxDelegationDepth", "expiry", "onBehalfOf", "roomId"] },
  {
    title: "Compute and output",
    needs: "allowed",
    fields: [
      "llmTokens",
      "webRequests",
      "executionTimeMs",
      "outputHandling",
      "cpuSeconds",
      "checkpointIntervalMs",
      "requireSandbox",
    ],
  },
];

export function MoreLimits({ form, children }: { form: TermsForm; children: ReactNode }) {
  const isSet = (field: keyof Terms) => form.terms[field] !== undefined;
  const count = GROUPS.flatMap(({ fields }) => fields).filter(isSet).length;
  const [open, setOpen] = useState(count > 0);
  const offered = GROUPS.filter(({ needs, fields }) => form.parent?.[needs] !== null || fields.some(isSet));
  return (
    <details className="grant-more" open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>More limits{count > 0 && <span className="muted"> · {count} set</span>}</summary>
      {open && (
        <div className="stack">
          {offered.map(({ title, fields }) => (
            <fieldset key={title}>
              <legend>{title}</legend>
              {fields.map((field) => (
                <LimitField key={field} form={form} field={field} />
              ))}
            </fieldset>
          ))}
          {children}
        </div>
      )}
    </details>
  );
}
