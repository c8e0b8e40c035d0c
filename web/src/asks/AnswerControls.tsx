import type { Ask, AskOption } from "../api/types";
import { needsSecondPress } from "./arming";
import { emptyEntry, isForm } from "./draft";
import { MessageField } from "./MessageField";
import { Notice } from "./Notice";
import { OptionButton } from "./OptionButton";
import { groupOptions, type OptionGroups } from "./optionGroups";
import { QuestionFields } from "./QuestionFields";
import type { Answering } from "./useAnswer";
import { useArming } from "./useArming";
import type { PressGuard } from "./usePressGuard";
import "./controls.css";

export type Access = "may-answer" | "observer" | "disconnected";

interface Props {
  ask: Ask;
  open: boolean;
  access: Access;
  guard: PressGuard;
  answering: Answering;
}

export function AnswerControls({ ask, open, access, guard, answering: { draft, attempt, edit, choose } }: Props) {
  const groups = groupOptions(ask);
  const sending = attempt.state === "sending" ? attempt.option : undefined;
  const readOnly = access === "observer" || sending !== undefined;
  const usable = open && !ask.stale && access === "may-answer" && sending === undefined;
  const arming = useArming(usable && guard.steady);

  function press(option: AskOption, click: MouseEvent) {
    if (!usable || !guard.accepts(click)) return;
    if (!needsSecondPress(ask, option) || arming.confirm(option.id, click)) void choose(option);
  }

  const buttons = (group: keyof OptionGroups) =>
    groups[group].length > 0 && (
      <div class="options" data-group={group}>
        {groups[group].map((option) => (
          <OptionButton
            key={option.id}
            option={option}
            disabled={!usable || !guard.steady || arming.pausing === option.id}
            armed={needsSecondPress(ask, option) ? arming.armed === option.id : undefined}
            sending={option.id === sending}
            onPress={(click) => press(option, click)}
          />
        ))}
      </div>
    );

  const messageField = access !== "observer" && (
    <MessageField
      options={ask.options}
      value={draft.message}
      readOnly={readOnly}
      onInput={(message) => edit({ ...draft, message })}
    />
  );
  const takesOwnAnswer = ask.options.some((option) => option.message === "required");

  return (
    <div class="controls" data-usable={usable}>
      {isForm(ask) &&
        ask.questions.map((question, index) => (
          <QuestionFields
            question={question}
            number={index + 1}
            alone={ask.questions.length === 1}
            entry={draft.entries[index] ?? emptyEntry}
            disabled={readOnly}
            onChange={(entry) => edit({ ...draft, entries: { ...draft.entries, [index]: entry } })}
          />
        ))}
      {buttons("choices")}
      {takesOwnAnswer && messageField}
      {buttons("main")}
      {buttons("wider")}
      {!takesOwnAnswer && messageField}
      <p class="spoken-only" role="status">
        {arming.armed &&
          `${ask.loss?.saved ? "This is destructive" : "This cannot be undone"}. Press again to confirm.`}
      </p>
      {ask.options.length === 0 && (
        <p class="observed-note">sayso only watches this one. Answer it in the session’s terminal.</p>
      )}
      {open && ask.stale && (
        <p class="observer-note">Its machine is unreachable, so this card may be out of date and takes no answer.</p>
      )}
      {access === "observer" && ask.options.length > 0 && (
        <p class="observer-note">
          This sign-in may watch but not answer. To answer, sign in with <code>sayso open</code>.
        </p>
      )}
      <Notice attempt={attempt} open={open} />
    </div>
  );
}
