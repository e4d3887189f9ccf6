import type { Grantable } from "../../api";
import { Checkbox, Field, TagInput } from "../../components";
import type { TermsForm } from "./LimitField";

/** A root chooses from what the agent can do today, or types any id. A child chooses from its parent's alone. */
export function ActionsField({ form, grantable }: { form: TermsForm; grantable: Grantable[] }) {
  const { terms, parent, actions, set, problem } = form;
  const choose = (ids: string[]) => set("allowed", ids.length > 0 || parent?.allowed ? ids : undefined);
  const tick = (ids: string[], on: boolean) =>
    choose(on ? [...new Set([...actions, ...ids])] : actions.filter((id) => !ids.includes(id)));
  const box = (id: string, hint?: string) => (
    <Checkbox
      key={id}
      label={<code>{id}</code>}
      hint={hint}
      checked={actions.includes(id)}
      onChange={(on) => tick([id], on)}
    />
  );

  if (parent) {
    // A template may name more than the parent has. Those are listed too, so that they can be unticked.
    const offered = [...new Set([...(parent.allowed ?? []), ...(terms.allowed ?? [])])];
    const hint = parent.allowed
      ? `Only what ${parent.grantee.name} holds can be passed on.`
      : "Its parent limits money alone, and so does this.";
    return (
      <Field label="Actions" hint={hint} error={problem("allowed")}>
        {offered.length > 0 && (
          <fieldset className="grant-actions" aria-label="Actions">
            {offered.map((id) => box(id))}
          </fieldset>
        )}
      </Field>
    );
  }

  const serverOf = (id: string) => id.slice(0, id.indexOf("/"));
  const tools = grantable.filter(({ kind }) => kind === "tool").map(({ id }) => id);
  const unlisted = actions.filter((id) => !grantable.some((known) => known.id === id));
  return (
    <Field
      label="Actions"
      hint={actions.length === 0 && "With none chosen, only money is limited: any action is allowed."}
      error={problem("allowed")}
    >
      {grantable.length > 0 && (
        <fieldset className="grant-actions" aria-label="Actions">
          <div>
            {grantable
              .filter(({ kind }) => kind !== "tool")
              .map(({ id, covers }) => box(id, covers.length > 0 ? `Covers ${covers.join(", ")}` : undefined))}
          </div>
          {[...new Set(tools.map(serverOf))].map((server) => {
            const ids = tools.filter((id) => serverOf(id) === server);
            return (
              <div key={server} className="grant-server">
                <Checkbox
                  label={`Every tool that ${server || "it"} has today`}
                  checked={ids.every((id) => actions.includes(id))}
                  onChange={(on) => tick(ids, on)}
                />
                {ids.map((id) => box(id))}
              </div>
            );
          })}
        </fieldset>
      )}
      <TagInput
        value={unlisted}
        placeholder={grantable.length > 0 ? "Or type another action" : "Type an action, such as book-flights"}
        onChange={(typed) => choose([...new Set([...actions.filter((id) => !unlisted.includes(id)), ...typed])])}
      />
    </Field>
  );
}
