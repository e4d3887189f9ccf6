import { Field, Slider, TextInput } from "../../components";
import { moneyIn } from "../words";
import type { TermsForm } from "./LimitField";

const WHOLE_DOLLARS_FROM = 20;

export function BudgetField({ form: { terms, parent, set, problem } }: { form: TermsForm }) {
  const typed = String(terms.spendLimitUsd ?? "");
  const cap = parent?.capUsd;
  const money = moneyIn(parent?.currency ?? "USD");
  const hint = () => {
    if (!parent) return "The most that it and everyone it delegates to can spend in all. Left empty, nothing.";
    if (cap == null) return `${parent.grantee.name} has no budget to pass on.`;
    return `At most ${money(cap)}. It shares what ${parent.grantee.name} can still spend: ${money(parent.availableUsd)}.`;
  };
  return (
    <Field label="Budget" hint={hint()} error={problem("spendLimitUsd")}>
      <div className="grant-budget">
        <TextInput
          inputMode="decimal"
          value={typed}
          disabled={cap === null && !typed}
          placeholder={money(cap ?? 0)}
          onChange={(text) => set("spendLimitUsd", text || undefined)}
        />
        {!!cap && (
          <>
            <Slider
              id={undefined}
              aria-label="Share of the parent's budget"
              min={0}
              max={cap}
              step={cap >= WHOLE_DOLLARS_FROM && Number.isInteger(cap) ? 1 : 0.01}
              // This only places the thumb. Rust reads the text.
              value={typed ? Number(typed.replace(/[^\d.]/g, "")) || 0 : cap}
              onChange={(amount) => set("spendLimitUsd", amount)}
            />
            <span className="muted numeric">{money(cap)}</span>
          </>
        )}
      </div>
    </Field>
  );
}
