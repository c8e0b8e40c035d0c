//! A device's push subscription, and whether anybody is looking at it.

use axum::{Extension, Json, extract::FromRequestParts, http::request::Parts};
use sayso_protocol::{Attention, Device, ErrorCode, PushKey, PushSubscription, Refusal, TestNotice};

use super::{
    State,
    devices::Current,
    wire::{Body, Refused, Reply},
};
use crate::notify::Recipient;

/// The calling device.
pub struct Own(Device);

impl<S: Sync + Send> FromRequestParts<S> for Own {
    type Rejection = Refused;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Refused> {
        let refusal = Refusal::new(ErrorCode::Forbidden, "only a device may do this; pair one with \"sayso pair\"");
        Ok(Self(Extension::from_request_parts(parts, state).await.or(Err(refusal))?.0))
    }
}

/// The key to subscribe with.
#[utoipa::path(get, path = "/push", responses((status = 200, body = PushKey)))]
pub async fn show_push_key(daemon: State) -> Reply<PushKey> {
    Ok(Json(PushKey { public_key: daemon.access.push_key()? }))
}

/// Sends notices to the calling device from now on.
#[utoipa::path(post, path = "/push", request_body = PushSubscription, responses((status = 200, body = Device)))]
pub async fn subscribe(daemon: State, Own(device): Own, Body(subscription): Body<PushSubscription>) -> Reply<Device> {
    Recipient::new(&subscription).map_err(|error| Refusal::bad_request(error.to_string()))?;
    daemon.access.set_subscription(&device, Some(&subscription))?;
    Ok(Json(Device { push: true, ..device }))
}

/// Says which subscription this browser holds. If another device has it, that was this browser before it signed in
/// again: the calling device takes the subscription over, and the other is revoked.
#[utoipa::path(post, path = "/push/claim", request_body = PushSubscription, responses((status = 200, body = Device)))]
pub async fn claim_subscription(daemon: State, Own(device): Own, Body(held): Body<PushSubscription>) -> Reply<Device> {
    Ok(Json(daemon.access.claim_subscription(device, &held.endpoint)?))
}

/// Sends no more notices to the calling device.
#[utoipa::path(delete, path = "/push", responses((status = 200, body = Device)))]
pub async fn unsubscribe(daemon: State, Own(device): Own) -> Reply<Device> {
    daemon.access.set_subscription(&device, None)?;
    Ok(Json(Device { push: false, ..device }))
}

/// Says whether the calling device shows the page. No notices are sent while one does, unless it only observes.
#[utoipa::path(post, path = "/attention", request_body = Attention, responses((status = 200, body = Object)))]
pub async fn set_attention(daemon: State, Own(device): Own, Body(said): Body<Attention>) -> Reply<serde_json::Value> {
    daemon.access.set_looking(&device, said.looking)?;
    Ok(Json(serde_json::json!({})))
}

/// Sends a test notification to the calling device or, if the caller is no device, to every device and the webhook.
#[utoipa::path(post, path = "/test-notices", responses((status = 200, body = Vec<TestNotice>)))]
pub async fn send_test(daemon: State, current: Current) -> Reply<Vec<TestNotice>> {
    let tried = daemon.outlets.send_test(current.as_deref()).await?;
    let nobody = "nothing is set up to be notified; turn notifications on under Settings on a paired device, \
                  or set webhook under [notify]";
    if tried.is_empty() { Err(Refusal::bad_request(nobody).into()) } else { Ok(Json(tried)) }
}
