import type { ProjectOverview } from "../api";
import { Link } from "../shell";

const MOST_NAMED = 6;

export const usersOf = ({ agents }: ProjectOverview, capability: string) =>
  agents.filter(({ manifest }) => manifest?.capabilities.some(({ id }) => id === capability));

/** A strip under a header. Until an agent lists the capability, it says what is left to do. */
export function UsedBy({ project, capability }: { project: ProjectOverview; capability: string }) {
  const users = usersOf(project, capability);
  return (
    <p className="tools-users small muted">
      {users.length === 0 ? (
        <span>
          No agent uses it yet. Add it to <Link to={{ screen: "agents" }}>an agent's capabilities</Link>.
        </span>
      ) : (
        "Used by"
      )}
      {users.slice(0, MOST_NAMED).map(({ name, manifest }) => (
        <Link key={name} to={{ screen: "agents", name }}>
          {manifest?.name}
        </Link>
      ))}
      {users.length > MOST_NAMED && `and ${users.length - MOST_NAMED} more`}
    </p>
  );
}
