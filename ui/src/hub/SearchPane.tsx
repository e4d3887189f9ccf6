import { RefreshCw } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { type RecordKind, type RecordVisibility, useAction, useQueryOf } from "../api";
import {
  Badge,
  Button,
  type Choice,
  ErrorNote,
  IconButton,
  List,
  ListRow,
  Loading,
  PageButtons,
  SegmentedControl,
  Select,
  shorten,
  TextInput,
  Toolbar,
} from "../components";
import { navigate, toastError, useDraft, useShortcut } from "../shell";
import { registryLabel } from "./words";

/** As many as Rust puts on a page. */
const PAGE_SIZE = 50;
/** Spares a remote registry a request for each key. The built-in one answers in milliseconds. */
const TYPING_PAUSE_MS = 250;
const KINDS: Choice<RecordKind>[] = [
  { value: "agent", label: "Agents" },
  { value: "mcp", label: "MCP" },
  { value: "skill", label: "Skills" },
];

type Row = {
  did: string;
  name: string | null;
  description: string | null;
  visibility: RecordVisibility;
  manifestProblem?: string | null;
};

export function useHubSearch(kind: RecordKind) {
  const [search, setSearch] = useDraft("hub:search", { text: "", page: 1 });
  const isAgents = kind === "agent";
  const agents = useQueryOf("search_hub", search, ["hub"], { keepPrevious: true, enabled: isAgents });
  const resources = useQueryOf("search_resources", { kind, ...search }, ["hub"], { enabled: !isAgents });
  const rows: Row[] | undefined = isAgents ? agents.data?.agents : resources.data?.records;
  return { ...search, setSearch, agents, rows, query: isAgents ? agents : resources };
}

export function SearchPane({ kind, selected }: { kind: RecordKind; selected?: string }) {
  const { text, page, setSearch, agents, query, rows } = useHubSearch(kind);
  const pause = agents.data?.builtIn ? 0 : TYPING_PAUSE_MS;
  const refresh = useAction("refresh_hub", { onError: toastError });
  useShortcut({ label: "Refresh the registry", run: () => refresh.mutate({}) });
  const [typed, setTyped] = useState(text);
  const input = useRef<HTMLInputElement>(null);
  useShortcut({ label: "Search the registry", shortcut: "find", run: () => input.current?.select() });
  useEffect(() => {
    if (typed === text) return;
    const timer = setTimeout(() => setSearch({ text: typed, page: 1 }), pause);
    return () => clearTimeout(timer);
  }, [typed, text, pause, setSearch]);

  const found = query.error ? undefined : query.data;
  const pages = Math.max(page, Math.ceil((found?.total ?? 0) / PAGE_SIZE));
  const turnTo = (page: number) => setSearch({ text, page });
  const show = (kind: RecordKind) => {
    turnTo(1);
    navigate({ screen: "hub", kind });
  };
  return (
    <>
      <div className="hub-search">
        <Toolbar>
          <RegistryChoice onChosen={() => show(kind)} />
          <TextInput
            ref={input}
            aria-label="Search the registry"
            placeholder={kind === "agent" ? "Name, capability or DID" : "Name or DID"}
            value={typed}
            onChange={setTyped}
          />
          <SegmentedControl label="Kind" value={kind} options={KINDS} onChange={show} />
          <span className="grow" />
          <IconButton
            icon={RefreshCw}
            label="Refresh"
            busy={query.isFetching && !query.isPending}
            onClick={() => refresh.mutate({})}
          />
        </Toolbar>
      </div>
      <ErrorNote error={query.error} />
      {query.error && (
        <div className="row wrap hub-note">
          <Button busy={query.isFetching} onClick={() => query.refetch()}>
            Try again
          </Button>
          <Button onClick={() => navigate({ screen: "settings", registries: true })}>Change registry</Button>
        </div>
      )}
      {query.isPending && <Loading label="Searching" />}
      {found?.total === 0 && <p className="muted hub-note">{text ? `Nothing matches “${text}”.` : "Nothing yet."}</p>}
      <List label="Published">
        {found &&
          rows?.map(({ did, name, description, visibility, manifestProblem }) => (
            <ListRow
              key={did}
              title={name || shorten(did)}
              detail={description || shorten(did)}
              trailing={
                manifestProblem ? (
                  <Badge tone="refused" title={manifestProblem}>
                    Unverified
                  </Badge>
                ) : (
                  visibility !== "public" && <Badge>{visibility === "private" ? "Private" : "Unlisted"}</Badge>
                )
              }
              selected={did === selected}
              onSelect={() => navigate({ screen: "hub", kind, did })}
            />
          ))}
      </List>
      {found?.truncated && (
        <p className="muted small hub-note">
          This registry cannot search, and not all of it has been read. Refresh to read more.
        </p>
      )}
      {found && (found.total > 0 || page > 1) && (
        <nav className="row hub-pages small muted" aria-label="Pages">
          <span className="grow truncate numeric">
            {found.total.toLocaleString()} found
            {pages > 1 && ` · page ${page} of ${pages}`}
          </span>
          {pages > 1 && <PageButtons page={page - 1} hasMore={page < pages} onPage={(to) => turnTo(to + 1)} />}
        </nav>
      )}
    </>
  );
}

/** Draws nothing while there is only one. */
function RegistryChoice({ onChosen }: { onChosen: () => void }) {
  const settings = useQueryOf("registry_settings", {}, ["settings"]).data;
  const choose = useAction("choose_registry", { onSuccess: onChosen, onError: toastError });
  if (!settings || settings.registries.length < 2) return null;
  return (
    <Select
      aria-label="Current registry"
      value={settings.current}
      options={settings.registries.map((registry) => ({ value: registry.name, label: registryLabel(registry) }))}
      disabled={settings.overriddenBy.includes("AROHA_REGISTRY_URL")}
      onChange={(name) => choose.mutate({ name })}
    />
  );
}
