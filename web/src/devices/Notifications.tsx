import { useEffect, useState } from "preact/hooks";
import type { Device } from "../api/types";
import { useAction } from "../api/useAction";
import { Problem } from "../frame/Problem";
import { isSubscribed, pushObstacle, subscribe, unsubscribe } from "./push";
import { TestNotice } from "./TestNotice";

interface Props {
  device: Device;
  usable: boolean;
  onChange(): void;
}

export function Notifications({ device, usable, onChange }: Props) {
  const { busy, failure, run } = useAction();
  const [subscribed, setSubscribed] = useState(device.push);
  const obstacle = device.observe ? "A device that may only watch gets none." : pushObstacle();
  // Either side can drop a subscription without telling the other.
  const on = device.push && subscribed;
  useEffect(() => void isSubscribed().then(setSubscribed), [device]);

  return (
    <section class="stack">
      <h2 class="section-title">Notifications</h2>
      <div class="rows setting">
        <div>
          <strong>{on ? "On for this device" : "Off for this device"}</strong>
          <p>
            {obstacle ??
              "For asks, blocked sessions, finished turns, CI verdicts and budget stops, while you are away."}
          </p>
        </div>
        {!obstacle && (
          <button
            type="button"
            class="button"
            data-kind={on ? undefined : "primary"}
            disabled={busy || !usable}
            onClick={() => run(on ? unsubscribe : subscribe).then(onChange)}
          >
            {on ? "Turn off" : "Turn on"}
          </button>
        )}
      </div>
      <Problem failure={failure} />
      {on && <TestNotice usable={usable} />}
    </section>
  );
}
