/** A cell of the grid, whichever run its result is from. */
export type Place = { suite: string; name: string; column: string };

/** One run of the history, or else the latest results of one suite or of all. */
type TestsParams = { suite?: string; run?: string; view?: "yaml"; cell?: Place };

declare module "../shell/router" {
  interface ScreenParams {
    tests: TestsParams;
  }
}

export const keyOf = ({ suite, name, column }: Place) => `${suite}\n${column}\n${name}`;
