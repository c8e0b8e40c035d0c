//! The test notification. It goes at once, even while the user is there, and is tried only once.

use anyhow::Result;
use futures_util::future::join_all;
use sayso_protocol::{Device, TestNotice};

use super::{
    Outlets,
    delivery::{Destination, deliver_once},
    notice::Notice,
};

impl Outlets {
    /// Sends it to every receiver, or to this device alone.
    pub async fn send_test(&self, only: Option<&Device>) -> Result<Vec<TestNotice>> {
        let (devices, mut receivers) = (self.store.devices()?, Vec::new());
        for destination in self.destinations()? {
            let id = match &destination {
                Destination::Push(subscription) => self.store.subscriber(&subscription.endpoint)?.map(|(id, _)| id),
                Destination::Webhook(_) => None,
            };
            let device = devices.iter().find(|device| Some(&device.id) == id.as_ref());
            if only.is_none_or(|only| Some(&only.id) == id.as_ref()) {
                receivers.push((device.map_or("the webhook", |device| &device.name).to_owned(), destination));
            }
        }
        Ok(join_all(receivers.into_iter().map(|(to, destination)| self.try_one(to, destination))).await)
    }

    async fn try_one(&self, to: String, destination: Destination) -> TestNotice {
        let error = deliver_once(self, &destination, &Notice::test()).await.err();
        TestNotice { to, error: error.map(|error| format!("{error:#}")) }
    }
}
