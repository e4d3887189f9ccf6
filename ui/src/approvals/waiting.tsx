import { useQueryOf } from "../api";

/** A question ends with its run, and shows what its mandate has left. */
export const useWaitingApprovals = (page: { skip?: number; limit?: number } = {}) =>
  useQueryOf("approvals", page, ["approvals", "runs", "mandates"], { keepPrevious: true });

export const useWaitingCount = () => useQueryOf("count_approvals", {}, ["approvals", "runs"]).data;

export function WaitingCount() {
  return useWaitingCount() || null;
}
