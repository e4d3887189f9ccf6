import { Lock } from "lucide-react";
import { type Custody, useQueryOf } from "../api";
import { Badge, Button, Loaded, Section, sentence } from "../components";
import { askForKeys } from "../workspace/Recoveries";

const PLACES: Record<Custody, [name: string, text: string]> = {
  keychain: ["System keychain", "New keys go to your operating system's keychain."],
  passphrase: ["Passphrase vault", "New keys go to a file encrypted with your passphrase (Argon2id, AES-256-GCM)."],
  temporary: ["Temporary keys", "Keys are in memory. Everything but project files is forgotten when you quit."],
};

export function KeysSection() {
  const storage = useQueryOf("key_storage", {}, ["settings"]);
  return (
    <Section title="Keys" hint="Private keys and API keys never enter a project, a log or a trace.">
      <Loaded query={storage}>
        {({ custody, problem, hasVault }) => (
          <div className="card row">
            <div className="grow">
              <div className="row">
                <h3>{PLACES[custody][0]}</h3>
                {problem ? (
                  <Badge tone="waiting" icon={Lock}>
                    {hasVault ? "Locked" : "Out of reach"}
                  </Badge>
                ) : (
                  custody !== "temporary" && <Badge tone="ok">Ready</Badge>
                )}
              </div>
              <p className="muted">{problem ? sentence(problem) : PLACES[custody][1]}</p>
            </div>
            {problem && (
              <Button
                command={hasVault ? "Unlock the vault" : "Choose where to keep keys"}
                onClick={() => askForKeys().then(() => storage.refetch())}
              >
                {hasVault ? "Unlock…" : "Choose where…"}
              </Button>
            )}
          </div>
        )}
      </Loaded>
    </Section>
  );
}
