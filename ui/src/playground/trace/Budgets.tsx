import { memo } from "react";
import { type MandateView, useStoredMandates } from "../../api";
import { Badge, Meter } from "../../components";
import { Link } from "../../shell";

/** A meter for a mandate and for each one below it that has money. */
export const Budgets = memo(function Budgets({ id }: { id?: string }) {
  const { mandates } = useStoredMandates(id ? { only: { under: id } } : undefined);
  const withDescendants = (mandate: MandateView, depth: number): [MandateView, number][] => [
    [mandate, depth],
    ...mandates.filter(({ parentId }) => parentId === mandate.id).flatMap((child) => withDescendants(child, depth + 1)),
  ];
  const root = mandates.find((mandate) => mandate.id === id);
  if (root?.capUsd == null) return null;
  return (
    <section className="budgets" aria-label="Budgets">
      {withDescendants(root, 0).map(
        ([{ id, grantee, state, capUsd, spentUsd, heldUsd }, depth]) =>
          capUsd !== null && (
            <div key={id}>
              <span className="row" style={{ paddingLeft: depth * 10 }}>
                <Link to={{ screen: "mandates", id, view: "canvas" }}>{grantee.name}</Link>
                {(state === "revoked" || state === "expired") && <Badge tone="refused">{state}</Badge>}
              </span>
              <Meter label={grantee.name} limit={capUsd} spent={spentUsd} held={heldUsd} />
            </div>
          ),
      )}
    </section>
  );
});
