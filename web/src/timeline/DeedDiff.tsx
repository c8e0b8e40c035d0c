import { fetchDiff } from "../api/client";
import { useFresh } from "../api/useFresh";
import { ChangedFiles } from "../changes/ChangedFiles";
import { Problem } from "../frame/Problem";
import type { Deed } from "./turns";

export function DeedDiff({ session, deed }: { session: string; deed: Deed }) {
  const { value, failure } = useFresh(() => fetchDiff(session, deed.id), [deed.changed]);
  return (
    <div class="deed-diff">
      <Problem failure={failure} />
      {!value && !failure && <p>Reading the diff…</p>}
      {value?.cut && <p class="notice">There is more than fits here.</p>}
      {value && <ChangedFiles files={value.files} />}
    </div>
  );
}
