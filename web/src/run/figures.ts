import type { Session } from "../api/types";

export interface Figure {
  name: string;
  /** Undefined when the agent does not say. */
  used: string | undefined;
  ceiling: string | undefined;
  /** From 0 to 1, when both are known. */
  share: number | undefined;
  estimated?: boolean;
}

/** The daemon warns at the same share. */
export const NEAR_CEILING = 0.8;

export const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;

export function dollars(amount: number): string {
  return amount > 0 && amount < 0.005 ? "<$0.01" : `$${amount.toFixed(2)}`;
}

type Amount = number | null | undefined;

function figure(name: string, used: Amount, ceiling: Amount, format: (amount: number) => string): Figure {
  return {
    name,
    used: used == null ? undefined : format(used),
    ceiling: ceiling == null ? undefined : format(ceiling),
    share: used == null || !ceiling ? undefined : Math.min(1, used / ceiling),
  };
}

export function steps(session: Session): Figure {
  return figure("Step", session.steps, session.options.max_steps, String);
}

export function spend(session: Session): Figure {
  const estimated = session.cost_estimated && session.cost_usd != null;
  return { ...figure("Spend", session.cost_usd, session.options.max_usd, dollars), estimated };
}

/** The provider, if one was chosen, and the model that really answers. */
export function route({ model, options }: Session): string | undefined {
  const name = model ?? options.model;
  return name ? [options.provider, name].filter(Boolean).join(" → ") : undefined;
}

export function tokens({ input_tokens, output_tokens }: Session): string | undefined {
  const parts = [
    input_tokens != null && `${compact(input_tokens)} in`,
    output_tokens != null && `${compact(output_tokens)} out`,
  ];
  return parts.filter(Boolean).join(", ") || undefined;
}

/** The known figures in a few words, for a list. */
export function progressLine(session: Session): string {
  const words = ({ used, ceiling, estimated }: Figure, lead: string) =>
    used && `${lead}${used}${ceiling ? ` of ${ceiling}` : ""}${estimated ? " (est.)" : ""}`;
  return [words(steps(session), "Step "), words(spend(session), "")].filter(Boolean).join(" · ");
}
