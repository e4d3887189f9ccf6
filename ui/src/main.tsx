import "./styles/tokens.css";
import "./styles/base.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { queryClient } from "./api";
import { App } from "./shell/App";
import { recordUncaughtErrors } from "./shell/uncaught";

const LONGEST_BLANK_MS = 150;

recordUncaughtErrors();

// Drawing before the font and the early reads have come would lay the page out, and paint it, two or three times.
const reads = queryClient.getQueryCache().findAll();
const arrived = Promise.allSettled([document.fonts.load("1em Inter", "a"), ...reads.map(({ promise }) => promise)]);
const overdue = new Promise((resume) => setTimeout(resume, LONGEST_BLANK_MS));

// A top-level `await` would make the bundler split the first script into dozens.
void Promise.race([arrived, overdue]).then(() =>
  createRoot(document.getElementById("root") as HTMLElement).render(
    <QueryClientProvider client={queryClient}>
      <App />
    </QueryClientProvider>,
  ),
);
