import type { Failure } from "../api/client";
import type { Refusal } from "../api/types";

/** These refuse the message or its session for good, so no repeat can get through. */
const FINAL: Refusal["code"][] = ["bad_request", "too_large", "not_running", "not_found"];

/** Says whether a message may go back to the composer. A repeat's refusal says nothing of the post before it. */
export function isNotSent(failure: Failure, attempt: "first" | "repeat"): boolean {
  if (failure.kind === "lost") return false;
  const { code } = failure.refusal;
  return attempt === "first" ? code !== "timeout" : FINAL.includes(code);
}
