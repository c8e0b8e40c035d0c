//! Filling in what a caller without a shell, such as the page, cannot know.

use sayso_protocol::{NewSession, Refusal};

pub async fn complete(mut new: NewSession) -> Result<NewSession, Refusal> {
    if new.env.is_empty() {
        let asked = tokio::task::spawn_blocking(sayso_system::login::environment).await.map_err(Refusal::internal)?;
        new.env = asked.map_err(|error| Refusal::bad_request(format!("{error:#}")))?;
    }
    let below_home = new.cwd.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'));
    if let Some((home, rest)) = new.env.get("HOME").zip(below_home) {
        new.cwd = format!("{home}{rest}");
    }
    Ok(new)
}
