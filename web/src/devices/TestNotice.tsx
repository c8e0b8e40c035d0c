import { useState } from "preact/hooks";
import { postTestNotice } from "../api/client";
import { useAction } from "../api/useAction";
import { Problem } from "../frame/Problem";
import { Untrusted } from "../text/Untrusted";

const INVITATION = "See that a notification reaches this device.";
const SENT = "Sent. If nothing shows, allow notifications for this browser in the system’s settings.";

export function TestNotice({ usable }: { usable: boolean }) {
  const { busy, failure, run } = useAction();
  const [status, setStatus] = useState(INVITATION);

  async function send() {
    setStatus(INVITATION);
    const reply = await run(postTestNotice);
    if (reply?.kind !== "ok") return;
    const error = reply.value.find((tried) => tried.error)?.error;
    setStatus(error ? `The push service did not take it: ${error}` : SENT);
  }

  return (
    <>
      <div class="rows setting">
        <p role="status">
          <Untrusted text={status} />
        </p>
        <button type="button" class="button" disabled={busy || !usable} onClick={send}>
          Send a test
        </button>
      </div>
      <Problem failure={failure} />
    </>
  );
}
