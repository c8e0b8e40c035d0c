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

export function forgetAll() {
  memory.clear();
  try {
    localStorage.clear();
  } catch {}
}
