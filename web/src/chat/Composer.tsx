import { useEffect, useRef } from "preact/hooks";
import { interruptSession, uploadFile } from "../api/client";
import { useAction } from "../api/useAction";
import { Icon } from "../frame/Icon";
import { Problem } from "../frame/Problem";
import { useDraft } from "../frame/useDraft";
import type { TabProps } from "../sessions/SessionView";
import { Attachments } from "./Message";
import { joinUploads, splitUploads } from "./uploads";
import { attachedDraft, type Sending } from "./useSending";

/** On a touch keyboard, Enter is the only way to start a new line. */
const ENTER_SENDS = matchMedia("(pointer: fine)").matches;
/** A name after a slash, unlike a path. */
const LOOKS_LIKE_COMMAND = /^\/[\w:-]+(\s|$)/;

/** Every message is queued. One that the daemon refuses comes back into the draft. */
export function Composer({ page, session, sending, onTried }: TabProps & { sending: Sending; onTried(): void }) {
  const [text, edit] = useDraft(session.id);
  const [attached, editAttached] = useDraft(attachedDraft(session.id));
  const { uploads } = splitUploads(attached, session.id);
  const paths = uploads.map(({ path }) => path);
  const picker = useRef<HTMLInputElement>(null);
  const uploading = useAction();
  const interrupting = useAction();
  const usable = page.access === "may-answer";
  const maySend = usable && (text.trim() !== "" || paths.length > 0) && !sending.outgoing && !uploading.busy;

  useEffect(() => {
    if (sending.refusal) onTried();
  }, [sending.refusal]);

  function send(command: boolean) {
    if (!maySend) return;
    onTried();
    sending.send(joinUploads(text.trimEnd(), paths, command), command);
  }

  async function attach(input: HTMLInputElement) {
    const files = [...(input.files ?? [])];
    input.value = "";
    for (const file of files) {
      const reply = await uploading.run(() => uploadFile(session.id, file));
      if (reply?.kind !== "ok") return;
      editAttached((now) => joinUploads(now, [reply.value.path], false));
    }
  }

  function sendOnEnter(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.isComposing || event.shiftKey) return;
    if (!ENTER_SENDS && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    send(false);
  }

  return (
    <>
      <Problem failure={sending.refusal} lead="Not sent." />
      <Problem failure={uploading.failure} ifLost="The file did not arrive. Attach it again." />
      <Problem failure={interrupting.failure} />
      {session.agent && LOOKS_LIKE_COMMAND.test(text) && (
        <p class="command-offer">
          Sends as a message.
          <button type="button" class="text-button" disabled={!maySend} onClick={() => send(true)}>
            Run as a command
          </button>
        </p>
      )}
      <Attachments
        uploads={uploads}
        session={session.id}
        onRemove={({ path }) => editAttached(() => paths.filter((other) => other !== path).join("\n"))}
      />
      <div class="composer">
        <input type="file" multiple hidden ref={picker} onChange={(event) => attach(event.currentTarget)} />
        <button
          type="button"
          class="icon-button"
          aria-label="Attach a photo or a file"
          aria-busy={uploading.busy}
          disabled={!usable || uploading.busy}
          onClick={() => picker.current?.click()}
        >
          <Icon name="plus" />
        </button>
        <textarea
          class="field"
          rows={1}
          aria-label="Message"
          placeholder={page.link === "offline" ? "Offline. Your draft is kept." : "Message"}
          value={text}
          onInput={({ currentTarget }) => edit(() => currentTarget.value)}
          onKeyDown={sendOnEnter}
        />
        {session.state === "working" && (
          <button
            type="button"
            class="icon-button interrupt"
            aria-label="Interrupt"
            aria-busy={interrupting.busy}
            disabled={!usable}
            onClick={() => interrupting.run(() => interruptSession(session.id))}
          >
            <Icon name="stop" />
          </button>
        )}
        <button
          type="button"
          class="icon-button send"
          aria-label="Send"
          aria-busy={sending.busy}
          disabled={!maySend}
          onClick={() => send(false)}
        >
          <Icon name="up" />
        </button>
      </div>
    </>
  );
}
