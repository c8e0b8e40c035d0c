import { useState } from "preact/hooks";
import type { Session } from "../api/types";
import { ClassTag } from "../asks/ClassTag";
import { Icon } from "../frame/Icon";
import { counted } from "../text/sentence";
import { TimeAgo } from "../text/TimeAgo";
import { Untrusted } from "../text/Untrusted";
import { DeedDiff } from "./DeedDiff";
import { FileList } from "./FileList";
import { Lasting } from "./Lasting";
import type { Call, Deed } from "./turns";
import { UndoButton, type Undoing } from "./UndoButton";
import { fate, subject } from "./wording";

const FOLDED_FILES = 3;
/** A subject with more characters or lines than this is cut until its row is opened. */
const FOLDED_SUBJECT = /^(?:.{0,120}\n){0,3}.{0,240}/u;

interface Props {
  deed: Deed;
  session: Session;
  undoing: Undoing | undefined;
}

export function DeedRow({ deed, session, undoing }: Props) {
  const [open, setOpen] = useState(false);
  const { headline, tone, decider } = fate(deed);
  const isCall = deed.kind === "call";
  const about = isCall ? subject(deed, session.cwd) : `Took back ${counted(deed.undid.length, "step")}`;
  const folded = FOLDED_SUBJECT.exec(about)?.[0] ?? about;
  const files = deed.changes.slice(0, FOLDED_FILES).map(({ path, kind }) => ({ path, kind, verb: kind }));
  const offered = deed.undoable ? undoing : undefined;
  return (
    <li class="deed" data-deed={deed.id} data-kind={deed.kind} data-undone={deed.undone_by != null}>
      <header>
        <p data-tone={tone}>
          <strong>{headline}</strong> {decider && <Untrusted text={decider} />}
        </p>
        <TimeAgo at={deed.at} />
      </header>
      <p class="deed-subject">
        <Untrusted text={open || folded === about ? about : `${folded}…`} shape="block" />
      </p>
      <p class="deed-tags">
        {deed.undone_by && (
          <strong class="tag" data-tone="allowed">
            Undone
          </strong>
        )}
        {isCall && <CallTags call={deed} cwd={session.cwd} />}
      </p>
      {!open && deed.changed > 0 && <FileList files={files} total={deed.changed} />}
      <Lasting what={deed.lasting} />
      <div class="deed-actions">
        {(deed.changed > 0 || folded !== about) && (
          <button type="button" class="text-button deed-fold" aria-expanded={open} onClick={() => setOpen(!open)}>
            <Icon name="chevron" />
            {deed.changed > 0 ? "Diff" : "All of it"}
          </button>
        )}
        {offered && isCall && offered.last !== deed.id && (
          <UndoButton
            label="Undo all since"
            target={{ question: "Undo this call and all since?", about: folded, which: { since: deed.id } }}
            undoing={offered}
          />
        )}
        {offered && (
          <UndoButton
            label="Undo"
            target={{ question: `Undo this ${deed.kind}?`, about: isCall ? folded : null, which: { call: deed.id } }}
            undoing={offered}
          />
        )}
      </div>
      {open && deed.changed > 0 && <DeedDiff session={session.id} deed={deed} />}
    </li>
  );
}

function CallTags({ call, cwd }: { call: Call; cwd: string }) {
  return (
    <>
      {call.state === "failed" && (
        <strong class="tag" data-tone="denied">
          Failed
        </strong>
      )}
      <ClassTag of={call.class} isUndoTold />
      {call.unsandboxed && (
        <strong class="tag" data-tone="warning">
          Outside the sandbox
        </strong>
      )}
      {call.folder !== cwd && <Untrusted text={`in ${call.folder ?? "an unknown folder"}`} />}
    </>
  );
}
