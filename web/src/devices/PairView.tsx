import { useEffect } from "preact/hooks";
import type { Link } from "../api/stream";
import { PairForm, wasPairedWith } from "./PairForm";

/** Waits for a press, so that a scanner's preview of the link cannot use the code up. */
export function PairView({ code, link }: { code: string; link: Link }) {
  const isPaired = link === "live";
  const isRepeat = link !== "signed-out" && wasPairedWith(code);

  // The address is the inbox's by now.
  useEffect(() => {
    if (isRepeat) location.reload();
  }, [isRepeat]);

  if (isRepeat) return null;
  return (
    <div class="whole-page">
      <h2>Pair this device</h2>
      <p>
        It stays signed in for 90 days, or until you revoke it with <code>sayso devices</code>.
      </p>
      <PairForm code={code} />
      {isPaired && (
        <>
          <p class="divider">It is paired already. A new code only renews that, or changes what it may do.</p>
          <a class="button" href="/">
            Go to the inbox
          </a>
        </>
      )}
    </div>
  );
}
