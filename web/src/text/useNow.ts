import { useEffect, useState } from "preact/hooks";
import { daemonTime } from "../api/clock";

export function useNow(everyMs: number): number {
  const [now, setNow] = useState(daemonTime);
  useEffect(() => {
    const timer = setInterval(() => setNow(daemonTime()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}
