import "./frame/theme.css";
import "./frame/page.css";
import "./frame/forms.css";

import { render } from "preact";
import { App } from "./App";
import { startWorker } from "./devices/push";
import { guardMovedTargets } from "./frame/steadyTaps";

const linkExpired = new URLSearchParams(location.search).get("link") === "expired";
const code = location.pathname === "/pair" ? location.hash.slice(1) : undefined;
// Both are about one visit: a reload, a bookmark or the history must not keep them.
if (linkExpired || code !== undefined) history.replaceState(null, "", "/");
// Each view decides where it starts: a chat at its end.
history.scrollRestoration = "manual";

render(<App linkExpired={linkExpired} code={code} />, document.getElementById("page") ?? document.body);
guardMovedTargets();
startWorker();
