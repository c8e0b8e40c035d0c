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

/** Marks a call of a grave class. */
export function ClassTag({ of }: { of: Class | null | undefined }) {
  const look = of ? CLASSES[of] : undefined;
  if (!look?.tag) return null;
  return (
    <strong class="tag" data-tone={look.tone}>
      {look.tag}
    </strong>
  );
}
