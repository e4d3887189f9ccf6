import { useMutation } from "@tanstack/react-query";
import { invoke } from "@tauri-apps/api/core";
import type { StudioError } from "./bindings";
import { toStudioError } from "./call";

/** `newFile` is the name to suggest. */
export type Wanted = "folder" | "file" | { newFile: string };

/** Opens the system's file chooser. Cancelling it calls nothing. */
export function useChooser(onChosen: (path: string) => void, onError?: (error: StudioError) => void) {
  return useMutation({
    mutationFn: (wanted: Wanted) =>
      invoke<string | null>("choose", { wanted }).catch((thrown) => Promise.reject(toStudioError(thrown))),
    onSuccess: (path) => path && onChosen(path),
    onError: (error) => onError?.(error),
  });
}
