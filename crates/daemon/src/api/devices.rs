//! Pairing, listing and revoking the browsers that are signed in.

use axum::{
    Extension, Json,
    http::{HeaderMap, HeaderName, header},
    response::{AppendHeaders, IntoResponse, Response},
};
use cookie::{Cookie, SameSite};
use sayso_protocol::{Device, ErrorCode, NewDevice, NewPairing, Pairing, Refusal};

use super::{
    BASE, State,
    access::Caller,
    origin, port,
    wire::{Body, Id, Refused, Reply, Valid},
};
use crate::{Daemon, access::DEVICE_LIFE, names};

/// The largest request to pair. It is small because anyone who reaches the port may send one.
const MAX_PAIRING_BYTES: usize = 4096;

/// The caller's own device, if it came with a cookie.
pub type Current = Option<Extension<Device>>;
type SetCookies = AppendHeaders<[(HeaderName, String); 2]>;

/// Browsers do not keep cookies apart by port, and a demo runs beside the real daemon.
fn cookie_name(daemon: &Daemon) -> String {
    format!("sayso-{}", daemon.port.now().address.map_or(0, |address| address.port()))
}

/// The secret goes only to the API. So a second cookie, which is no credential, tells a sign-in link who has come.
fn id_cookie_name(daemon: &Daemon) -> String {
    cookie_name(daemon) + "-device"
}

fn set_cookies(daemon: &Daemon, request: &HeaderMap, secret: &str, id: &str) -> SetCookies {
    let life = cookie::time::Duration::seconds(if secret.is_empty() { 0 } else { DEVICE_LIFE.as_secs() as i64 });
    let cookies = [
        Cookie::build((cookie_name(daemon), secret)).same_site(SameSite::Strict).path(BASE),
        Cookie::build((id_cookie_name(daemon), id)).same_site(SameSite::Lax).path("/sign-in"),
    ];
    let is_https = origin::is_https(daemon.port.now().web(), request);
    AppendHeaders(cookies.map(|it| (header::SET_COOKIE, it.http_only(true).secure(is_https).max_age(life).to_string())))
}

fn cookie(request: &HeaderMap, name: &str) -> Option<String> {
    // Another program's cookie on the same host may hold any byte.
    let lines = request.get_all(header::COOKIE).iter().map(|line| String::from_utf8_lossy(line.as_bytes()));
    lines.flat_map(Cookie::split_parse).flatten().find(|cookie| cookie.name() == name).map(|it| it.value().into())
}

pub fn identify(daemon: &Daemon, request: &HeaderMap) -> anyhow::Result<Option<Device>> {
    let device = cookie(request, &cookie_name(daemon)).map(|it| daemon.access.device_with_cookie(&it)).transpose()?;
    Ok(device.flatten().map(|device| Device { current: true, ..device }))
}

/// Gives the device that a browser says it is. Only one that has brought a good sign-in code may be believed.
pub fn recognise(daemon: &Daemon, request: &HeaderMap) -> anyhow::Result<Option<Device>> {
    let id = cookie(request, &id_cookie_name(daemon));
    Ok(identify(daemon, request)?.or(daemon.access.devices()?.into_iter().find(|it| Some(&it.id) == id.as_ref())))
}

/// Signs in the browser that sent `request`. If it is a `known` device, it stays that one.
pub fn enrol(
    daemon: &Daemon,
    request: &HeaderMap,
    known: Option<&Device>,
    name: &str,
    observe: bool,
) -> anyhow::Result<(SetCookies, Device)> {
    let (device, secret) = daemon.access.enrol(known, name, observe)?;
    Ok((set_cookies(daemon, request, &secret, &device.id), device))
}

/// Makes a code that pairs one device, within five minutes. Unix socket only.
#[utoipa::path(post, path = "/pairings", request_body = NewPairing, responses((status = 200, body = Pairing)))]
pub async fn create_pairing(daemon: State, Body(new): Body<NewPairing>) -> Reply<Pairing> {
    if let Some(url) = &new.public_url {
        daemon.settings.save_public_url(url).await?;
    }
    let port = port::follow(&daemon).await;
    let base = port.public_url().ok_or_else(|| port.why_closed(&daemon.sessions.site.paths.config_file()))?;
    let (code, offer) = daemon.access.offer_pairing(new.observe)?;
    Ok(Json(Pairing { url: format!("{base}/pair#{code}"), code, expires_at: offer.expires_at }))
}

/// Swaps a pairing code for a cookie. It is the one route that needs no credential.
#[utoipa::path(post, path = "/devices", security(()), request_body = NewDevice, responses((status = 200, body = Device)))]
pub async fn pair_device(daemon: State, headers: HeaderMap, body: axum::body::Body) -> Result<Response, Refused> {
    let too_large = Refusal::new(ErrorCode::TooLarge, format!("a code and a name may have {MAX_PAIRING_BYTES} bytes"));
    let Body::<NewDevice>(new) = Body::parse(&axum::body::to_bytes(body, MAX_PAIRING_BYTES).await.or(Err(too_large))?)?;
    let offer = daemon.access.redeem_pairing(&new.code)?;
    let name = new.name.as_deref().map(str::trim).filter(|name| !name.is_empty());
    let known = identify(&daemon, &headers)?;
    let name = name.or(known.as_ref().map(|device| device.name.as_str())).unwrap_or("Paired device");
    let (cookie, device) = enrol(&daemon, &headers, known.as_ref(), name, offer.observe)?;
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
    Ok((device.current.then(|| set_cookies(&daemon, &headers, "", "")), Json(device)).into_response())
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
