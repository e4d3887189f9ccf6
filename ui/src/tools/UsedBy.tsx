import type { ProjectOverview } from "../api";
import { Link } from "../shell";

export const usersOf = ({ agents }: ProjectOverview, capability: string) =>
  agents.filter(({ manifest }) => manifest?.capabilities.some(({ id }) => id === capability));

export function UsedBy({ project, capability }: { project: ProjectOverview; capability: string }) {
  const users = usersOf(project, capability);
  if (users.length === 0)
    return (
      <span className="muted">
        No agent yet. Add <code>{capability}</code> to <Link to={{ screen: "agents" }}>an agent's capabilities</Link>.
      </span>
    );
  return (
    <span className="row wrap">
      {users.map(({ name, manifest }) => (
        <Link key={name} to={{ screen: "agents", name }}>
          {manifest?.name}
        </Link>
      ))}
    </span>
  );
}
