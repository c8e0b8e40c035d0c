//! A folder for each built-in agent. None of them knows another.

mod aider;
mod claude;
mod cline;
mod codex;
mod copilot;
pub mod custom;
pub mod demo;
mod gemini;
mod hermes;
mod opencode;
mod pi;
pub mod plain;

use crate::seam::driver::Driver;

/// The built-in agents, in the order in which they are listed.
pub const DRIVERS: &[&dyn Driver] = &[
    &claude::Claude,
    &codex::Codex,
    &hermes::Hermes,
    &aider::Aider,
    &gemini::Gemini,
    &opencode::OpenCode,
    &cline::Cline,
    &copilot::Copilot,
    &pi::Pi,
    &demo::Demo,
];
