//! Browsers that are signed in, and how they are told of things.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Device {
    pub id: String,
    pub name: String,
    /// May read and change nothing.
    pub observe: bool,
    /// Milliseconds since the Unix epoch.
    pub created_at: i64,
    /// To the minute.
    pub last_seen_at: i64,
    /// It has a push subscription.
    pub push: bool,
    /// It is the caller.
    pub current: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPairing {
    /// The device may read and change nothing.
    #[serde(default)]
    pub observe: bool,
    /// Saved as `public_url` under `[web]` first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub public_url: Option<String>,
}

/// What came of a test notification for one receiver.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TestNotice {
    /// A device's name, or "the webhook".
    pub to: String,
    /// Null if its push service, or the webhook, took the notification.
    pub error: Option<String>,
}

/// A code that pairs one device.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Pairing {
    /// The code is its fragment, which no proxy sees.
    pub url: String,
    pub code: String,
    /// Milliseconds since the Unix epoch.
    pub expires_at: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewDevice {
    /// Letter case, spaces and hyphens do not matter.
    pub code: String,
    pub name: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PushKey {
    /// The `applicationServerKey`, in base64url.
    pub public_key: String,
}

/// What a browser's `PushSubscription.toJSON()` gives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PushSubscription {
    pub endpoint: String,
    pub keys: SubscriptionKeys,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SubscriptionKeys {
    pub p256dh: String,
    pub auth: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Attention {
    /// The page is visible. This lapses after 45 seconds unless it is said again.
    pub looking: bool,
}
