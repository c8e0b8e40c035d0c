import { Untrusted } from "../text/Untrusted";

/** Lists what no undo takes back. */
export function Lasting({ what }: { what: string[] }) {
  if (what.length === 0) return null;
  return (
    <div class="lasting">
      <strong>No undo takes this back</strong>
      <ul>
        {what.map((text) => (
          <li>
            <Untrusted text={text} />
          </li>
        ))}
      </ul>
    </div>
  );
}
