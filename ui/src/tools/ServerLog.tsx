import { ScrollText } from "lucide-react";
import { useEffect, useState } from "react";
import { useQueryOf } from "../api";
import { CopyButton, EmptyState, Loaded, TextInput, Toolbar } from "../components";

const LOG_REFRESH_MS = 1000;

export function ServerLog({ server }: { server: string }) {
  const log = useQueryOf("mcp_log", { server }, ["tools"]);
  const [filter, setFilter] = useState("");
  const { refetch } = log;
  useEffect(() => {
    const timer = setInterval(refetch, LOG_REFRESH_MS);
    return () => clearInterval(timer);
  }, [refetch]);
  return (
    <Loaded query={log}>
      {(lines) => {
        if (lines.length === 0)
          return (
            <EmptyState icon={ScrollText} title="Nothing logged">
              Its last 500 lines show here, with secrets masked.
            </EmptyState>
          );
        const text = lines.filter((line) => line.toLowerCase().includes(filter.toLowerCase())).join("\n");
        return (
          <>
            <Toolbar>
              <div className="grow">
                <TextInput aria-label="Filter the log" placeholder="Filter" value={filter} onChange={setFilter} />
              </div>
              <CopyButton text={text} label="Copy the log" />
            </Toolbar>
            <div className="tools-log" role="log" aria-label="Server log">
              <pre>{text || `No line has “${filter}”.`}</pre>
            </div>
          </>
        );
      }}
    </Loaded>
  );
}
