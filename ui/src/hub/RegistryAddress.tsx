import { useQueryOf } from "../api";
import { Button, CodeBlock, Section } from "../components";
import { navigate } from "../shell";
import { useHubSearch } from "./SearchPane";

export function RegistryAddress() {
  const { data: found, error } = useHubSearch().query;
  const settings = useQueryOf("registry_settings", {}, ["settings"]).data;
  if (error || !found || !settings) return null;
  const { builtIn, registryUrl } = found;
  // Left unset, the SDK would look for our manifests on its public gateway.
  const gateway = (!builtIn && settings.gateway) || `${registryUrl}/ipfs`;
  return (
    <Section
      title={`${builtIn ? "Built-in hub" : "Registry"} at ${registryUrl}`}
      hint={`To point the official SDK at it${builtIn ? " while the Studio is open" : ""}:`}
      actions={
        <Button variant="ghost" onClick={() => navigate({ screen: "settings" })}>
          Change
        </Button>
      }
    >
      <CodeBlock text={`export AROHA_REGISTRY_URL=${quote(registryUrl)} AROHA_IPFS_GATEWAY=${quote(gateway)}`} />
    </Section>
  );
}

function quote(word: string) {
  return /^[\w:/.-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
