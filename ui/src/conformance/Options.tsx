import type { ConformanceBooking } from "../api";
import { Checkbox, Field, TextArea, TextInput } from "../components";

export const BLANK_OPTIONS = { bearer: "", reserve: false, capability: "", params: "", spend: "", commit: false };
type Values = typeof BLANK_OPTIONS;

export function bookingOf({ reserve, capability, params, spend, commit }: Values): {
  booking?: ConformanceBooking;
  paramsError?: string;
} {
  if (!reserve) return {};
  const parsed = readObject(params.trim() || "{}");
  const booking = { capability, params: parsed ?? {}, spend, commit };
  return { booking, paramsError: parsed ? undefined : 'write a JSON object, such as { "to": "AKL" }' };
}

function readObject(text: string): ConformanceBooking["params"] | undefined {
  try {
    const value = JSON.parse(text);
    return value?.constructor === Object ? value : undefined;
  } catch {
    return undefined;
  }
}

type Props = { value: Values; onChange: (value: Values) => void; paramsError?: string };

export function Options({ value, onChange, paramsError }: Props) {
  const set = (change: Partial<Values>) => onChange({ ...value, ...change });
  return (
    <div className="card stack">
      <Field label="Bearer token" hint="Leave it empty to use the one kept for this address, if any.">
        <TextInput type="password" value={value.bearer} onChange={(bearer) => set({ bearer })} />
      </Field>
      <Checkbox
        label="Make real reservations, and cancel them"
        hint="The saga and budget checks need one."
        checked={value.reserve}
        onChange={(reserve) => set({ reserve })}
      />
      {value.reserve && (
        <>
          <div className="columns">
            <Field label="Capability">
              <TextInput mono value={value.capability} onChange={(capability) => set({ capability })} />
            </Field>
            <Field label="Budget (USD)" hint="Enough for one. Its mandate is revoked afterwards.">
              <TextInput inputMode="decimal" value={value.spend} onChange={(spend) => set({ spend })} />
            </Field>
          </div>
          <Field label="Parameters" hint="A JSON object." error={paramsError}>
            <TextArea mono rows={2} value={value.params} onChange={(params) => set({ params })} />
          </Field>
          <Checkbox
            label="Also buy one, and undo the purchase"
            hint="A server that fails to undo it keeps the money."
            checked={value.commit}
            onChange={(commit) => set({ commit })}
          />
        </>
      )}
    </div>
  );
}
