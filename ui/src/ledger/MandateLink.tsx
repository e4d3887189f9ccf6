import { Link } from "../shell";

export function MandateLink({ id }: { id: string }) {
  return (
    <Link to={{ screen: "mandates", id }}>
      <code title={`Mandate ${id}`}>{id.slice(0, 8)}</code>
    </Link>
  );
}
