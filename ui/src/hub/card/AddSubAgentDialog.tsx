import { useState } from "react";
import { useAction, useQueryOf } from "../../api";
import { Callout, Field, FormDialog, Select } from "../../components";
import { Link, navigate, toast } from "../../shell";

export function AddSubAgentDialog({ did, title, onClose }: { did: string; title: string; onClose: () => void }) {
  const project = useQueryOf("project", {}, ["project", "identities"]).data;
  const [chosen, setChosen] = useState<string>();
  const add = useAction("add_sub_agent", {
    onSuccess: (_, { parent }) => {
      navigate({ screen: "agents", name: parent });
      toast(`Added ${title} as a sub-agent`, "ok");
    },
  });
  const parents = (project?.agents ?? []).flatMap(({ name, manifest, remote, identity }) =>
    manifest && !remote && identity?.party.did !== did ? [{ value: name, label: manifest.name }] : [],
  );
  const parent = chosen ?? parents[0]?.value;
  return (
    <FormDialog
      title="Add as sub-agent"
      submitLabel="Add"
      disabled={!parent}
      busy={add.isPending}
      error={add.error}
      onSubmit={() => parent && add.mutate({ did, parent })}
      onClose={onClose}
    >
      {parent && (
        <Field
          label="The agent that will call it"
          hint="It is found by its DID at each call. Under the default mandate, you are asked before each one."
        >
          <Select value={parent} options={parents} onChange={setChosen} />
        </Field>
      )}
      {project && !parent && (
        <Callout>
          This project has no other agent that runs here. <Link to={{ screen: "agents" }}>Make one</Link> first.
        </Callout>
      )}
    </FormDialog>
  );
}
