// This ends sayso's plugin that tells asides. plugins.rs puts `takeAsides` and `folder` before it.
// Cline does not wait for a hook script at a prompt, so only a plugin can add to one.

export default {
  name: "sayso-asides",
  manifest: { capabilities: ["hooks"] },
  hooks: {
    beforeRun() {
      const appendContext = takeAsides(folder);
      return appendContext ? { appendContext } : undefined;
    },
  },
};
