import type { Ask } from "../api/types";

/** The outcome or the message already says all about these options. */
const SELF_EVIDENT = ["once", "deny", "text"];

const quoted = (texts: string[]) => texts.map((text) => `“${text}”`).join(", ");

/** Says in a line or more what the answer to a settled ask was. Every line is untrusted. */
export function chosen({ answer, options, questions, proposed_rules: rules }: Ask): string[] {
  const id = answer?.option.toLowerCase();
  if (!id || SELF_EVIDENT.includes(id)) return [];
  if (answer?.answers?.length) {
    return answer.answers.map((picks, index) => `${questions[index]?.text ?? ""} ${quoted(picks)}`);
  }
  if (rules && (id === "rule-project" || id === "rule-global")) {
    const reach = id === "rule-project" ? rules.project : "every folder";
    const leave = rules.unsandboxed ? ", also outside the sandbox" : "";
    return [`Saved the rule${rules.allow.length > 1 ? "s" : ""} ${quoted(rules.allow)} for ${reach}${leave}`];
  }
  const option = options.find((it) => it.id.toLowerCase() === id);
  const isGrant = id === "session" || id === "always";
  return [(isGrant && option?.detail) || `Chose ${quoted([option?.label ?? id])}`];
}
