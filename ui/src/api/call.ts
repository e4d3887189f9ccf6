import { invoke } from "@tauri-apps/api/core";
import type { Commands, StudioError } from "./bindings";

export type CommandName = keyof Commands;
export type ArgsOf<Name extends CommandName> = Commands[Name]["args"];
export type ResultOf<Name extends CommandName> = Commands[Name]["result"];

/** Runs a use case in Rust. Always rejects with a `StudioError`. */
export async function call<Name extends CommandName>(name: Name, args: ArgsOf<Name>): Promise<ResultOf<Name>> {
  try {
    return await invoke("call", { name, args });
  } catch (thrown) {
    throw toStudioError(thrown);
  }
}

export function toStudioError(thrown: unknown): StudioError {
  if (thrown instanceof Error) return { code: "failed", message: thrown.message };
  if (typeof thrown === "object" && thrown !== null && "code" in thrown) return thrown as StudioError;
  return { code: "failed", message: String(thrown) };
}
