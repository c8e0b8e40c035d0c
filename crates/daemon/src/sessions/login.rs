//! Filling in what a caller without a shell, such as the page, cannot know.

use sayso_protocol::{NewSession, Refusal};

use crate::workspace::Environment;

pub async fn complete(mut new: NewSession) -> Result<NewSession, Refusal> {
    new.env = or_login_environment(new.env).await?;
    let below_home = new.cwd.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'));
    if let Some((home, rest)) = new.env.get("HOME").zip(below_home) {
        new.cwd = format!("{home}{rest}");
    }
    Ok(new)
}

/// Gives the caller's environment or, if they gave none, that of the user's login shell.
pub async fn or_login_environment(given: Environment) -> Result<Environment, Refusal> {
    if !given.is_empty() {
        return Ok(given);
    }
    let asked = tokio::task::spawn_blocking(sayso_system::login::environment).await.map_err(Refusal::internal)?;
    asked.map_err(|error| Refusal::bad_request(format!("{error:#}")))
}
