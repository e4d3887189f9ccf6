import { useEffect } from "react";
import { listenToNotices, queryClient, useQueryOf } from "../../api";

/** Follows a saga one read at a time. A long one changes faster than it is read, so a restarted read would never end. */
export function useLiveSaga(id: string) {
  const query = useQueryOf("saga", { id }, []);
  useEffect(() => {
    const filter = { queryKey: ["saga", { id }], type: "active" } as const;
    let isBehind = false;
    let isReading = false;
    return listenToNotices(async (notices) => {
      isBehind ||= notices.some((notice) => notice.type === "changed" && notice.topic === "sagas");
      if (isReading) return;
      isReading = true;
      while (isBehind) {
        // A read that is already under way may have begun before the change.
        isBehind = queryClient.isFetching(filter) > 0;
        await queryClient.refetchQueries(filter, { cancelRefetch: false });
      }
      isReading = false;
    });
  }, [id]);
  return query;
}
