import { Zap } from "lucide-react";
import { type SagaGraph, type SagaRehearsal, useAction } from "../../api";
import { Callout, Field, FormDialog, TextInput } from "../../components";
import { navigate, useDraft } from "../../shell";
import type { Faults } from "../design/Design";
import { MandatePicker, useLiveMandates } from "./MandatePicker";

type Props = {
  file: string;
  graph: SagaGraph;
  faults: Faults;
  /** Given when the saga is to be rehearsed and not run. */
  onRehearsed?: (rehearsal: SagaRehearsal) => void;
  onClose: () => void;
};

export function StartDialog({ file, graph, faults, onRehearsed, onClose }: Props) {
  const [mandateId, setMandateId] = useDraft("sagas:mandate", "");
  const mandates = useLiveMandates(mandateId);
  const [typed, setTyped] = useDraft(`sagas:inputs:${file}`, new Map<string, string>());
  const mandate = mandates?.find(({ id }) => id === mandateId);
  const start = useAction("start_saga", { onSuccess: (id) => navigate({ screen: "sagas", id }) });
  const rehearse = useAction("rehearse_saga", {
    onSuccess: (rehearsal) => {
      onRehearsed?.(rehearsal);
      onClose();
    },
  });
  const action = onRehearsed ? rehearse : start;
  const faulty = Object.entries(faults).filter(
    ([step]) => !onRehearsed && graph.steps.some(({ name }) => name === step),
  );
  const submit = () => {
    const inputs = Object.fromEntries([...typed].filter(([name, text]) => text && name in graph.inputs));
    action.mutate({ request: { file, mandate: mandate?.id, inputs, faults: Object.fromEntries(faulty) } });
  };
  return (
    <FormDialog
      title={`${onRehearsed ? "Rehearse" : "Run"} ${file}`}
      onClose={onClose}
      onSubmit={submit}
      submitLabel={onRehearsed ? "Rehearse the saga" : "Run the saga"}
      disabled={!mandates}
      busy={action.isPending}
      error={action.error}
    >
      {onRehearsed && <p className="muted">A rehearsal sends nothing and spends nothing.</p>}
      <MandatePicker mandates={mandates ?? []} chosen={mandate} onChoose={setMandateId} />
      {Object.entries(graph.inputs).map(([name, usual]) => (
        <Field key={name} label={name} hint={usual === null ? "It must be given." : undefined}>
          <TextInput
            value={typed.get(name) ?? ""}
            placeholder={usual === null ? "" : typeof usual === "string" ? usual : JSON.stringify(usual)}
            onChange={(text) => setTyped(new Map(typed).set(name, text))}
          />
        </Field>
      ))}
      {faulty.length > 0 && (
        <Callout tone="waiting" icon={Zap} title={faulty.map(([step, fault]) => `${step} will ${fault}`).join(", ")}>
          The providers are real, and so is what they do.
        </Callout>
      )}
    </FormDialog>
  );
}
