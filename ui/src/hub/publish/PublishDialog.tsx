import { CircleMinus, LoaderCircle, type LucideIcon, Square, TriangleAlert } from "lucide-react";
import { useState } from "react";
import {
  call,
  type PreviousVersion,
  type PublishCheck,
  type PublishPreview,
  type PublishRequest,
  type PublishStep,
  useAction,
  useQueryOf,
} from "../../api";
import {
  Badge,
  Button,
  Callout,
  CodeBlock,
  Details,
  Dialog,
  ErrorNote,
  Id,
  Section,
  sentence,
  type Tone,
} from "../../components";
import { navigate, toast } from "../../shell";
import { WHO_SEES } from "../words";

const STATUSES: Record<PublishCheck["status"], { word: string; tone: Tone; icon?: LucideIcon }> = {
  passed: { word: "Passed", tone: "ok" },
  warning: { word: "Warning", tone: "waiting", icon: TriangleAlert },
  failed: { word: "Failed", tone: "refused" },
  skipped: { word: "Skipped", tone: "neutral", icon: CircleMinus },
};
const DOING: Record<PublishStep, string> = {
  pin: "pinning (step 1 of 3)",
  register: "registering (step 2 of 3)",
  confirm: "confirming (step 3 of 3)",
};
const SIGNS = { kept: " ", removed: "-", added: "+" };
const LINE_TONES = { kept: undefined, removed: "refused", added: "ok" };

const reveal = (node: HTMLElement | null) => node?.scrollIntoView();

type Props = {
  title: string;
  request: PublishRequest;
  preview: PublishPreview;
  onReview: (changes?: Partial<PublishRequest>) => void;
  onClose: () => void;
};

export function PublishDialog({ title, request, preview, onReview, onClose }: Props) {
  const { did, cid, text, checks, previous, unfinished, visibility } = preview;
  const registry = preview.registry.name;
  const step = useQueryOf("publishing_step", { registry, did }, ["settings"]).data;
  const publish = useAction("publish", {
    onSuccess: () => {
      navigate({ screen: "hub", kind: request.kind, did });
      toast(`Published ${title}`, "ok");
    },
  });
  const failed = checks.filter(({ status }) => status === "failed");
  const isStale = failed.length > 0 || publish.error?.code === "conflict";
  const maySkip = failed.some((check) => check.title === "Endpoint") && !request.skipEndpointCheck;
  const [isStopped, setStopped] = useState(false);
  const start = () => {
    setStopped(false);
    publish.mutate({ registry, request, cid });
  };
  const stop = () => {
    setStopped(true);
    void call("stop_publishing", {});
  };

  const footer = publish.isPending ? (
    <>
      <p className="row grow muted" role="status">
        <LoaderCircle className="spin" /> {sentence(step ? DOING[step] : "checking it again")}
      </p>
      <Button key="stop" icon={Square} onClick={stop}>
        Stop
      </Button>
    </>
  ) : (
    <>
      <Button onClick={onClose}>Cancel</Button>
      {maySkip && <Button onClick={() => onReview({ skipEndpointCheck: true })}>Skip the endpoint check</Button>}
      {isStale ? (
        <Button key="review" variant="primary" onClick={() => onReview()}>
          Check again
        </Button>
      ) : (
        <Button key="publish" variant="primary" onClick={start}>
          {publish.error || unfinished ? "Publish again" : "Publish"}
        </Button>
      )}
    </>
  );
  return (
    <Dialog
      title={failed.length > 0 ? `${title} cannot be published yet` : `Publish ${title}?`}
      wide
      footer={footer}
      onClose={publish.isPending ? stop : onClose}
    >
      {publish.error && (
        <div ref={reveal}>
          {isStopped ? (
            <Callout>Stopped{step && ` while ${DOING[step]}`}. Publish again to finish.</Callout>
          ) : (
            <ErrorNote error={publish.error} />
          )}
        </div>
      )}
      {unfinished && publish.isIdle && (
        <Callout tone="waiting">The last attempt stopped while {DOING[unfinished]}. This one finishes it.</Callout>
      )}
      <Destination preview={preview} />
      <Checks checks={checks} />
      <Details
        items={{
          DID: <Id value={did} length={70} />,
          CID: <Id value={cid} length={70} />,
          "Seen by": WHO_SEES[visibility],
        }}
      />
      {previous && <Changes previous={previous} />}
      <Section title="The exact bytes">
        <div className="hub-bytes">
          <CodeBlock text={text} maxHeight={220} />
        </div>
      </Section>
    </Dialog>
  );
}

function Destination({ preview: { registry } }: { preview: PublishPreview }) {
  const places = [registry.url, registry.pinning?.url].filter(Boolean).join(" and ");
  if (!places) return <Callout>This goes to the built-in hub, on this machine.</Callout>;
  return (
    <Callout tone="waiting" icon={TriangleAlert} title="Publishing is public and permanent">
      This goes to {places}. Withdrawing it later does not erase what others have fetched.
    </Callout>
  );
}

function Checks({ checks }: { checks: PublishCheck[] }) {
  return (
    <ul className="hub-checks" aria-label="Checks">
      {checks.map(({ title, status, detail }) => {
        const { word, ...look } = STATUSES[status];
        return (
          <li key={title}>
            <Badge {...look}>{word}</Badge>
            <strong>{title}</strong>
            <span className={status === "failed" ? undefined : "muted"}>{sentence(detail)}</span>
          </li>
        );
      })}
    </ul>
  );
}

function Changes({ previous: { diff, problem } }: { previous: PreviousVersion }) {
  const nothing = problem ? `It cannot be compared: ${problem}` : "Nothing has changed.";
  return (
    <Section title="Since the last version" hint={diff.length === 0 && nothing}>
      {diff.length > 0 && (
        <div className="hub-diff mono">
          {diff.map(({ change, text }, index) => (
            <div key={index} data-tone={LINE_TONES[change]}>
              {SIGNS[change]}
              {text}
            </div>
          ))}
        </div>
      )}
    </Section>
  );
}
