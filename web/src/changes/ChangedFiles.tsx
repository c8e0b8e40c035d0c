import { useState } from "preact/hooks";
import type { ChangedFile } from "../api/types";
import { ChangedFileFold, type FileActions } from "./ChangedFileFold";
import "./changes.css";

const FILES_AT_ONCE = 100;
/** With more files than this, the list is the overview and each starts folded. */
const MAX_UNFOLDED_FILES = 10;

export function ChangedFiles({ files, ...actions }: { files: ChangedFile[] } & FileActions) {
  const [limit, setLimit] = useState(FILES_AT_ONCE);
  return (
    <>
      {files.slice(0, limit).map((file) => (
        <ChangedFileFold key={file.path} file={file} mayUnfold={files.length <= MAX_UNFOLDED_FILES} {...actions} />
      ))}
      {files.length > limit && (
        <button type="button" class="button" onClick={() => setLimit(limit + FILES_AT_ONCE)}>
          Show more files
        </button>
      )}
    </>
  );
}
