import "./sagas.css";
import { Plus, Workflow } from "lucide-react";
import { useState } from "react";
import { useQueryOf } from "../api";
import { Badge, Button, counted, EmptyState, Header, IconButton, List, ListRow, Loaded, Panes } from "../components";
import { navigate, useParams } from "../shell";
import { useWorkspace } from "../workspace/current";
import { NewSagaDialog } from "./file/NewSagaDialog";
import { SagaFile } from "./file/SagaFile";
import { RunList } from "./run/RunList";
import { SagaRun } from "./run/SagaRun";

declare module "../shell/router" {
  interface ScreenParams {
    sagas: { file?: string; id?: string };
  }
}

export function SagasScreen() {
  const { file, id } = useParams("sagas");
  const projectPath = useWorkspace().data?.projectPath;
  const files = useQueryOf("saga_files", {}, ["project"]);
  const [creating, setCreating] = useState(false);
  const create = () => setCreating(true);
  const shown = id ? undefined : (file ?? files.data?.[0]?.name);

  const list = (
    <>
      <Header title="Sagas">
        <IconButton icon={Plus} label="New saga" command="New saga" shortcut="create" onClick={create} />
      </Header>
      <div className="list-above" hidden={!files.data?.length}>
        <List label="Saga files">
          {files.data?.map(({ name, steps, error }) => (
            <ListRow
              key={name}
              icon={Workflow}
              title={name}
              detail={error ? `Line ${error.line}: ${error.message}` : counted(steps, "step")}
              trailing={error && <Badge tone="refused">Broken</Badge>}
              selected={name === shown}
              onSelect={() => navigate({ screen: "sagas", file: name })}
            />
          ))}
        </List>
      </div>
      <RunList selected={id} />
    </>
  );
  return (
    <>
      <Panes id="sagas" list={list}>
        {id ? (
          <SagaRun key={id} id={id} />
        ) : shown && projectPath ? (
          <SagaFile key={shown} name={shown} projectPath={projectPath} />
        ) : (
          <Loaded query={files}>
            {() => (
              <EmptyState
                icon={Workflow}
                title="No sagas yet"
                action={
                  <Button variant="primary" onClick={create}>
                    Write a saga
                  </Button>
                }
              >
                A saga is a list of steps that all happen, or are all undone.
              </EmptyState>
            )}
          </Loaded>
        )}
      </Panes>
      {creating && <NewSagaDialog onClose={() => setCreating(false)} />}
    </>
  );
}
