export type Commands = {
  workspace: { args: Record<string, never>; result: { projectName: string; projectPath: string } };
};
export type StudioError = { code: string; message: string };
export type Topic = "project";
export type Notice = { type: "changed"; topic: Topic };
