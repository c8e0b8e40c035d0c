//! Encrypting a push for one browser, as one record (RFC 8291 and RFC 8188).

use ring::{
    aead::{AES_128_GCM, Aad, LessSafeKey, Nonce, UnboundKey},
    agreement::{ECDH_P256, EphemeralPrivateKey, UnparsedPublicKey, agree_ephemeral},
    error::Unspecified,
    hkdf::{HKDF_SHA256, Prk, Salt},
    rand::{SystemRandom, generate},
};

/// It must exceed the record's length (RFC 8291, section 4).
const RECORD_SIZE: u32 = 4096;
const LAST_RECORD_MARK: u8 = 2;

/// `their_key` is an uncompressed P-256 point.
pub fn seal(message: &[u8], their_key: &[u8], auth: &[u8; 16]) -> Result<Vec<u8>, Unspecified> {
    let random = SystemRandom::new();
    let (own_secret, salt) =
        (EphemeralPrivateKey::generate(&ECDH_P256, &random)?, generate::<[u8; 16]>(&random)?.expose());
    let own_key = own_secret.compute_public_key()?.as_ref().to_vec();
    let theirs = UnparsedPublicKey::new(&ECDH_P256, their_key);
    let shared = agree_ephemeral(own_secret, &theirs, |shared| Salt::new(HKDF_SHA256, auth).extract(shared))?;
    let keying = Salt::new(HKDF_SHA256, &salt).extract(&derived(&shared, &[b"WebPush: info\0", their_key, &own_key])?);
    let key = UnboundKey::new(&AES_128_GCM, &derived(&keying, &[b"Content-Encoding: aes128gcm\0"])?[..16])?;
    let nonce = Nonce::try_assume_unique_for_key(&derived(&keying, &[b"Content-Encoding: nonce\0"])?[..12])?;
    let mut record = [message, &[LAST_RECORD_MARK]].concat();
    LessSafeKey::new(key).seal_in_place_append_tag(nonce, Aad::empty(), &mut record)?;
    Ok([&salt[..], &RECORD_SIZE.to_be_bytes(), &[own_key.len() as u8], &own_key, &record].concat())
}

/// A shorter output of HKDF is the start of a longer one.
fn derived(from: &Prk, purpose: &[&[u8]]) -> Result<[u8; 32], Unspecified> {
    let mut bytes = [0; 32];
    from.expand(purpose, HKDF_SHA256)?.fill(&mut bytes).map(|()| bytes)
}
