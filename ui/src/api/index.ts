export type * from "./bindings";
export * from "./call";
export * from "./notices";
export * from "./queries";
export * from "./recovery";
