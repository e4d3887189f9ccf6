import { useChooser, type Wanted } from "../api";
import { Button } from "./Button";
import { Field } from "./Field";
import { TextInput } from "./Inputs";

type Props = {
  label: string;
  hint?: string;
  error?: string;
  placeholder?: string;
  wanted: Wanted;
  value: string;
  onChange: (path: string) => void;
};

/** A path, typed or picked in the system's file chooser. */
export function PathField({ label, hint, error, wanted, ...input }: Props) {
  const browse = useChooser(input.onChange);
  return (
    <Field label={label} hint={hint} error={browse.error?.message ?? error}>
      <div className="row">
        <TextInput mono {...input} />
        <Button busy={browse.isPending} onClick={() => browse.mutate(wanted)}>
          Browse…
        </Button>
      </div>
    </Field>
  );
}
