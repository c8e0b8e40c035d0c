//! What is known about particular programs: their flags, their hazards and what they launch.

mod arguments;
mod dialects;
pub mod hazards;
pub mod kinds;
pub(crate) mod launch;
pub mod wrappers;

pub use arguments::{Arguments, Flag};
pub use dialects::is_harmless_global;
