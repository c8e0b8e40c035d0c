/** What storage has refused, because it is full or forbidden. It lasts until a reload. */
const memory = new Map<string, string>();

export function recall(key: string): string {
  try {
    return memory.get(key) ?? localStorage.getItem(key) ?? "";
  } catch {
    return "";
  }
}

export function remember(key: string, value: string) {
  try {
    if (value) localStorage.setItem(key, value);
    else localStorage.removeItem(key);
    memory.delete(key);
  } catch {
    memory.set(key, value);
  }
}

/** Forgets what was kept for one session. Each such key ends in a colon and the session's id. */
export function forgetSession(id: string) {
  try {
    for (const key of [...memory.keys(), ...Object.keys(localStorage)]) if (key.endsWith(`:${id}`)) remember(key, "");
  } catch {}
}

export function forgetAll() {
  memory.clear();
  try {
    localStorage.clear();
  } catch {}
}
