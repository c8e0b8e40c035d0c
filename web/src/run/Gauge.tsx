import { Untrusted } from "../text/Untrusted";
import { NEAR_CEILING } from "./figures";

interface Props {
  name: string;
  /** Undefined when the agent does not say. */
  value: string | undefined;
  detail?: string;
  /** From 0 to 1, if there is a limit. */
  share?: number;
  note?: string;
}

export function Gauge({ name, value, detail, share, note }: Props) {
  return (
    <div class="gauge" data-tone={(share ?? 0) >= NEAR_CEILING ? "warning" : "allowed"}>
      <p>
        <span class="gauge-name">
          <Untrusted text={name} />
        </span>{" "}
        <strong data-known={value !== undefined}>{value ?? "Unknown"}</strong> {detail}
      </p>
      {share !== undefined && <progress value={share} aria-label={`${name}: share used`} />}
      {note && <p class="gauge-name">{note}</p>}
    </div>
  );
}
