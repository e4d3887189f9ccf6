import { Badge } from "../components";
import type { Status } from "./words";

export function StatusBadge({ status: { word, tone, icon } }: { status: Status }) {
  return (
    <Badge tone={tone} icon={icon}>
      {word}
    </Badge>
  );
}
