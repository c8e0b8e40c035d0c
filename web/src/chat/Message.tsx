import { useState } from "preact/hooks";
import { address } from "../api/client";
import { Icon } from "../frame/Icon";
import { Untrusted } from "../text/Untrusted";
import { splitUploads, type Upload } from "./uploads";
import "./attachments.css";

/** What the user wrote, with each upload in place of its path. */
export function Message({ text, session }: { text: string; session: string }) {
  const { words, uploads } = splitUploads(text, session);
  return (
    <>
      {words && <Untrusted text={words} shape="block" />}
      <Attachments uploads={uploads} session={session} />
    </>
  );
}

interface Props {
  uploads: Upload[];
  session: string;
  onRemove?(upload: Upload): void;
}

export function Attachments({ uploads, session, onRemove }: Props) {
  if (uploads.length === 0) return null;
  return (
    <span class="attachments">
      {uploads.map((upload) => (
        <span class="attachment" key={upload.file} title={upload.path}>
          <Thumbnail upload={upload} session={session} />
          <Untrusted text={upload.name} />
          {onRemove && (
            <button
              type="button"
              class="icon-button"
              aria-label={`Remove ${upload.name}`}
              onClick={() => onRemove(upload)}
            >
              <Icon name="cross" />
            </button>
          )}
        </span>
      ))}
    </span>
  );
}

/** Its size is fixed, so that nothing moves when the picture arrives or turns out to be none. */
function Thumbnail({ upload, session }: { upload: Upload; session: string }) {
  const [failed, setFailed] = useState(false);
  const source = address("/sessions/{id}/uploads/{name}", { path: { id: session, name: upload.file } });
  return (
    <span class="thumbnail">
      {upload.isImage && !failed ? (
        <img src={source} alt="" loading="lazy" onError={() => setFailed(true)} />
      ) : (
        <Icon name="file" />
      )}
    </span>
  );
}
