const KEY_WORDS = 4;

/** The daemon takes one message for each key. `crypto.randomUUID` is missing on plain HTTP. */
export function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(KEY_WORDS)).join("-");
}
