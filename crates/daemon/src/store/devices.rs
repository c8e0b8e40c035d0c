use std::time::Duration;

use anyhow::Result;
use rusqlite::{Params, params};
use sayso_protocol::{Device, PushSubscription};
use sayso_system::clock::unix_ms;

use super::{Store, credentials::hash};

pub const DEVICE_LIFE: Duration = Duration::from_secs(90 * 24 * 3600);
const SEEN_STEP_MS: i64 = 60_000;

/// A device made before this has expired.
fn oldest() -> i64 {
    unix_ms() - DEVICE_LIFE.as_millis() as i64
}

impl Store {
    /// A device that exists keeps its subscription, unless it now only observes.
    pub fn save_device(&self, secret: &str, device: &Device) -> Result<()> {
        self.execute("DELETE FROM devices WHERE created_at <= ?", [oldest()])?;
        let sql =
            "INSERT INTO devices (id, hash, name, observe, created_at, last_seen_at) VALUES (?1, ?2, ?3, ?4, ?5, ?5)
            ON CONFLICT (id) DO UPDATE SET hash = ?2, name = ?3, observe = ?4, created_at = ?5, last_seen_at = ?5,
                subscription = iif(?4, NULL, subscription)";
        self.execute(sql, params![device.id, hash(secret), device.name, device.observe, device.created_at]).map(drop)
    }

    pub fn devices(&self) -> Result<Vec<Device>> {
        self.devices_where("created_at > ?", [oldest()])
    }

    /// Also notes that it was seen.
    pub fn device_with_cookie(&self, secret: &str) -> Result<Option<Device>> {
        let found = self.devices_where("hash = ? AND created_at > ?", params![hash(secret), oldest()])?.pop();
        if let Some(device) = found.as_ref().filter(|device| unix_ms() - device.last_seen_at > SEEN_STEP_MS) {
            self.execute("UPDATE devices SET last_seen_at = ? WHERE id = ?", params![unix_ms(), device.id])?;
        }
        Ok(found)
    }

    /// `None` removes every one.
    pub fn remove_devices(&self, id: Option<&str>) -> Result<()> {
        self.execute("DELETE FROM devices WHERE id = coalesce(?, id)", [id]).map(drop)
    }

    pub fn set_looking_until(&self, id: &str, until: i64) -> Result<()> {
        self.execute("UPDATE devices SET looking_until = ? WHERE id = ?", params![until, id]).map(drop)
    }

    /// An observer's screen on a wall does not count.
    pub fn is_anybody_looking(&self) -> Result<bool> {
        Ok(!self.devices_where("looking_until > ? AND NOT observe", [unix_ms()])?.is_empty())
    }

    /// A browser that signs in again keeps its subscription, so that is taken from the device it was before.
    pub fn set_subscription(&self, id: &str, subscription: Option<&PushSubscription>) -> Result<()> {
        subscription.map(|it| self.drop_subscription(&it.endpoint)).transpose()?;
        let body = subscription.map(serde_json::to_string).transpose()?;
        self.execute("UPDATE devices SET subscription = ? WHERE id = ?", params![body, id]).map(drop)
    }

    pub fn drop_subscription(&self, endpoint: &str) -> Result<()> {
        self.execute("UPDATE devices SET subscription = NULL WHERE subscription ->> 'endpoint' = ?", [endpoint])
            .map(drop)
    }

    /// Gives the id of the device that is subscribed at this endpoint, and its subscription.
    pub fn subscriber(&self, endpoint: &str) -> Result<Option<(String, PushSubscription)>> {
        let sql = "SELECT id, subscription FROM devices WHERE subscription ->> 'endpoint' = ?";
        Ok(self.rows(sql, [endpoint], |row| Ok((row.get(0)?, serde_json::from_str(row.get_ref(1)?.as_str()?)?)))?.pop())
    }

    pub fn subscriptions(&self) -> Result<Vec<PushSubscription>> {
        self.bodies("SELECT subscription FROM devices WHERE subscription NOT NULL AND created_at > ?", [oldest()])
    }

    fn devices_where(&self, condition: &str, params: impl Params) -> Result<Vec<Device>> {
        let columns = "id, name, observe, created_at, last_seen_at, subscription NOT NULL";
        let sql = format!("SELECT {columns} FROM devices WHERE {condition} ORDER BY rowid");
        self.rows(&sql, params, |row| {
            Ok(Device {
                id: row.get(0)?,
                name: row.get(1)?,
                observe: row.get(2)?,
                created_at: row.get(3)?,
                last_seen_at: row.get(4)?,
                push: row.get(5)?,
                current: false,
            })
        })
    }
}
