import { useState } from "react";
import { type SignedReceipt, useQueryOf } from "../api";
import { CodeBlock, Details, Dialog, Id, Loaded, Money, Section, Time } from "../components";
import { MandateLink } from "./MandateLink";

/** Opens the signed receipts of a payment that was spent or refunded. */
export function ReceiptLink({ id, label = "Receipt" }: { id: string; label?: string }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" className="link" onClick={() => setOpen(true)}>
        {label}
      </button>
      {isOpen && <ReceiptDialog id={id} onClose={() => setOpen(false)} />}
    </>
  );
}

function ReceiptDialog({ id, onClose }: { id: string; onClose: () => void }) {
  const query = useQueryOf("payment_receipts", { id }, ["mandates", "settings"]);
  return (
    <Dialog title="Receipt" wide onClose={onClose}>
      <Loaded query={query}>
        {({ payment, refund, note, ...paid }) => (
          <>
            <Details
              items={{
                Amount: (
                  <>
                    <Money value={payment.amountUsd} /> {payment.state}
                  </>
                ),
                For: payment.action ? <code>{payment.action}</code> : null,
                When: <Time value={payment.at} mode="absolute" />,
                Mandate: <MandateLink id={payment.mandateId} />,
              }}
            />
            <Signed title="Payment" signed={paid} payee={payment.payee} />
            {refund && <Signed title="Refund" signed={refund} payee={payment.payee} />}
            <p className="small muted">{note}</p>
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

function Signed({ title, signed, payee }: { title: string; signed: SignedReceipt; payee: string | null }) {
  const hint = signed.signer === payee ? "Signed by the payee" : "Signed on the payer's side";
  return (
    <Section title={title} hint={hint} actions={<Id value={signed.signer} />}>
      <CodeBlock text={JSON.stringify(signed, null, 2)} maxHeight={150} />
    </Section>
  );
}
