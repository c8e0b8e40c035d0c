import type { ChangeKind } from "../api/types";
import { Untrusted } from "../text/Untrusted";

export interface Listed {
  path: string;
  kind: ChangeKind | "conflict";
  verb: string;
  remark?: string | null;
}

/** Lists the first files of `total`, each with what happens to it. */
export function FileList({ files, total }: { files: Listed[]; total: number }) {
  return (
    <ul class="file-list">
      {files.map(({ path, kind, verb, remark }) => (
        <li data-change={kind}>
          <strong>{verb}</strong>{" "}
          <span>
            <code>
              <Untrusted text={path} />
            </code>{" "}
            {remark && <Untrusted text={`(${remark})`} />}
          </span>
        </li>
      ))}
      {total > files.length && <li class="file-rest">and {(total - files.length).toLocaleString("en")} more</li>}
    </ul>
  );
}
