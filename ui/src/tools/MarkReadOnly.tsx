import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { act, type McpCatalog, type ProjectOverview } from "../api";
import { Checkbox, ConfirmDialog } from "../components";
import { reveal } from "../workspace/TrustDialog";

type Rules = ProjectOverview["toolRules"];

/** The ids of the unmarked tools that, by the server's own word, change nothing. */
export const hintedReadOnly = (server: string, catalog: McpCatalog | null | undefined, rules: Rules) =>
  (catalog?.tools ?? [])
    .filter(({ readOnlyHint }) => readOnlyHint)
    .map(({ name }) => `${server}/${name}`)
    .filter((id) => !rules[id]);

export function MarkReadOnlyDialog({ hinted, onClose }: { hinted: string[]; onClose: () => void }) {
  // What is marked must be what was on the screen, whatever the server lists meanwhile.
  const [shown] = useState(hinted);
  const [ticked, setTicked] = useState(hinted);
  const marking = useMutation({
    mutationFn: async () => {
      for (const id of ticked) await act("mark_tool", { id, rule: { readOnly: true } });
    },
    onSuccess: onClose,
  });
  return (
    <ConfirmDialog
      title="Mark these as read-only?"
      confirmLabel={`Mark ${ticked.length}`}
      busy={marking.isPending}
      error={marking.error}
      onConfirm={() => marking.mutate()}
      onClose={onClose}
    >
      <p className="muted">The server says that they change nothing. Once they are marked, they run without asking.</p>
      {shown.map((id) => (
        <Checkbox
          key={id}
          label={<code>{reveal(id)}</code>}
          checked={ticked.includes(id)}
          onChange={(on) => setTicked(shown.filter((other) => (other === id ? on : ticked.includes(other))))}
        />
      ))}
    </ConfirmDialog>
  );
}
