const ENTITY = /&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z][a-zA-Z\d]{1,31});/g;

/** Replaces each character reference, such as `&mdash;`, with its character. */
export function decodeEntities(text: string): string {
  return text.replace(ENTITY, decode);
}

/** The browser has the table of names. It is given one reference at a time, which cannot hold any markup. */
function decode(entity: string): string {
  const holder = document.createElement("textarea");
  holder.innerHTML = entity;
  // HTML also takes the start of an unknown name, and would read `&notes;` as `¬es;`.
  return holder.value.length > 1 && holder.value.endsWith(";") ? entity : holder.value;
}
