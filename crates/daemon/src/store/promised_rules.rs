//! The asks whose answer may have promised a rule that is not in the config yet.

use anyhow::Result;
use sayso_protocol::{Ask, AskId};

use super::Store;

impl Store {
    pub fn promise_rules(&self, ask: &AskId) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO promised_rules (ask) VALUES (?)", [&ask.0]).map(drop)
    }

    pub fn settled_asks_with_promises(&self) -> Result<Vec<Ask>> {
        self.bodies("SELECT body FROM promised_rules CROSS JOIN asks ON asks.id = ask WHERE NOT open", [])
    }

    pub fn drop_promise(&self, ask: &AskId) -> Result<()> {
        self.execute("DELETE FROM promised_rules WHERE ask = ?", [&ask.0]).map(drop)
    }
}
