import type { Class } from "../api/types";

interface Look {
  tone: "neutral" | "warning" | "denied";
  /** Everyday classes have none, so that a tag always means something. */
  tag?: string;
}

export const CLASSES: Record<Class, Look> = {
  read: { tone: "neutral" },
  write: { tone: "neutral" },
  run: { tone: "neutral" },
  outside: { tone: "warning", tag: "Beyond the project" },
  secret: { tone: "denied", tag: "Secret or protected" },
  irreversible: { tone: "denied", tag: "Cannot be undone" },
};

interface Props {
  of: Class | null | undefined;
  /** Something beside the tag says what can be undone, which the tag must not contradict. */
  isUndoTold?: boolean;
}

/** Marks a call of a grave class. */
export function ClassTag({ of, isUndoTold }: Props) {
  const look = of ? CLASSES[of] : undefined;
  if (!look?.tag) return null;
  return (
    <strong class="tag" data-tone={look.tone}>
      {isUndoTold && of === "irreversible" ? "Destructive" : look.tag}
    </strong>
  );
}
