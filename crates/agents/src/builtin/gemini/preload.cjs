// Node runs this file before Gemini CLI. It makes the folder that it lies in count as one more extension.
//
// Gemini CLI has no flag or variable for that, and loads whatever it finds in the user's folder of extensions. So this
// adds one name to the listing of that folder. Gemini CLI's own checks of an extension then apply as usual.
"use strict";

const { promises: files } = require("node:fs");
const os = require("node:os");
const path = require("node:path");

const extensions = path.resolve(process.env.GEMINI_CLI_HOME || os.homedir(), ".gemini", "extensions");
const list = files.readdir;

files.readdir = async function readdir(folder, options) {
  const names = await list(folder, options);
  if (options !== undefined || typeof folder !== "string" || path.resolve(folder) !== extensions) return names;
  leaveEnvironment();
  return [...names, path.relative(extensions, __dirname)];
};

// Keeps this file from the commands that Gemini CLI runs. The process that restarts Gemini CLI lists no extensions, so
// it keeps the option.
function leaveEnvironment() {
  const own = process.env.SAYSO_NODE_OPTION;
  if (!own) return;
  const others = (process.env.NODE_OPTIONS ?? "").replace(own, "").trim();
  if (others) process.env.NODE_OPTIONS = others;
  else delete process.env.NODE_OPTIONS;
  delete process.env.SAYSO_NODE_OPTION;
}
