import { ChevronLeft, ChevronRight } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { useQueryOf } from "../api";
import {
  Badge,
  Button,
  ErrorNote,
  IconButton,
  List,
  ListRow,
  Loading,
  shorten,
  TextInput,
  Toolbar,
} from "../components";
import { navigate, useDraft, useShortcut } from "../shell";

/** As many as Rust puts on a page. */
const PAGE_SIZE = 50;
const TYPING_PAUSE_MS = 250;

export function useHubSearch() {
  const [search, setSearch] = useDraft("hub:search", { text: "", page: 1 });
  return { ...search, setSearch, query: useQueryOf("search_hub", search, ["hub"], { keepPrevious: true }) };
}

export function SearchPane({ selected }: { selected?: string }) {
  const { text, page, setSearch, query } = useHubSearch();
  const [typed, setTyped] = useState(text);
  const input = useRef<HTMLInputElement>(null);
  useShortcut({ label: "Search the registry", shortcut: "find", run: () => input.current?.select() });
  useEffect(() => {
    if (typed === text) return;
    const timer = setTimeout(() => setSearch({ text: typed, page: 1 }), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed, text, setSearch]);

  const found = query.error ? undefined : query.data;
  const pages = Math.max(page, Math.ceil((found?.total ?? 0) / PAGE_SIZE));
  const turnTo = (page: number) => setSearch({ text, page });
  return (
    <>
      <Toolbar>
        <TextInput
          ref={input}
          aria-label="Search the registry"
          placeholder="Search"
          value={typed}
          onChange={setTyped}
        />
      </Toolbar>
      <ErrorNote error={query.error} />
      {query.error && (
        <div className="row wrap hub-note">
          <Button busy={query.isFetching} onClick={() => query.refetch()}>
            Try again
          </Button>
          <Button onClick={() => navigate({ screen: "settings" })}>Change registry</Button>
        </div>
      )}
      {query.isPending && <Loading label="Searching" />}
      {found?.total === 0 && <p className="muted hub-note">{text ? `Nothing matches “${text}”.` : "No agents yet."}</p>}
      <List label="Published agents">
        {found?.agents.map(({ did, name, description, manifestProblem }) => (
          <ListRow
            key={did}
            title={name ?? shorten(did)}
            detail={description ?? shorten(did)}
            trailing={manifestProblem && <Badge tone="refused">Unverified</Badge>}
            selected={did === selected}
            onSelect={() => navigate({ screen: "hub", did })}
          />
        ))}
      </List>
      {found?.truncated && (
        <p className="muted small hub-note">This registry cannot search, so only its newest records were read.</p>
      )}
      {found && (found.total > 0 || page > 1) && (
        <nav className="row hub-pages small muted" aria-label="Pages">
          <span className="grow truncate numeric">
            {found.total} {found.total === 1 ? "agent" : "agents"}
            {pages > 1 && ` · page ${page} of ${pages}`}
          </span>
          {pages > 1 && (
            <>
              <IconButton
                icon={ChevronLeft}
                label="Previous page"
                disabled={page === 1}
                onClick={() => turnTo(page - 1)}
              />
              <IconButton
                icon={ChevronRight}
                label="Next page"
                disabled={page === pages}
                onClick={() => turnTo(page + 1)}
              />
            </>
          )}
        </nav>
      )}
    </>
  );
}
