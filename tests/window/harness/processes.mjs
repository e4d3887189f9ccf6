import { readdirSync, readFileSync } from "node:fs";

const TICKS_PER_SECOND = 100;

/** A process or thread may end between being listed and being read. */
function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

const status = (pid) => read(pid, "stat").split(") ").at(-1).split(" ");

/** The window on that desktop and every process under it, as they are now. */
export function appProcesses(desktop) {
  const all = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  const family = (pid) => [pid, ...all.filter((other) => status(other)[1] === pid).flatMap(family)];
  const isWindow = (pid) => read(pid, "comm") === "mandate-studio\n" && read(pid, "environ").includes(desktop.home);
  return family(all.find(isWindow)).map((pid) => {
    const fields = status(pid);
    const mebibytes = (measure) => read(pid, "smaps_rollup").match(new RegExp(`^${measure}: +(\\d+)`, "m"))?.[1] / 1024;
    return {
      pid,
      name: read(pid, "comm").trim(),
      cpuSeconds: (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND,
      heapMib: mebibytes("Anonymous"),
    };
  });
}

/** Without WebKit's. The packaged window has a `studioctl` under it, which comes second. */
export const ownProcesses = (desktop) => appProcesses(desktop).filter(({ name }) => /studio/.test(name));

export const total = (processes, measure) => processes.reduce((sum, process) => sum + process[measure], 0);
