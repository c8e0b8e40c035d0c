import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Loss } from "../api/types";
import { Icon } from "../frame/Icon";
import { asSentence } from "../text/sentence";
import { Untrusted } from "../text/Untrusted";
import "./loss.css";

/** With more, a phone would not show the command and its buttons together. */
const MAX_PATHS = 5;

/** What a command would destroy. It keeps its height when the daemon counts again, until a press lets it grow. */
export function LossPanel({ loss }: { loss: Loss }) {
  const body = useRef<HTMLDivElement>(null);
  const [overflows, setOverflows] = useState(false);
  const words = JSON.stringify(loss);
  const held = useRef<{ words: string; height?: number }>({ words }).current;
  if (held.words !== words) Object.assign(held, { words, height: body.current?.getBoundingClientRect().height });

  useLayoutEffect(() => {
    setOverflows(body.current !== null && body.current.scrollHeight > body.current.clientHeight + 1);
  }, [words]);

  function showAll() {
    held.height = undefined;
    setOverflows(false);
  }

  const paths = loss.paths.slice(0, MAX_PATHS);
  const unnamed = loss.files - paths.length;
  return (
    <div class="loss" data-tone={loss.saved ? "allowed" : "denied"}>
      <div class="loss-body" ref={body} style={{ height: held.height }}>
        <p class="loss-summary">
          <Untrusted text={loss.summary} />
        </p>
        <p class="loss-verdict">
          <Icon name={loss.saved ? "undo" : "alert"} />
          <span>
            <strong>{loss.saved ? "Can be undone:" : "Not saved:"}</strong>{" "}
            <Untrusted
              text={loss.saved ? "sayso saves these files first." : loss.not_saved.map(asSentence).join(" ")}
            />
          </span>
        </p>
        {paths.length > 0 && (
          <ul aria-label="What would be lost">
            {paths.map((path) => (
              <li>
                <Untrusted text={path} />
              </li>
            ))}
            {unnamed > 0 && <li>and {unnamed.toLocaleString("en")} more</li>}
          </ul>
        )}
      </div>
      {overflows && (
        <button type="button" class="brief-more" onClick={showAll}>
          Read all
        </button>
      )}
    </div>
  );
}
