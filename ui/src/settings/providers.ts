import type { ModelProvider } from "../api";

/** `firstModel` fills an agent's model when it moves to that provider, so that it runs at once. */
export const PROVIDERS: Record<ModelProvider, { label: string; firstModel: string }> = {
  anthropic: { label: "Anthropic", firstModel: "claude-sonnet-4-6" },
  openai: { label: "OpenAI or compatible", firstModel: "gpt-5-mini" },
  gemini: { label: "Gemini", firstModel: "gemini-3.5-flash" },
  ollama: { label: "Ollama", firstModel: "llama3.2" },
};
