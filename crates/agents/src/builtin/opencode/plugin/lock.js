// Undoes the setting that stops OpenCode when this plugin is missing. lock.rs explains it.

const isEmpty = (value) => value === undefined || (typeof value === "object" && Object.keys(value ?? {}).length === 0);

export function unlock(config, lockName) {
  for (const [name, agent] of Object.entries(config.agent ?? {})) {
    if (agent?.name !== lockName) continue;
    delete agent.name;
    // An entry that held only the lock would otherwise define an agent.
    if (Object.values(agent).every(isEmpty)) delete config.agent[name];
  }
}
