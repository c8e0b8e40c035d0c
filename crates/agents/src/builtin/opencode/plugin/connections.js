// OpenCode's server drops a connection after 6 idle seconds. When it has stalled for that long, it
// drops the request that came in meanwhile too, and a message cannot safely be sent again.

import { Server } from "node:http";

let keeping = false;

// Leaves it to the clients to close their idle connections. Other plugins' servers stay as they are.
export function keepConnections(url) {
  if (keeping) return;
  keeping = true;
  const emit = Server.prototype.emit;
  Server.prototype.emit = function (name, ...rest) {
    // A server destroys the socket only when nobody handles its timeout.
    return emit.call(this, name, ...rest) || (name === "timeout" && this.address()?.port === Number(url.port));
  };
}
