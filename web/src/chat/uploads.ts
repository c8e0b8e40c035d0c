/** A file that was uploaded to a session, as a message names it. */
export interface Upload {
  path: string;
  /** The last part of its path, by which the daemon serves it. */
  file: string;
  /** What the person called it. */
  name: string;
  isImage: boolean;
}

/** A path may have spaces, as a home folder's does, but a space before a slash starts another path. */
const UPLOAD =
  /(?<=^|\s)\/(?:(?! \/).){0,500}?\/sessions\/(\w+)\/uploads\/([0-9a-f]{12}[\p{L}\p{M}\p{N}_.-]*)(?:\s|$)/gu;
const RANDOM_START = /^[0-9a-f]{12}-?/;
const IMAGE = /\.(png|jpe?g|gif|webp|avif)$/;

/** Takes the paths of this session's uploads out of a message. */
export function splitUploads(message: string, session: string): { words: string; uploads: Upload[] } {
  const uploads: Upload[] = [];
  if (!message.includes("/uploads/")) return { words: message, uploads };
  const words = message.replace(UPLOAD, (whole, owner: string, file: string) => {
    // The id of a host's session starts with the host's name and a colon.
    if (owner !== session.split(":").at(-1)) return whole;
    const name = file.replace(RANDOM_START, "").replace(/^(?=\.|$)/, "file");
    uploads.push({ path: whole.trimEnd(), file, name, isImage: IMAGE.test(file) });
    return "";
  });
  return { words: uploads.length > 0 ? words.trim() : message, uploads };
}

/** Gives each path a line of its own, where every agent finds it. A command takes them as its arguments. */
export function joinUploads(words: string, paths: string[], command: boolean): string {
  return [words, ...paths].filter(Boolean).join(command ? " " : "\n");
}
