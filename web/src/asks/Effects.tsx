import type { Ask } from "../api/types";
import { Untrusted } from "../text/Untrusted";
import { CLASSES, ClassTag } from "./ClassTag";
import "./effects.css";

/** What a call does beyond reading, the gravest first. */
export function Effects({ ask }: { ask: Ask }) {
  const effects = ask.effects ?? [];
  // A host with a newer sayso may name a class that this page does not know.
  const look = ask.class ? CLASSES[ask.class] : undefined;
  if (effects.length === 0 && !look?.tag) return null;
  return (
    <div class="effects" data-tone={look?.tone ?? "neutral"}>
      <ClassTag of={ask.class} isUndoTold={ask.loss?.saved} />
      {effects.length > 0 && (
        <ul aria-label="What it does">
          {effects.map((effect) => (
            <li key={effect}>
              <Untrusted text={effect} />
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}
