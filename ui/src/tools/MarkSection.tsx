import { Plus, X } from "lucide-react";
import { useState } from "react";
import { type Access, type McpCatalogTool, type ToolRule, useAction } from "../api";
import {
  Button,
  Callout,
  Checkbox,
  ConfirmButton,
  describeMark,
  ErrorNote,
  Field,
  IconButton,
  Section,
  Select,
  TextInput,
  ToolMarking,
} from "../components";
import { toast } from "../shell";

const FLAGS = [
  ["readOnly", "Read-only", "It changes nothing, even if it has a price."],
  ["approval", "Always ask", "A person approves every call."],
  ["reversible", "Reversible", "What it does can be undone."],
  ["contained", "Contained", "It can neither run commands nor write to the project or data folder."],
] as const;
const WEB = [
  { value: "", label: "Default: yes, unless built in" },
  { value: "true", label: "Yes" },
  { value: "false", label: "No" },
];
const ACCESS = (["read", "write", "read-write", "none"] as const).map((value) => ({ value, label: value }));

type Props = { id: string; tool: McpCatalogTool; rule?: ToolRule };

export function MarkSection({ id, tool, rule }: Props) {
  const saved = () => toast("Saved in tools.json");
  const save = useAction("mark_tool", { onSuccess: saved });
  const names = new Set(tool.form.variants.flatMap(({ fields }) => fields.map(({ name }) => name)));
  return (
    <Section
      title="Mark"
      hint="What the guard takes a call to do and cost. An unmarked tool always asks, and is not capped."
      actions={
        rule && (
          <ConfirmButton
            variant="ghost"
            question={`Unmark ${id}?`}
            consequence="Its price and its other rules are taken out of tools.json. Every call then asks, and is not capped."
            command="Unmark the tool"
            onConfirm={() => save.mutate({ id, rule: null })}
          >
            Unmark
          </ConfirmButton>
        )
      }
    >
      {tool.readOnlyHint && !describeMark(rule) && (
        <Callout>The server says that this tool changes nothing. That counts only once you save the mark.</Callout>
      )}
      <ErrorNote error={save.error} />
      <ToolMarking tool={id} rule={rule} argumentNames={[...names]} readOnlyHint={tool.readOnlyHint} onMarked={saved} />
      <MoreRules id={id} rule={rule ?? {}} onSaved={saved} />
    </Section>
  );
}

function MoreRules({ id, rule, onSaved }: { id: string; rule: ToolRule; onSaved: () => void }) {
  const [draft, setDraft] = useState(rule);
  const [rows, setRows] = useState(() =>
    Object.entries(rule.data ?? {}).map(([name, access], key) => ({ key, name, access: access as Access })),
  );
  const save = useAction("mark_tool", { onSuccess: onSaved });
  const change = (changed: ToolRule) => setDraft({ ...draft, ...changed });
  const submit = () => {
    const named = rows.filter(({ name }) => name.trim()).map(({ name, access }) => [name.trim(), access]);
    save.mutate({ id, rule: { ...draft, data: named.length > 0 ? Object.fromEntries(named) : undefined } });
  };
  // Saving a mark trusts the whole rule, so none of it may be out of sight.
  const hasMore = Object.keys(rule).some((key) => key !== "price" && (key !== "readOnly" || "price" in rule));
  return (
    <details className="tools-more" open={hasMore}>
      <summary>More</summary>
      <form
        className="stack"
        aria-label={`More rules for ${id}`}
        onSubmit={(event) => {
          event.preventDefault();
          submit();
        }}
      >
        {FLAGS.map(([flag, label, hint]) => (
          <Checkbox
            key={flag}
            label={label}
            hint={hint}
            checked={!!draft[flag]}
            onChange={(checked) => change({ [flag]: checked || undefined })}
          />
        ))}
        <div className="columns">
          <Field label="Sends data beyond this computer">
            <Select
              value={String(draft.web ?? "")}
              options={WEB}
              onChange={(web) => change({ web: web ? web === "true" : undefined })}
            />
          </Field>
          <Field label="Merchant category">
            <TextInput
              value={draft.merchantCategory ?? ""}
              onChange={(category) => change({ merchantCategory: category || undefined })}
            />
          </Field>
        </div>
        <Field label="Payee" hint="The DID of whoever is paid.">
          <TextInput
            mono
            value={draft.payee ?? ""}
            onChange={(payee) => change({ payee: payee.trim() || undefined })}
          />
        </Field>
        {rows.map((row) => {
          const edit = (changed: Partial<typeof row>) =>
            setRows(rows.map((other) => (other === row ? { ...row, ...changed } : other)));
          return (
            <div key={row.key} className="tools-line">
              <Field label="Data that it touches">
                <TextInput value={row.name} onChange={(name) => edit({ name })} />
              </Field>
              <Field label="Access">
                <Select value={row.access} options={ACCESS} onChange={(access) => edit({ access })} />
              </Field>
              <IconButton
                icon={X}
                label={`Remove ${row.name || "this row"}`}
                onClick={() => setRows(rows.filter((other) => other !== row))}
              />
            </div>
          );
        })}
        <ErrorNote error={save.error} />
        <div className="row wrap">
          <Button type="submit" command="Save the tool's rules" busy={save.isPending}>
            Save these rules
          </Button>
          <Button
            variant="ghost"
            icon={Plus}
            onClick={() => setRows([...rows, { key: (rows.at(-1)?.key ?? 0) + 1, name: "", access: "read" }])}
          >
            Name data that it touches
          </Button>
        </div>
      </form>
    </details>
  );
}
