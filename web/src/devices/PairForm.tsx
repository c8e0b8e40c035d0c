import { useState } from "preact/hooks";
import { pairDevice } from "../api/client";
import { useAction } from "../api/useAction";
import { Problem } from "../frame/Problem";
import { recall, remember } from "../frame/storage";

const KNOWN_DEVICES = /iPhone|iPad|Android|Mac|Windows/;
/** The code that paired this browser is used up, so it is no secret. */
const USED_CODE = "paired-with";

export const wasPairedWith = (code: string) => code !== "" && recall(USED_CODE) === code;

export function PairForm(props: { code: string }) {
  const [code, setCode] = useState(props.code);
  const [name, setName] = useState(KNOWN_DEVICES.exec(navigator.userAgent)?.[0] ?? "Browser");
  const { busy, failure, run } = useAction();

  async function pair(event: Event) {
    event.preventDefault();
    const reply = await run(() => pairDevice(code.trim(), name.trim()));
    if (reply?.kind !== "ok") return;
    remember(USED_CODE, code.trim());
    location.reload();
  }

  return (
    <form class="form" onSubmit={pair}>
      <label class="labelled">
        Pairing code
        <input
          class="field path"
          required
          autocomplete="one-time-code"
          autocapitalize="characters"
          spellcheck={false}
          value={code}
          onInput={(event) => setCode(event.currentTarget.value)}
        />
      </label>
      <label class="labelled">
        Name of this device
        <input class="field" required value={name} onInput={(event) => setName(event.currentTarget.value)} />
      </label>
      {failure?.kind === "refused" && failure.refusal.code === "unauthorized" ? (
        <p class="notice" role="alert">
          That code is wrong, used or expired: each pairs one device, within five minutes. On the machine where your
          agents work, run <code>sayso pair</code>, then scan its new code or type it here.
        </p>
      ) : (
        <Problem failure={failure} />
      )}
      <button type="submit" class="button" data-kind="primary" disabled={busy}>
        Pair
      </button>
    </form>
  );
}
