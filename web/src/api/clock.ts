/** A `Date` header has whole seconds and takes a while to arrive, so a smaller difference means nothing. */
const TOLERANCE_MS = 2_000;

let aheadMs = 0;

/** Learns how far the daemon's clock is from this device's, from the `Date` header of a reply that has just come. */
export function setClock(header: string | null) {
  const difference = Date.parse(header ?? "") - Date.now();
  if (!Number.isNaN(difference)) aheadMs = Math.abs(difference) > TOLERANCE_MS ? difference : 0;
}

/** The time by the daemon's clock, in which every time that it sends is given. */
export function daemonTime(): number {
  return Date.now() + aheadMs;
}
