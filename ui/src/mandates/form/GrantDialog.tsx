import "./form.css";
import { FileText, PenLine } from "lucide-react";
import { useState } from "react";
import {
  type Grantable,
  type MandateDetail,
  type MandateDraft,
  type MandateTemplate,
  type Terms,
  useAction,
  useQueryOf,
} from "../../api";
import { Button, Callout, Checkbox, Dialog, ErrorNote, Field, Menu, sentence, TextInput } from "../../components";
import { labelOf } from "../limits";
import { clock, limitInWords, withLocalTimes } from "../words";
import { ActionsField } from "./ActionsField";
import { BudgetField } from "./BudgetField";
import { GranteeField, useGranteeName } from "./GranteeField";
import { LimitField, type TermsForm } from "./LimitField";
import { MoreLimits } from "./MoreLimits";

/** What is already known when the form opens. With a `parent` it delegates. */
export type GrantStart = { parent?: string; from?: string; to?: string; terms?: Terms; grantable?: Grantable[] };
type Closing = { onClose: (issued?: string) => void };

const bringIntoView = (element: Element | null) => void element?.scrollIntoView({ block: "nearest" });

export function GrantDialog({ start, onClose }: Closing & { start: GrantStart }) {
  const parent = useQueryOf("mandate", { id: start.parent ?? "" }, ["mandates"], { enabled: !!start.parent });
  if (!start.parent || parent.data) return <GrantForm start={start} parent={parent.data} onClose={onClose} />;
  return (
    parent.error && (
      <Dialog title="Delegate" onClose={() => onClose()}>
        <ErrorNote error={parent.error} />
      </Dialog>
    )
  );
}

function GrantForm({ start, parent, onClose }: Closing & { start: GrantStart; parent?: MandateDetail }) {
  const [to, setTo] = useState(start.to ?? "");
  const [terms, setTerms] = useState<Terms>(start.terms ?? {});
  const [jwt, setJwt] = useState(false);
  const [applied, setApplied] = useState<{ name: string; times: number }>();
  const grantee = useGranteeName(to);
  const draft: MandateDraft = { parent: start.parent, from: start.from, to: grantee, terms, jwt };
  const preview = useQueryOf("preview_mandate", { draft }, ["mandates", "identities", "project"], {
    keepPrevious: true,
  });
  const grantable = useQueryOf("grantable_actions", { agent: grantee }, ["project"], { enabled: !!to && !parent });
  const templates = useQueryOf("mandate_templates", {}, ["project"]).data ?? [];
  const issue = useAction("issue_mandate", { onSuccess: ({ id }) => onClose(id) });

  const problems = preview.data?.problems ?? [];
  const isBlank = terms === start.terms || Object.values(terms).every((value) => value === undefined);
  const form: TermsForm = {
    terms,
    parent,
    actions: terms.allowed ?? parent?.allowed ?? [],
    set: (field, value) => setTerms((terms) => ({ ...terms, [field]: value })),
    // What has not been filled in yet is not a mistake; the footer asks for it.
    problem: (field) => {
      const message = problems.find((problem) => problem.field === field)?.message;
      return message && (field === "to" ? to : !isBlank) ? withLocalTimes(message) : undefined;
    },
  };
  const apply = ({ name, contents }: MandateTemplate) => {
    setTerms(contents?.terms ?? {});
    setTo(to || (contents?.to ?? ""));
    setApplied({ name, times: (applied?.times ?? 0) + 1 });
  };
  const suggested =
    !parent && isBlank && templates.find(({ contents }) => contents && (!to || contents.to === grantee));
  const ready = !!preview.data?.sentence && !preview.error;
  const first = problems.find(({ field }) => form.problem(field)) ?? problems[0];
  const failure = issue.error ?? preview.error;

  const footer = (
    <>
      <p className="grant-sentence grow" role="status" aria-label="What will be signed" data-ready={ready || undefined}>
        <PenLine />
        <span>
          {ready && preview.data?.sentence}
          {first && (form.problem(first.field) ? `Check “${labelOf(first.field)}”.` : `${sentence(first.message)}.`)}
        </span>
      </p>
      <Button onClick={() => onClose()}>Cancel</Button>
      <Button type="submit" variant="primary" disabled={!ready} busy={issue.isPending}>
        {parent ? "Sign and delegate" : "Sign and grant"}
      </Button>
    </>
  );
  return (
    <Dialog
      wide
      title={parent ? `Delegate from ${parent.grantee.name}` : "Grant a mandate"}
      onClose={() => onClose()}
      onSubmit={() => ready && !issue.isPending && issue.mutate({ draft })}
      footer={footer}
    >
      {parent && <p className="muted">{parent.sentence} A delegation can only narrow that.</p>}
      <div className="grant-top">
        <GranteeField value={grantee} onChange={setTo} error={form.problem("to")} />
        {templates.length > 0 && (
          <Menu
            label="Start from a template"
            items={templates.map((template) => ({
              label: template.error ?? template.name,
              icon: FileText,
              disabled: !template.contents,
              onSelect: () => apply(template),
            }))}
          >
            <FileText />
            {applied ? `Template: ${applied.name}` : "Start from a template"}
          </Menu>
        )}
      </div>
      {suggested && <Suggestion template={suggested} onApply={() => apply(suggested)} />}
      <BudgetField form={form} />
      <ActionsField form={form} grantable={start.grantable ?? grantable.data ?? []} />
      <div className="columns">
        <Field label="Lifetime" hint="Such as 30m, 1h or 7d." error={form.problem("ttl")}>
          <TextInput
            value={terms.ttl ?? ""}
            placeholder={parent ? `As long as its parent, until ${clock(parent.endsAt)}` : "1h"}
            onChange={(ttl) => form.set("ttl", ttl || undefined)}
          />
        </Field>
        {parent?.capUsd !== null && (
          <LimitField form={form} field="requireHumanApprovalAboveUsd" hint="A larger payment waits for approval." />
        )}
      </div>
      <MoreLimits key={applied?.times} form={form}>
        {!parent && (
          <Checkbox
            label="Sign as a JWT"
            hint="The official SDK reads only the default form."
            checked={jwt}
            onChange={setJwt}
          />
        )}
      </MoreLimits>
      {failure && (
        <div ref={bringIntoView}>
          <ErrorNote error={failure} />
        </div>
      )}
    </Dialog>
  );
}

function Suggestion({ template: { name, contents }, onApply }: { template: MandateTemplate; onApply: () => void }) {
  const { spendLimitUsd, allowed, ttl } = contents?.terms ?? {};
  const gist = [limitInWords("spendLimitUsd", spendLimitUsd), limitInWords("allowed", allowed), ttl].filter(Boolean);
  return (
    <div className="grant-suggestion">
      <Callout
        icon={FileText}
        title={`This project has a template${contents?.to ? ` for ${contents.to}` : ""}`}
        action={<Button onClick={onApply}>Use “{name}”</Button>}
      >
        {gist.join(" · ")}
      </Callout>
    </div>
  );
}
