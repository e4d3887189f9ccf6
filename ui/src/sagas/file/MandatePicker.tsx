import { ScrollText } from "lucide-react";
import { type MandateView, useAction, useQueryOf, useStoredMandates } from "../../api";
import { Button, ErrorNote, Field, formatMoney, Select } from "../../components";
import { limitInWords } from "../../mandates/words";

/** The mandates that a saga can run under, newest first. */
export function useLiveMandates(chosen: string) {
  const { mandates, isReady } = useStoredMandates({ only: "granted", including: chosen || undefined });
  if (!isReady) return undefined;
  return mandates
    .filter(({ state, trusted, origin }) => state === "live" && trusted && origin === "granted")
    .toSorted((a, b) => (b.issuedAt ?? "").localeCompare(a.issuedAt ?? ""));
}

type Props = { mandates: MandateView[]; chosen?: MandateView; onChoose: (id: string) => void };

export function MandatePicker({ mandates, chosen, onChoose }: Props) {
  const templates = useQueryOf("mandate_templates", {}, ["project", "mandates"]).data ?? [];
  const issue = useAction("issue_mandate", { onSuccess: ({ id }) => onChoose(id) });
  const options = mandates.map(({ id, grantee, capUsd, availableUsd }) => ({
    value: id,
    label: `${grantee.name} · ${capUsd === null ? "no money" : `${formatMoney(availableUsd)} left`} · ${id.slice(0, 8)}`,
  }));
  return (
    <>
      <Field
        label="Mandate"
        hint={chosen?.sentence ?? "With no mandate the saga has no money, so a step that costs anything is denied."}
      >
        <Select
          value={chosen?.id ?? ""}
          options={[{ value: "", label: "No mandate" }, ...options]}
          onChange={onChoose}
        />
      </Field>
      {templates.map(({ name, contents }) => {
        if (!contents?.to) return null;
        const { to, terms } = contents;
        const limit =
          terms.spendLimitUsd === undefined ? undefined : `up to ${limitInWords("spendLimitUsd", terms.spendLimitUsd)}`;
        const summary = [`To ${to}`, limit, terms.ttl && `for ${terms.ttl}`, terms.allowed?.join(", ")];
        return (
          <div key={name} className="row saga-template">
            <span className="grow small muted">{summary.filter(Boolean).join(" · ")}</span>
            <Button icon={ScrollText} busy={issue.isPending} onClick={() => issue.mutate({ draft: { to, terms } })}>
              Issue {name}
            </Button>
          </div>
        );
      })}
      <ErrorNote error={issue.error} />
    </>
  );
}
