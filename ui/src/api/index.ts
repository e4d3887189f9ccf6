export type * from "./bindings";
export * from "./call";
export * from "./choose";
export * from "./mandates";
export * from "./notices";
export * from "./queries";
export * from "./recovery";
