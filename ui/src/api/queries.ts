import { keepPreviousData, type Query, QueryClient, useMutation, useQuery } from "@tanstack/react-query";
import type { Notice, StudioError, Topic } from "./bindings";
import { type ArgsOf, type CommandName, call, type ResultOf } from "./call";
import { act } from "./recovery";

declare module "@tanstack/react-query" {
  interface Register {
    defaultError: StudioError;
    queryMeta: { topics: readonly Topic[] };
  }
}

// Calls never leave the machine, so being offline must not pause them.
export const queryClient = new QueryClient({
  defaultOptions: {
    // The parts of a screen mount one after another, and share a read that has just come.
    queries: { networkMode: "always", retry: false, refetchOnWindowFocus: false, staleTime: 200 },
    // An action's arguments may hold a passphrase, so it is not cached.
    mutations: { networkMode: "always", retry: false, gcTime: 0 },
  },
});

// Most screens read these, and in a large project they are large. A notice still makes them stale at once.
for (const name of ["project", "identities", "trust_items"] satisfies CommandName[]) {
  queryClient.setQueryDefaults([name], { staleTime: 30_000 });
}

type QueryOptions = {
  enabled?: boolean;
  /** Shows the last result while new arguments load, as a search or a validator should. */
  keepPrevious?: boolean;
  staleTime?: number;
  gcTime?: number;
};

/** Reads from Rust, and reads again whenever one of `topics` changes. */
export function useQueryOf<Name extends CommandName>(
  name: Name,
  args: ArgsOf<Name>,
  topics: readonly Topic[],
  { keepPrevious, ...options }: QueryOptions = {},
) {
  return useQuery<ResultOf<Name>>({
    queryKey: [name, args],
    queryFn: () => call(name, args),
    meta: { topics },
    ...(keepPrevious && { placeholderData: keepPreviousData }),
    ...options,
  });
}

/** Starts a read as its module loads, so that Rust answers while React first draws. Returns the hook for it. */
export function readEarly<Name extends CommandName>(name: Name, args: ArgsOf<Name>, topics: readonly Topic[]) {
  void queryClient.prefetchQuery({ queryKey: [name, args], queryFn: () => call(name, args), meta: { topics } });
  return function useEarlyRead() {
    return useQueryOf(name, args, topics);
  };
}

type ActionOptions<Name extends CommandName> = {
  onSuccess?: (result: ResultOf<Name>, args: ArgsOf<Name>) => unknown;
  onError?: (error: StudioError) => unknown;
};

export function useAction<Name extends CommandName>(name: Name, options: ActionOptions<Name> = {}) {
  return useMutation<ResultOf<Name>, StudioError, ArgsOf<Name>>({ mutationFn: (args) => act(name, args), ...options });
}

export function refetchChanged(notices: Notice[]) {
  const changed = new Set(notices.flatMap((notice) => (notice.type === "changed" ? [notice.topic] : [])));
  if (changed.size === 0) return;
  const stale = queryClient.getQueryCache().findAll({
    predicate: ({ meta }) => !!meta?.topics.some((topic) => changed.has(topic)),
  });
  for (const query of stale) void refetchInTurn(query);
}

const queued = new WeakSet<Query>();

/** An answer on its way may predate the change, so it is awaited and then asked for again, once. */
async function refetchInTurn(query: Query) {
  if (queued.has(query)) return;
  queued.add(query);
  if (query.state.fetchStatus === "fetching") await query.promise?.catch(() => {});
  queued.delete(query);
  await queryClient.invalidateQueries({ predicate: (other) => other === query });
}
