import { useQueryOf } from "../api";

/** A question ends with its run, and shows what its mandate has left. */
export const useWaitingApprovals = () => useQueryOf("approvals", {}, ["approvals", "runs", "mandates"]);

export function WaitingCount() {
  return useWaitingApprovals().data?.length || null;
}
