import type { Session } from "../api/types";
import { gateNotice } from "../sessions/gate";
import { fullName } from "../sessions/status";
import { Untrusted } from "../text/Untrusted";

/** Names each running session whose agent does not run sayso's hooks. */
export function GateBanners({ sessions }: { sessions: Session[] }) {
  const broken = sessions.filter((session) => session.gate?.state === "broken" && gateNotice(session));
  return (
    <>
      {broken.map((session) => (
        <div key={session.id} class="notice banner" role="alert">
          <strong>
            The gate of <Untrusted text={fullName(session)} /> is broken, so your rules may not hold there
          </strong>
          <pre>
            <Untrusted text={session.gate?.why ?? ""} shape="block" />
          </pre>
        </div>
      ))}
    </>
  );
}
