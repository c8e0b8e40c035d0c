import { expect, test } from "vitest";
import { joinUploads, splitUploads } from "./uploads";

const FOLDER = "/Users/A B/sayso/sessions/5e55/uploads";

test("a message's uploads are told from its words", () => {
  const paths = [`${FOLDER}/0123456789ab-Café-menu.png`, `${FOLDER}/0123456789ab.pdf`];
  for (const message of [joinUploads("/tmp is full", paths, false), `${paths.join(" ")} /tmp is full`]) {
    const { words, uploads } = splitUploads(message, "box:5e55");
    expect([words, uploads.map((it) => it.path)]).toEqual(["/tmp is full", paths]);
    expect(uploads.map((it) => `${it.name} ${it.isImage}`)).toEqual(["Café-menu.png true", "file.pdf false"]);
  }
});

test("any other path stays in the words", () => {
  for (const message of [`${FOLDER}/0123456789ab/../x.png`, `${FOLDER}/x.png`, "/s/sessions/0/uploads/0123456789ab"]) {
    expect(splitUploads(message, "5e55")).toEqual({ words: message, uploads: [] });
  }
});
