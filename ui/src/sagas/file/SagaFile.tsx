import "../../agents/agents.css";
import { ArrowLeft, FlaskConical, Play } from "lucide-react";
import { useState } from "react";
import { JsonPane } from "../../agents/JsonPane";
import { type FileProblem, type SagaRehearsal, useQueryOf } from "../../api";
import { Button, ErrorNote, Header, Loading } from "../../components";
import { useFileText } from "../../files/drafts";
import { FileMenu, SaveButton, SaveProblem } from "../../files/FileControls";
import { Design, type Faults } from "../design/Design";
import { Rehearsal } from "./Rehearsal";
import { StartDialog } from "./StartDialog";

const NO_PROBLEMS: FileProblem[] = [];

export function SagaFile({ name, projectPath }: { name: string; projectPath: string }) {
  const source = useFileText("saga", `${projectPath}/sagas`, name);
  const { text, dirty, readError } = source;
  const check = useQueryOf("check_saga", { text: text ?? "" }, ["project"], {
    enabled: text !== undefined,
    keepPrevious: true,
    gcTime: 0,
  });
  const graph = check.data?.saga;
  const [dialog, setDialog] = useState<"run" | "rehearse">();
  const [faults, setFaults] = useState<Faults>({});
  const [rehearsal, setRehearsal] = useState<SagaRehearsal>();
  const setText = (edited: string) => source.edit(() => edited);
  const close = () => setDialog(undefined);
  const obstacle = !graph ? "Fix its errors first" : dirty ? "Save it first" : undefined;

  const starting = (how: "run" | "rehearse") => ({
    disabled: !!obstacle,
    title: obstacle,
    onClick: () => setDialog(how),
  });
  return (
    <div className="saga">
      <Header level={2} title={name} detail={graph?.description ?? source.path}>
        {dirty && <SaveButton source={source} />}
        <Button icon={FlaskConical} command="Rehearse the saga" {...starting("rehearse")}>
          Rehearse
        </Button>
        <Button
          icon={Play}
          variant={dirty ? "default" : "primary"}
          command="Run the saga"
          shortcut="run"
          {...starting("run")}
        >
          Run
        </Button>
        <FileMenu source={source} />
      </Header>
      <SaveProblem source={source} />
      <ErrorNote error={readError ?? check.error} />
      {rehearsal ? (
        <Rehearsal rehearsal={rehearsal}>
          <Button icon={ArrowLeft} onClick={() => setRehearsal(undefined)}>
            Back to the file
          </Button>
        </Rehearsal>
      ) : text !== undefined ? (
        <Design text={text} onText={setText} check={check.data} faults={faults} onFaults={setFaults}>
          <JsonPane
            label="Saga YAML"
            language="yaml"
            text={text}
            problems={check.data?.problems ?? NO_PROBLEMS}
            onChange={setText}
          />
        </Design>
      ) : (
        !readError && <Loading />
      )}
      {graph && (dialog === "run" || dialog === "rehearse") && (
        <StartDialog
          file={name}
          graph={graph}
          faults={faults}
          onRehearsed={dialog === "rehearse" ? setRehearsal : undefined}
          onClose={close}
        />
      )}
    </div>
  );
}
