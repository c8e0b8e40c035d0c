import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Brief } from "../api/types";
import { asSentence } from "../text/sentence";
import { Untrusted } from "../text/Untrusted";
import "./brief.css";

/** A brief that is still to come has its room set aside, and only a press makes that room grow. */
export function BriefPanel({ brief, open }: { brief: Brief; open: boolean }) {
  const [fixed, setFixed] = useState(brief.state === "writing");
  const [overflows, setOverflows] = useState(false);
  const words = useRef<HTMLParagraphElement>(null);
  const state = brief.state === "writing" && !open ? "unavailable" : brief.state;

  useLayoutEffect(() => {
    setOverflows(words.current !== null && words.current.scrollHeight > words.current.clientHeight + 1);
  }, [brief.text, brief.error, fixed]);

  return (
    <div class="brief" data-brief={state} data-fixed={fixed} data-overflows={overflows}>
      <p class="brief-label">
        <strong>Model-written brief</strong> · <Untrusted text={brief.model} />
      </p>
      <p class="brief-words" ref={words}>
        {state === "writing" && "Writing… You need not wait for it."}
        {state === "ready" && <Untrusted text={brief.text ?? ""} shape="block" />}
        {state === "unavailable" && "Unavailable. Judge by the request itself."}
        {state === "unavailable" && brief.error && <Untrusted text={` ${asSentence(brief.error)}`} shape="block" />}
      </p>
      {overflows && (
        <button type="button" class="brief-more" onClick={() => setFixed(false)}>
          Read all
        </button>
      )}
    </div>
  );
}
