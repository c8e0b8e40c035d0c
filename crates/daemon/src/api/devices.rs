//! Pairing, listing and revoking the browsers that are signed in.

use axum::{
    Extension, Json,
    http::{HeaderMap, HeaderName, header},
    response::{IntoResponse, Response},
};
use cookie::{Cookie, SameSite};
use sayso_protocol::{Device, ErrorCode, NewDevice, NewPairing, Pairing, Refusal};

use super::{
    BASE, State,
    access::Caller,
    origin,
    port::page_is_off,
    wire::{Body, Id, Refused, Reply, Valid},
};
use crate::{Daemon, access::DEVICE_LIFE, names};

/// The largest request to pair. It is small because anyone who reaches the port may send one.
const MAX_PAIRING_BYTES: usize = 4096;

/// The caller's own device, if it came with a cookie.
pub type Current = Option<Extension<Device>>;
type SetCookie = [(HeaderName, String); 1];

/// Browsers do not keep cookies apart by port, and a demo runs beside the real daemon.
fn cookie_name(daemon: &Daemon) -> String {
    format!("sayso-{}", daemon.port.address.map_or(0, |address| address.port()))
}

fn set_cookie(daemon: &Daemon, request: &HeaderMap, secret: &str) -> SetCookie {
    let life = cookie::time::Duration::seconds(if secret.is_empty() { 0 } else { DEVICE_LIFE.as_secs() as i64 });
    let cookie = Cookie::build((cookie_name(daemon), secret)).http_only(true).same_site(SameSite::Strict).path(BASE);
    [(header::SET_COOKIE, cookie.secure(origin::is_https(daemon.port.web(), request)).max_age(life).to_string())]
}

pub fn identify(daemon: &Daemon, request: &HeaderMap) -> anyhow::Result<Option<Device>> {
    // Another program's cookie on the same host may hold any byte.
    let lines = request.get_all(header::COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    let cookie = lines.flat_map(Cookie::split_parse).flatten().find(|cookie| cookie.name() == cookie_name(daemon));
    let device = cookie.map(|cookie| daemon.access.device_with_cookie(cookie.value())).transpose()?;
    Ok(device.flatten().map(|device| Device { current: true, ..device }))
}

/// Makes the browser that sent `request` a device.
pub fn enrol(daemon: &Daemon, request: &HeaderMap, name: &str, observe: bool) -> anyhow::Result<(SetCookie, Device)> {
    let (device, secret) = daemon.access.enrol(name, observe)?;
    Ok((set_cookie(daemon, request, &secret), device))
}

/// Makes a code that pairs one device, within five minutes. Unix socket only.
#[utoipa::path(post, path = "/pairings", request_body = NewPairing, responses((status = 200, body = Pairing)))]
pub async fn create_pairing(daemon: State, Body(new): Body<NewPairing>) -> Reply<Pairing> {
    let base = daemon.port.public_url().ok_or_else(|| page_is_off(&daemon.sessions.site.paths.config_file()))?;
    if daemon.settings.now().web.public_url != daemon.port.web().public_url {
        let message = "public_url has changed since the daemon started; run \"sayso daemon stop\", then pair again";
        return Err(Refusal::bad_request(message).into());
    }
    let (code, offer) = daemon.access.offer_pairing(new.observe)?;
    Ok(Json(Pairing { url: format!("{base}/pair#{code}"), code, expires_at: offer.expires_at }))
}

/// Swaps a pairing code for a cookie. It is the one route that needs no credential.
#[utoipa::path(post, path = "/devices", security(()), request_body = NewDevice, responses((status = 200, body = Device)))]
pub async fn pair_device(daemon: State, headers: HeaderMap, body: axum::body::Body) -> Result<Response, Refused> {
    let too_large = Refusal::new(ErrorCode::TooLarge, format!("a code and a name may have {MAX_PAIRING_BYTES} bytes"));
    let Body::<NewDevice>(new) = Body::parse(&axum::body::to_bytes(body, MAX_PAIRING_BYTES).await.or(Err(too_large))?)?;
    let offer = daemon.access.redeem_pairing(&new.code)?;
    if let Some(replaced) = identify(&daemon, &headers)? {
        daemon.access.revoke_device(&replaced.id)?;
    }
    let name = new.name.as_deref().map(str::trim).filter(|name| !name.is_empty()).unwrap_or("Paired device");
    let (cookie, device) = enrol(&daemon, &headers, name, offer.observe)?;
    Ok((cookie, Json(device)).into_response())
}

/// Every browser that is signed in, oldest first.
#[utoipa::path(get, path = "/devices", responses((status = 200, body = Vec<Device>)))]
pub async fn list_devices(daemon: State, current: Current) -> Reply<Vec<Device>> {
    let mark = |device: Device| Device { current: current.as_ref().is_some_and(|it| it.id == device.id), ..device };
    Ok(Json(daemon.access.devices()?.into_iter().map(mark).collect()))
}

/// Revokes a device, cuts its live connections, and returns it. On the port, a device may revoke only itself.
#[utoipa::path(delete, path = "/devices/{id}", params(("id" = String, Path)), responses((status = 200, body = Device)))]
pub async fn revoke_device(
    daemon: State,
    Extension(caller): Extension<Caller>,
    current: Current,
    headers: HeaderMap,
    Valid(id): Id,
) -> Result<Response, Refused> {
    let device = match current {
        Some(Extension(own)) if own.id == *id => own,
        _ if caller == Caller::User => resolve(&daemon.access.devices()?, &id)?.clone(),
        _ => {
            let message = "a device may sign only itself out; \"sayso devices revoke\" does the others";
            return Err(Refusal::new(ErrorCode::Forbidden, message).into());
        }
    };
    daemon.access.revoke_device(&device.id)?;
    Ok((device.current.then(|| set_cookie(&daemon, &headers, "")), Json(device)).into_response())
}

/// An id, or else a name or a prefix of an id. A device chooses its name, so no name can hide an id.
fn resolve<'a>(devices: &'a [Device], reference: &str) -> Result<&'a Device, Refusal> {
    let fits = |device: &&Device| device.name == reference || device.id.starts_with(&reference.to_lowercase());
    let exact = devices.iter().find(|device| device.id == reference);
    match (exact, &devices.iter().filter(fits).collect::<Vec<_>>()[..]) {
        (Some(device), _) | (None, &[device]) => Ok(device),
        (None, []) => {
            Err(Refusal::new(ErrorCode::NotFound, format!("there is no device \"{reference}\"; see \"sayso devices\"")))
        }
        (None, several) => {
            Err(names::ambiguous(reference, several.iter().map(|it| format!("{} ({})", it.id, it.name))))
        }
    }
}
