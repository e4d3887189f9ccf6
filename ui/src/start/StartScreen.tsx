import { useQueryOf } from "../api";
import { Body, Details, Header, Loaded, Screen } from "../components";

export function StartScreen() {
  const workspace = useQueryOf("workspace", {}, []);
  return (
    <Screen>
      <Header title="Start" />
      <Body narrow>
        <Loaded query={workspace}>
          {({ projectName, projectPath }) => <Details items={{ Project: projectName, Folder: projectPath }} />}
        </Loaded>
      </Body>
    </Screen>
  );
}
