import { useEffect, useRef } from "preact/hooks";
import { Icon } from "../frame/Icon";
import { TimeAgo } from "../text/TimeAgo";
import { Untrusted } from "../text/Untrusted";
import type { News } from "./useRecap";
import "./recap.css";

/** Any shorter, it may only have been scrolled past. */
const SEEN_AFTER_MS = 1_500;
const SEEN_SHARE = 0.6;
/** A shorter absence would read as "now". */
const JUST_NOW_MS = 60_000;

export function RecapPanel({ news: { recap, onSeen, onDismiss } }: { news: News }) {
  const panel = useRef<HTMLElement>(null);

  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const noteView = (entries: IntersectionObserverEntry[]) => {
      clearTimeout(timer);
      if ((entries.at(-1)?.intersectionRatio ?? 0) < SEEN_SHARE) return;
      timer = setTimeout(() => document.hidden || onSeen(), SEEN_AFTER_MS);
    };
    const observer = new IntersectionObserver(noteView, { threshold: SEEN_SHARE });
    if (panel.current) observer.observe(panel.current);
    return () => {
      observer.disconnect();
      clearTimeout(timer);
    };
  }, [recap]);

  return (
    <section class="recap" aria-label="Since you last looked" ref={panel}>
      <p>
        <strong>Since you last looked</strong> {Date.now() - recap.since > JUST_NOW_MS && <TimeAgo at={recap.since} />}
      </p>
      <ul>
        {recap.lines.map((line) => (
          <li>
            <Untrusted text={line} />
          </li>
        ))}
      </ul>
      <button type="button" class="icon-button" aria-label="Dismiss the recap" onClick={onDismiss}>
        <Icon name="cross" />
      </button>
    </section>
  );
}
