import type { StudioError } from "./bindings";
import { type ArgsOf, type CommandName, call, type ResultOf, toStudioError } from "./call";

/** Lets the user remove the cause of an error. Resolves true when the action is worth another try. */
type Recovery = (error: StudioError) => Promise<boolean>;

const recoveries = new Map<string, Recovery>();

/** Returns the function that unregisters it. */
export function registerRecovery(code: string, recovery: Recovery): () => void {
  recoveries.set(code, recovery);
  return () => void recoveries.delete(code);
}

/** Like `call`, but tries again after a registered recovery succeeds, once for each kind of error. */
export async function act<Name extends CommandName>(name: Name, args: ArgsOf<Name>): Promise<ResultOf<Name>> {
  const recovered = new Set<string>();
  for (;;) {
    try {
      return await call(name, args);
    } catch (thrown) {
      const error = toStudioError(thrown);
      if (recovered.has(error.code) || !(await recoveries.get(error.code)?.(error))) throw error;
      recovered.add(error.code);
    }
  }
}
