import { useState } from "react";
import { type Identity, useAction } from "../api";
import { type Choice, Field, FormDialog, PathField, SegmentedControl, Select, TextInput } from "../components";
import { KINDS } from "./kinds";

type Kind = "selfCertifying" | "rotatable" | "named";
type Props = {
  /** The key comes from a file, and is not made here. */
  importing?: boolean;
  identities: Identity[];
  onDone: (identity: Identity) => void;
  onClose: () => void;
};

const ROLES: Choice<"person" | "agent">[] = [
  { value: "person", label: "Person" },
  { value: "agent", label: "Agent" },
];
const PREFIXES = ["studio", "hub", "user"].map((space) => `did:aroha:${space}:`);

export function NewIdentityDialog({ importing, identities, onDone, onClose }: Props) {
  const people = identities.filter(({ own, human, revoked }) => own && human && !revoked);
  const controllers = people.filter(({ kind, forked }) => kind === "rotatable" && !forked);
  const [name, setName] = useState("");
  const [human, setHuman] = useState(!importing && people.length === 0);
  const [kind, setKind] = useState<Kind>("selfCertifying");
  const [prefix, setPrefix] = useState("did:aroha:studio:");
  const [typedId, setTypedId] = useState<string>();
  const [controller, setController] = useState("");
  const [path, setPath] = useState("");
  const create = useAction("create_identity", { onSuccess: onDone });
  const load = useAction("import_identity", { onSuccess: onDone });

  const kinds: Kind[] = importing ? ["selfCertifying", "named"] : ["selfCertifying", "rotatable", "named"];
  const id = typedId ?? name.trim().toLowerCase().replaceAll(" ", "-");
  const isControllable = kind === "rotatable" && !human;
  const submit = () => {
    const identity = {
      name,
      human,
      rotatable: kind === "rotatable",
      ...(kind === "named" && { did: id.trim().startsWith("did:") ? id : prefix + id.trim() }),
      ...(isControllable && controller && { controller }),
    };
    if (importing) load.mutate({ identity, path: path.trim() });
    else create.mutate({ identity });
  };
  const action = importing ? load : create;
  return (
    <FormDialog
      title={importing ? "Import a key" : "New identity"}
      submitLabel={importing ? "Import key" : "Create identity"}
      busy={action.isPending}
      error={action.error}
      onSubmit={submit}
      onClose={onClose}
    >
      <Field label="Name">
        <TextInput value={name} onChange={setName} />
      </Field>
      {importing && (
        <PathField
          label="Key file"
          hint="A hex seed, a .env file with AROHA_PRIVATE_KEY, or PKCS#8."
          wanted="file"
          value={path}
          onChange={setPath}
        />
      )}
      <Field
        label="It stands for"
        hint={
          human
            ? "Mandates that start at a person are trusted on this machine."
            : "A project agent of the same name runs under it, unless its file states a DID."
        }
      >
        <SegmentedControl
          label="It stands for"
          value={human ? "person" : "agent"}
          options={ROLES}
          onChange={(role) => setHuman(role === "person")}
        />
      </Field>
      <Field label="Kind of DID" hint={KINDS[kind].meaning}>
        <SegmentedControl
          label="Kind of DID"
          value={kind}
          options={kinds.map((value) => ({ value, label: KINDS[value].label }))}
          onChange={setKind}
        />
      </Field>
      {kind === "named" && (
        <div className="columns">
          <Field label="Prefix">
            <Select value={prefix} options={PREFIXES.map((value) => ({ value, label: value }))} onChange={setPrefix} />
          </Field>
          <Field label="Id">
            <TextInput mono value={id} onChange={setTypedId} />
          </Field>
        </div>
      )}
      {isControllable && (
        <Field
          label="Controller"
          hint="A rotatable person of yours, who can recover or revoke this agent if its keys are lost. It cannot be changed later."
        >
          <Select
            value={controller}
            options={[
              { value: "", label: "None" },
              ...controllers.map(({ did, name }) => ({ value: did, label: name })),
            ]}
            onChange={setController}
          />
        </Field>
      )}
    </FormDialog>
  );
}
