//! Who may come in through the port: tokens, and the browsers that are signed in or paired.

mod pairing;

use std::{collections::HashMap, sync::Mutex, time::Duration};

use anyhow::Result;
pub use pairing::Offer;
use pairing::Pairings;
use sayso_protocol::{
    Device, ErrorCode, NewToken, PushSubscription, Refusal, Token,
    limits::MAX_NAME_CHARS,
    text::{shortened, visible_line},
};
use sayso_system::{clock::unix_ms, random_hex};
use tokio::{sync::watch, time::Instant};

pub use crate::store::DEVICE_LIFE;
use crate::{lock, names, notify::Signer, store::Store};

const SECRET_BYTES: usize = 32;
const DEVICE_ID_BYTES: usize = 4;
const SIGN_IN_LIFE: Duration = Duration::from_secs(5 * 60);
/// The page says that it is looked at every 20 seconds, and one of those may be lost.
const LOOKING_LASTS_MS: i64 = 45_000;

pub struct Access {
    store: Store,
    /// The codes of sign-in links, each with the time at which it expires.
    sign_in_codes: Mutex<HashMap<String, Instant>>,
    pairings: Mutex<Pairings>,
    /// Ends the streams on the port, so that each must show its credential again.
    revocations: watch::Sender<()>,
}

impl Access {
    pub fn new(store: Store) -> Self {
        Self { store, sign_in_codes: Mutex::default(), pairings: Mutex::default(), revocations: watch::channel(()).0 }
    }

    /// Gives a receiver that changes at each later revocation.
    pub fn revocations(&self) -> watch::Receiver<()> {
        self.revocations.subscribe()
    }

    /// Ends the streams on the port, so that each caller must be let in again.
    pub fn cut_streams(&self) {
        self.revocations.send_replace(());
    }

    pub fn tokens(&self) -> Result<Vec<Token>> {
        self.store.tokens()
    }

    pub fn token_with_secret(&self, secret: &str) -> Result<Option<Token>> {
        self.store.token_with_secret(secret)
    }

    /// Gives the new token with its secret, which is never shown again.
    pub fn create_token(&self, NewToken { name, observe }: NewToken) -> Result<Token, Refusal> {
        names::check(&name)?;
        let secret = format!("sayso_{}", random_hex(SECRET_BYTES).map_err(Refusal::internal)?);
        let token = Token { name, observe, created_at: unix_ms(), token: None };
        if !self.store.add_token(&secret, &token).map_err(Refusal::internal)? {
            let fix = "choose another name, or \"sayso token revoke\" it";
            return Err(Refusal::bad_request(format!("a token is already called \"{}\"; {fix}", token.name)));
        }
        Ok(Token { token: Some(secret), ..token })
    }

    pub fn revoke_token(&self, name: &str) -> Result<(), Refusal> {
        if !self.store.remove_token(name).map_err(Refusal::internal)? {
            let message = format!("there is no token \"{name}\"; see \"sayso token ls\"");
            return Err(Refusal::new(ErrorCode::NotFound, message));
        }
        self.revocations.send_replace(());
        Ok(())
    }

    pub fn offer_sign_in(&self) -> Result<String> {
        let (code, mut codes) = (random_hex(SECRET_BYTES / 2)?, lock(&self.sign_in_codes));
        codes.retain(|_, expires| *expires > Instant::now());
        codes.insert(code.clone(), Instant::now() + SIGN_IN_LIFE);
        Ok(code)
    }

    /// Uses a sign-in code up, and says whether it was good.
    pub fn redeem_sign_in(&self, code: &str) -> bool {
        lock(&self.sign_in_codes).remove(code).is_some_and(|expires| expires >= Instant::now())
    }

    pub fn offer_pairing(&self, observe: bool) -> Result<(String, Offer)> {
        let code = pairing::new_code()?;
        let offer = lock(&self.pairings).offer(&code, observe, unix_ms());
        Ok((code, offer))
    }

    pub fn redeem_pairing(&self, typed: &str) -> Result<Offer, Refusal> {
        lock(&self.pairings).redeem(typed, unix_ms())
    }

    pub fn devices(&self) -> Result<Vec<Device>> {
        self.store.devices()
    }

    pub fn device_with_cookie(&self, secret: &str) -> Result<Option<Device>> {
        self.store.device_with_cookie(secret)
    }

    /// Gives the device, and a new secret for its cookie. A `known` one keeps its id and, if it may, its subscription.
    pub fn enrol(&self, known: Option<&Device>, name: &str, observe: bool) -> Result<(Device, String)> {
        let id = known.map_or_else(|| random_hex(DEVICE_ID_BYTES), |device| Ok(device.id.clone()))?;
        let (secret, now, push) = (random_hex(SECRET_BYTES)?, unix_ms(), !observe && known.is_some_and(|it| it.push));
        let name = shortened(&visible_line(name), MAX_NAME_CHARS);
        let device = Device { id, name, observe, created_at: now, last_seen_at: now, push, current: true };
        self.store.save_device(&secret, &device)?;
        if known.is_some_and(|before| before.observe != observe) {
            self.revocations.send_replace(());
        }
        Ok((device, secret))
    }

    /// Takes over the subscription with this endpoint from the device that this browser was before, and revokes that.
    pub fn claim_subscription(&self, device: Device, endpoint: &str) -> Result<Device> {
        let holder = self.store.subscriber(endpoint)?.filter(|(id, _)| *id != device.id);
        let Some((earlier, subscription)) = holder else { return Ok(device) };
        self.set_subscription(&device, Some(&subscription).filter(|_| !device.observe))?;
        self.revoke_device(&earlier)?;
        Ok(Device { push: !device.observe, ..device })
    }

    pub fn revoke_device(&self, id: &str) -> Result<()> {
        self.store.remove_devices(Some(id)).map(|()| self.revocations.send_replace(()))
    }

    /// Signs every browser out, and voids the codes that could sign one in.
    pub fn revoke_all_devices(&self) -> Result<()> {
        lock(&self.sign_in_codes).clear();
        *lock(&self.pairings) = Pairings::default();
        self.store.remove_devices(None).map(|()| self.revocations.send_replace(()))
    }

    pub fn push_key(&self) -> Result<String> {
        Ok(Signer::load(&self.store)?.public_key())
    }

    pub fn set_subscription(&self, device: &Device, subscription: Option<&PushSubscription>) -> Result<()> {
        self.store.set_subscription(&device.id, subscription)
    }

    pub fn set_looking(&self, device: &Device, looking: bool) -> Result<()> {
        self.store.set_looking_until(&device.id, if looking { unix_ms() + LOOKING_LASTS_MS } else { 0 })
    }
}
