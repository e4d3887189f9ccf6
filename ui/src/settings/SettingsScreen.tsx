import "./settings.css";
import { type ModelProvider, useQueryOf } from "../api";
import { Body, type Choice, Header, Loaded, Screen, Section, SegmentedControl } from "../components";
import { type Theme, useParams, useTheme } from "../shell";
import { KeysSection } from "./KeysSection";
import { ProviderForm } from "./ProviderForm";
import { PruneRuns } from "./PruneRuns";
import { RegistriesSection } from "./RegistriesSection";

declare module "../shell/router" {
  interface ScreenParams {
    settings: { provider?: ModelProvider; registries?: true };
  }
}

const THEMES: Choice<Theme>[] = [
  { value: "system", label: "System" },
  { value: "light", label: "Light" },
  { value: "dark", label: "Dark" },
];

export function SettingsScreen() {
  const { provider: wanted, registries } = useParams("settings");
  const [theme, setTheme] = useTheme();
  const providers = useQueryOf("providers", {}, ["settings"]);
  return (
    <Screen>
      <Header title="Settings" detail="Yours alone: no project can change them" />
      <Body narrow>
        <Section
          title="Theme"
          actions={<SegmentedControl label="Theme" value={theme} options={THEMES} onChange={setTheme} />}
        />
        <KeysSection />
        <Section title="Model providers" hint="An API key is kept with your other keys, and is never shown again.">
          <Loaded query={providers}>
            {(all) =>
              all.map((one) => <ProviderForm key={one.provider} saved={one} wanted={one.provider === wanted} />)
            }
          </Loaded>
        </Section>
        <RegistriesSection wanted={!!registries && providers.isSuccess} />
        <PruneRuns />
      </Body>
    </Screen>
  );
}
