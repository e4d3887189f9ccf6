import { Ban, Circle, CircleDashed, Hand, Lock, type LucideIcon, Pause, Pin, TriangleAlert, Undo2 } from "lucide-react";
import type { SagaState, SagaStepState, SagaSummary } from "../api";
import type { Tone } from "../components";

export type Status = { word: string; tone: Tone; icon?: LucideIcon };

const SAGA_STATES: Record<SagaState, Status> = {
  PENDING: { word: "Starting", tone: "neutral", icon: CircleDashed },
  RESERVING: { word: "Reserving", tone: "waiting" },
  APPROVING: { word: "Needs approval", tone: "waiting", icon: Hand },
  COMMITTING: { word: "Committing", tone: "waiting" },
  COMMITTED: { word: "Committed", tone: "ok" },
  COMPENSATING: { word: "Rolling back", tone: "waiting", icon: Undo2 },
  FAILED: { word: "Rolled back", tone: "refused", icon: Undo2 },
};

export const STEP_STATES: Record<SagaStepState, Status> = {
  PENDING: { word: "Not started", tone: "neutral", icon: Circle },
  RESERVING: { word: "Reserving", tone: "waiting" },
  RESERVED: { word: "Reserved", tone: "neutral", icon: Lock },
  LAPSED: { word: "Hold lapsed", tone: "waiting" },
  APPROVING: { word: "Needs approval", tone: "waiting", icon: Hand },
  COMMITTING: { word: "Committing", tone: "waiting" },
  COMMITTED: { word: "Committed", tone: "ok" },
  CANCELLING: { word: "Undoing", tone: "waiting", icon: Undo2 },
  CANCELLED: { word: "Undone", tone: "neutral", icon: Undo2 },
  FAILED: { word: "Failed", tone: "refused", icon: Ban },
  STUCK: { word: "Not undone", tone: "refused", icon: TriangleAlert },
  KEPT: { word: "Kept", tone: "waiting", icon: Pin },
};

export function statusOf({ state, waiting, interrupted }: SagaSummary): Status {
  if (interrupted) return { word: "Interrupted", tone: "waiting", icon: Pause };
  if (waiting && state === "COMPENSATING") return { word: "Undo needs you", tone: "refused", icon: TriangleAlert };
  return SAGA_STATES[state];
}

export const asJson = (value: unknown) => JSON.stringify(value, null, 2);
