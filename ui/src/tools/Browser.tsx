import { Inbox } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { Body, EmptyState, List, ListRow, TextInput, Toolbar } from "../components";
import { useDraft, useShortcut } from "../shell";

export type Row = { id: string; title: string; detail?: ReactNode; description?: string | null };
type Props<Item> = {
  server: string;
  noun: string;
  items: readonly Item[];
  row: (item: Item) => Row;
  children: (item: Item) => ReactNode;
};

/** One of a server's lists, beside whichever item is chosen. */
export function Browser<Item>({ server, noun, items, row, children }: Props<Item>) {
  const [filter, setFilter] = useDraft(`tools:filter:${noun}:${server}`, "");
  const [chosen, setChosen] = useDraft(`tools:chosen:${noun}:${server}`, "");
  const filterInput = useRef<HTMLInputElement>(null);
  useShortcut({ label: `Filter the ${noun}`, shortcut: "find", run: () => filterInput.current?.select() });
  if (items.length === 0) return <EmptyState icon={Inbox} title={`This server lists no ${noun}`} />;

  const shown = items
    .map((item) => ({ item, ...row(item) }))
    .filter(({ id, title, description }) =>
      `${id} ${title} ${description ?? ""}`.toLowerCase().includes(filter.trim().toLowerCase()),
    );
  const selected = shown.find(({ id }) => id === chosen) ?? shown[0];
  return (
    <div className="tools-browser">
      <div className="tools-index">
        <Toolbar>
          <TextInput
            ref={filterInput}
            aria-label={`Filter ${noun}`}
            placeholder="Filter"
            value={filter}
            onChange={setFilter}
          />
        </Toolbar>
        <List label={`The ${noun} of ${server}`}>
          {shown.map((one) => (
            <ListRow
              key={one.id}
              title={one.title}
              detail={one.detail}
              selected={one === selected}
              onSelect={() => setChosen(one.id)}
            />
          ))}
        </List>
      </div>
      <Body key={selected?.id}>
        {selected ? (
          <>
            <div>
              <h2 className="tools-text">{selected.title}</h2>
              <p className="muted tools-text tools-description">{selected.description}</p>
            </div>
            {children(selected.item)}
          </>
        ) : (
          <p className="muted">Nothing matches “{filter}”.</p>
        )}
      </Body>
    </div>
  );
}
