import { useState } from "react";
import { type PaymentRow, useAction } from "../api";
import { Field, FormDialog, formatMoney, TextInput } from "../components";

export function SettleDialog({ payment, onClose }: { payment: PaymentRow; onClose: () => void }) {
  const [spent, setSpent] = useState("");
  const settle = useAction("settle_hold", { onSuccess: onClose });
  return (
    <FormDialog
      title="Settle held money"
      onClose={onClose}
      onSubmit={() => settle.mutate({ paymentId: payment.id, spent })}
      submitLabel="Settle"
      disabled={!spent.trim()}
      busy={settle.isPending}
    >
      <p>
        <strong>{formatMoney(payment.amountUsd)}</strong> is held for <code>{payment.action}</code>, called by{" "}
        {payment.agentName}. Find out from the payee what happened: a settlement is final.
      </p>
      <Field
        label="How much was really spent?"
        hint="The rest goes back to the mandate. Enter 0 if nothing was paid."
        error={settle.error?.message}
      >
        <TextInput inputMode="decimal" value={spent} onChange={setSpent} />
      </Field>
    </FormDialog>
  );
}
