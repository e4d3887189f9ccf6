import { useState } from "react";
import { type MandateProposal, type Terms, useAction, useQueryOf } from "../../api";
import { Button, Callout, counted, Details, Dialog, ErrorNote, Field, Loaded, TextInput } from "../../components";
import { limits } from "../../mandates/limits";
import { limitInWords } from "../../mandates/words";
import { navigate, toast } from "../../shell";

/** The narrowest mandate that would have allowed these runs. */
export function LeastPrivilege({ runIds, onClose }: { runIds: string[]; onClose: () => void }) {
  const query = useQueryOf("least_privilege", { runIds }, []);
  const proposal = query.data;
  const issuing = useAction("issue_mandate", {
    onSuccess: ({ id }, { draft }) => {
      onClose();
      toast(`Granted to ${draft.to}, and chosen for the next run`, "ok");
      navigate({ screen: "playground", agent: draft.to, mandate: id });
    },
  });
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      {proposal && (
        <Button
          variant="primary"
          busy={issuing.isPending}
          onClick={() => issuing.mutate({ draft: { to: proposal.to, terms: proposal.terms } })}
        >
          Sign and issue
        </Button>
      )}
    </>
  );
  return (
    <Dialog wide title="Least privilege" footer={footer} onClose={onClose}>
      <p className="muted">
        The narrowest mandate that would have allowed {counted(runIds.length, "run")}. Whatever the guard denied stays
        denied.
      </p>
      <Loaded query={query}>{(proposed) => <Proposal {...proposed} />}</Loaded>
      <ErrorNote error={issuing.error} />
    </Dialog>
  );
}

function Proposal({ to, terms, sentence }: MandateProposal) {
  const [name, setName] = useState("");
  const saving = useAction("save_template");
  const fields = (Object.keys(limits) as (keyof Terms)[]).filter((field) => terms[field] != null);
  return (
    <>
      <Callout>{sentence}</Callout>
      <Details
        items={Object.fromEntries(fields.map((field) => [limits[field].label, limitInWords(field, terms[field])]))}
      />
      <Field
        label="Template name"
        hint={
          saving.isSuccess
            ? `Saved as mandates/${saving.variables.name}.yaml`
            : "Keeps the terms, unsigned, in the project."
        }
        error={saving.error?.message}
      >
        <div className="row">
          <TextInput placeholder={`${to}-least`} value={name} onChange={setName} />
          <Button
            busy={saving.isPending}
            onClick={() => saving.mutate({ name: name.trim() || `${to}-least`, contents: { to, terms } })}
          >
            Save as a template
          </Button>
        </div>
      </Field>
    </>
  );
}
