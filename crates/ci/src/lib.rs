//! Watches a commit's CI on GitHub until there is a verdict, and opens pull requests. It knows nothing of sessions.
//!
//! `github` reads a `snapshot`, `checks` reduces that to the checks that count, `verdict` judges them, and `run`
//! repeats the three. Only `github`, `locate`, `proposal` and `run` do I/O.

mod checks;
mod excerpt;
mod github;
mod http;
mod locate;
mod proposal;
mod report;
mod reruns;
mod run;
mod snapshot;
mod subject;
mod verdict;
mod watch;

pub use http::{client_builder, is_loopback};
pub use locate::{Arguments, Destination, Env, Token, destination, find_token, locate};
pub use proposal::{Proposal, Wording};
pub use report::{Progress, Report};
pub use run::run;
pub use watch::{LastPush, Options, PullRequest, Repository, Watch};
