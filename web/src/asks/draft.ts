import type { Answer, Ask, AskOption, Question } from "../api/types";

/** What has been entered for one question of a form. */
export interface Entry {
  picked: string[];
  ownText: string;
}

/** What has been entered on a card and not yet sent. */
export interface Draft {
  message: string;
  entries: Record<number, Entry>;
}

export const emptyEntry: Entry = { picked: [], ownText: "" };
export const emptyDraft: Draft = { message: "", entries: {} };

export function isForm(ask: Ask): boolean {
  return ask.options.some((option) => option.id === "submit");
}

export function typedText(draft: Draft): string {
  const texts = [draft.message, ...Object.values(draft.entries).map((entry) => entry.ownText)];
  return texts.filter((text) => text.trim()).join("\n");
}

export function hasTypedText(draft: Draft): boolean {
  return typedText(draft) !== "";
}

export function withPick(question: Question, entry: Entry, label: string): Entry {
  if (!question.multiple) return { picked: [label], ownText: entry.ownText };
  const others = entry.picked.filter((picked) => picked !== label);
  return { ...entry, picked: entry.picked.includes(label) ? others : [...others, label] };
}

export function withOwnText(question: Question, entry: Entry, ownText: string): Entry {
  return { picked: question.multiple || !ownText.trim() ? entry.picked : [], ownText };
}

/** The answer that choosing `option` sends, or why nothing may be sent yet. */
export function compose(ask: Ask, option: AskOption, draft: Draft): { answer: Answer } | { problem: string } {
  const message = draft.message.trim() ? draft.message : undefined;
  if (message && option.message === "none") {
    const carriers = ask.options.filter((other) => other.message !== "none").map((other) => `“${other.label}”`);
    return {
      problem: `“${option.label}” cannot carry your message. Clear it, or send it with ${carriers.join(" or ")}.`,
    };
  }
  if (!message && option.message === "required") return { problem: "Write your answer first." };
  if (option.id !== "submit") return { answer: { option: option.id, message } };

  const answers: string[][] = [];
  for (const [index, question] of ask.questions.entries()) {
    const picks = picksOf(question, draft.entries[index] ?? emptyEntry);
    if (picks.length === 0) return { problem: `Question ${index + 1} needs an answer.` };
    if (picks.length > 1 && !question.multiple) {
      return {
        problem: `Question ${index + 1} takes one answer. Clear your own text, or edit it to use that instead.`,
      };
    }
    answers.push(picks);
  }
  return { answer: { option: option.id, message, answers } };
}

function picksOf(question: Question, entry: Entry): string[] {
  const labels = question.choices.map((choice) => choice.label).filter((label) => entry.picked.includes(label));
  return [...new Set([...labels, entry.ownText.trim()])].filter((pick) => pick);
}
