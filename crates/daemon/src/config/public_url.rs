//! Saving the address at which other devices reach the page.

use anyhow::{Context, Result};
use sayso_protocol::Refusal;

use super::{Saving, Settings, document::Document, web::PublicUrl};

impl Settings {
    /// Saves nothing if the rest of `[web]` cannot work with the address.
    pub async fn save_public_url(&self, url: &str) -> Result<(), Refusal> {
        self.edit(Saving::Yes, |document| set(document, url)).await
    }
}

fn set(document: &mut Document, url: &str) -> Result<()> {
    let url = PublicUrl::try_from(url.to_owned()).map_err(anyhow::Error::msg)?;
    let (origin, mut web) = (url.origin(), document.config.web.clone());
    web.public_url = Some(url);
    web.check()?;
    document.set_text("web", "public_url", &origin).context("[web] is written in a form that sayso cannot edit")
}
