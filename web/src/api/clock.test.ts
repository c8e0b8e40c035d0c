import { expect, test, vi } from "vitest";
import { daemonTime, setClock } from "./clock";

test("a device whose clock is wrong goes by the daemon's", () => {
  const noon = Date.UTC(2030, 0, 1, 12);
  vi.setSystemTime(noon + 600_000);
  setClock(new Date(noon).toUTCString());
  setClock(null);
  expect(daemonTime()).toBe(noon);
  vi.setSystemTime(noon + 700);
  setClock(new Date(noon).toUTCString());
  expect(daemonTime()).toBe(noon + 700);
});
