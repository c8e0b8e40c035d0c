//! A notice as a Web Push request: encrypted for one browser (RFC 8291) and signed by this daemon (RFC 8292).

use anyhow::{Context, Result};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use p256::{
    ecdsa::{Signature, SigningKey, VerifyingKey, signature::Signer as _},
    elliptic_curve::Generate,
};
use reqwest::{Client, RequestBuilder, Url, header};
use sayso_protocol::PushSubscription;
use sayso_system::clock::unix_ms;
use serde_json::json;

use super::{
    notice::{Kind, Notice},
    sealing::seal,
};
use crate::store::Store;

const MAX_ENDPOINT_BYTES: usize = 4096;
/// How long a push service keeps a notice for a device that is off, and how long a signature holds.
const LIFE_SECONDS: i64 = 12 * 3600;
/// Apple asks for no new token more often than this.
const TOKEN_STEP_SECONDS: i64 = 3600;
/// Push services demand a contact. `public_url` will not do: Apple refuses names such as `desk.local`, and takes this.
const CONTACT: &str = "mailto:sayso@example.com";
/// After a few pushes that show nothing, Safari and Firefox end the subscription.
const SERVICES_THAT_MUST_SHOW: [&str; 2] = [".push.apple.com", ".push.services.mozilla.com"];

pub struct Signer(SigningKey);

impl Signer {
    pub fn load(store: &Store) -> Result<Self> {
        let secret = store.push_key(|| SigningKey::generate().to_bytes().to_vec())?;
        SigningKey::from_slice(&secret).ok().map(Self).context("the push key in the database is damaged")
    }

    pub fn public_key(&self) -> String {
        BASE64.encode(self.0.verifying_key().to_sec1_point(false))
    }

    /// Equal claims give an equal token.
    fn authorization(&self, endpoint: &Url, now_seconds: i64) -> String {
        let claims = json!({
            "aud": endpoint.origin().ascii_serialization(),
            "exp": now_seconds - now_seconds % TOKEN_STEP_SECONDS + LIFE_SECONDS,
            "sub": CONTACT,
        });
        let signed =
            [json!({"typ": "JWT", "alg": "ES256"}), claims].map(|part| BASE64.encode(part.to_string())).join(".");
        let signature: Signature = self.0.sign(signed.as_bytes());
        format!("vapid t={signed}.{}, k={}", BASE64.encode(signature.to_bytes()), self.public_key())
    }
}

/// A subscription that has been checked.
pub struct Recipient {
    pub endpoint: Url,
    key: VerifyingKey,
    auth: [u8; 16],
}

impl Recipient {
    pub fn new(PushSubscription { endpoint, keys }: &PushSubscription) -> Result<Self> {
        let decode = |text: &str| BASE64.decode(text.trim_end_matches('=')).ok();
        let is_private = |url: &Url| url.scheme() == "https" || url.scheme() == "http" && sayso_ci::is_loopback(url);
        let has_login = |url: &Url| !url.username().is_empty() || url.password().is_some();
        Ok(Self {
            endpoint: (Url::parse(endpoint).ok())
                .filter(|url| endpoint.len() <= MAX_ENDPOINT_BYTES && is_private(url) && !has_login(url))
                .context(
                    "endpoint must be an https URL, or an http one on loopback, of at most 4 KiB and with no login",
                )?,
            key: decode(&keys.p256dh)
                .and_then(|point| VerifyingKey::from_sec1_bytes(&point).ok())
                .context("keys.p256dh must be a P-256 public key in base64url")?,
            auth: decode(&keys.auth)
                .and_then(|it| it.try_into().ok())
                .context("keys.auth must be 16 bytes in base64url")?,
        })
    }

    pub fn takes(&self, notice: &Notice) -> bool {
        let host = self.endpoint.host_str().unwrap_or_default();
        notice.kind != Kind::Settled || !SERVICES_THAT_MUST_SHOW.iter().any(|service| host.ends_with(service))
    }

    /// It has no `Topic`: for a device that is off, Google keeps the pushes of only four topics.
    pub fn request(&self, client: &Client, signer: &Signer, notice: &Notice) -> Result<RequestBuilder> {
        let Notice { kind, tag, path, full, buttons, .. } = notice;
        let mut payload = json!({"kind": kind, "tag": tag, "title": full.title, "body": full.body, "path": path});
        if !buttons.is_empty() {
            payload["buttons"] = json!(buttons);
        }
        let body = seal(&serde_json::to_vec(&payload)?, self.key.to_sec1_point(false).as_bytes(), &self.auth);
        let body = body.ok().context("the push cannot be encrypted")?;
        Ok((client.post(self.endpoint.clone()))
            .header(header::AUTHORIZATION, signer.authorization(&self.endpoint, unix_ms() / 1000))
            .header(header::CONTENT_ENCODING, "aes128gcm")
            .header(header::CONTENT_TYPE, "application/octet-stream")
            .header("TTL", LIFE_SECONDS)
            .header("Urgency", if notice.kind.needs_answer() { "high" } else { "normal" })
            .body(body))
    }
}

#[cfg(test)]
mod tests {
    use sayso_protocol::SubscriptionKeys;

    use super::*;

    fn recipient(endpoint: &str) -> Result<Recipient> {
        let p256dh = Signer(SigningKey::generate()).public_key();
        let keys = SubscriptionKeys { p256dh, auth: BASE64.encode([7; 16]) };
        Recipient::new(&PushSubscription { endpoint: endpoint.into(), keys })
    }

    #[test]
    fn an_endpoint_is_https_or_on_loopback() {
        for good in ["https://push.test/a", "http://127.0.0.1:9/a", "http://[::1]/a", "http://localhost/a"] {
            assert!(recipient(good).is_ok(), "{good}");
        }
        for bad in ["http://push.test/a", "http://localhost.test/", "ftp://localhost/", "https://me@push.test/", "a"] {
            assert!(recipient(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn safari_and_firefox_get_no_push_that_shows_nothing() {
        let (tag, full, outline, path, session, ask, buttons) = Default::default();
        let settled = Notice { kind: Kind::Settled, tag, full, outline, path, session, ask, buttons };
        assert!(recipient("https://push.test/a").unwrap().takes(&settled));
        for endpoint in ["https://web.push.apple.com/a", "https://updates.push.services.mozilla.com/a"] {
            let strict = recipient(endpoint).unwrap();
            assert!(!strict.takes(&settled) && strict.takes(&Notice { kind: Kind::Ask, ..settled.clone() }));
        }
    }

    #[test]
    fn a_token_is_renewed_once_an_hour() {
        let (signer, endpoint) = (Signer(SigningKey::generate()), Url::parse("https://push.test/a").unwrap());
        let [first, same_hour, next_hour] = [3600, 7199, 7200].map(|now| signer.authorization(&endpoint, now));
        assert!(first == same_hour && first != next_hour);
    }
}
