import { useEffect } from "preact/hooks";
import { fetchDevices, removeDevice } from "../api/client";
import type { Device } from "../api/types";
import { useAction } from "../api/useAction";
import { useFresh } from "../api/useFresh";
import type { Page } from "../board/useBoard";
import { ConfirmButton } from "../frame/ConfirmButton";
import { Problem } from "../frame/Problem";
import { TimeAgo } from "../text/TimeAgo";
import { Untrusted } from "../text/Untrusted";
import { Notifications } from "./Notifications";
import { claimSubscription } from "./push";
import "./settings.css";

/** No event tells of a device that pairs, or of when one was last seen. */
const READ_EVERY_MS = 2_000;

export function Settings({ page }: { page: Page }) {
  const { value: devices, failure, refresh } = useFresh(fetchDevices, [page.board.snapshots]);
  const leaving = useAction();
  const current = devices?.find((device) => device.current);
  const live = page.link === "live";

  useEffect(() => {
    const timer = setInterval(() => live && !document.hidden && refresh(), READ_EVERY_MS);
    return () => clearInterval(timer);
  }, [live, refresh]);

  async function signOut(device: Device) {
    await claimSubscription();
    if ((await leaving.run(() => removeDevice(device.id)))?.kind === "ok") location.replace("/");
  }

  return (
    <>
      <Problem failure={failure} />
      {current && <Notifications device={current} usable={live} onChange={refresh} />}
      {devices && (
        <section class="stack">
          <h2 class="section-title">Devices</h2>
          <ul class="rows">
            {devices.map((device) => (
              <DeviceRow key={device.id} device={device} />
            ))}
          </ul>
          <p class="aside">
            In a terminal, <code>sayso pair</code> adds a device, and <code>sayso devices</code> revokes one.
          </p>
        </section>
      )}
      <Problem failure={leaving.failure} />
      {current && (
        <ConfirmButton
          label="Sign out"
          question="Sign this device out?"
          disabled={!live || leaving.busy}
          onConfirm={() => signOut(current)}
        >
          To sign in again, you will need a terminal on the machine where your agents work.
        </ConfirmButton>
      )}
    </>
  );
}

function DeviceRow({ device }: { device: Device }) {
  return (
    <li class="setting" data-device={device.id}>
      <div>
        <strong>
          <Untrusted text={device.name} />
        </strong>
        <p>
          {device.observe ? "May only watch" : "May answer"}
          {device.push && " · notified"}
        </p>
      </div>
      {device.current ? (
        <span class="tag" data-tone="allowed">
          This device
        </span>
      ) : (
        <TimeAgo at={device.last_seen_at} />
      )}
    </li>
  );
}
