import { useState } from "react";
import { useQueryOf } from "../../api";
import { ErrorNote, List, ListRow, Pager, Time, ToneIcon } from "../../components";
import { navigate } from "../../shell";
import { statusOf } from "../words";

const PAGE = 50;

/** One page is read again at each change, however many runs there are. */
export function RunList({ selected }: { selected?: string }) {
  const [cursors, setCursors] = useState<string[]>([]);
  const query = useQueryOf("sagas", { before: cursors.at(-1), limit: PAGE + 1 }, ["sagas"], { keepPrevious: true });
  const runs = query.data?.slice(0, PAGE) ?? [];
  const last = query.data?.[PAGE] && runs.at(-1);
  return (
    <>
      <h2 className="list-heading">Runs</h2>
      <ErrorNote error={query.error} />
      {query.data?.length === 0 && <p className="list-note">No runs yet.</p>}
      <List label="Saga runs">
        {runs.map((run) => {
          const { word, tone, icon } = statusOf(run);
          return (
            <ListRow
              key={run.id}
              title={run.name}
              detail={
                <>
                  {word} · <Time value={run.startedAt} />
                </>
              }
              trailing={
                <span className="list-mark" data-tone={tone}>
                  <ToneIcon tone={tone} icon={icon} />
                </span>
              }
              selected={run.id === selected}
              onSelect={() => navigate({ screen: "sagas", id: run.id })}
            />
          );
        })}
      </List>
      <Pager
        page={cursors.length}
        hasMore={!!last}
        onPage={(page) =>
          !query.isPlaceholderData && setCursors((last ? [...cursors, last.id] : cursors).slice(0, page))
        }
      />
    </>
  );
}
