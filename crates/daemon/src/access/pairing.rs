//! The short codes that pair a device. They live in memory only.

use std::collections::HashMap;

use sayso_protocol::{ErrorCode, Refusal};

/// Crockford's base 32, which has no two characters that look alike.
const ALPHABET: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const CODE_CHARS: usize = 8;
const CODE_LIFE_MS: i64 = 5 * 60_000;
/// For all callers together: behind a proxy they share one address, and a header that names another can be forged.
const MAX_FAILURES: usize = 10;
const FAILURE_MEMORY_MS: i64 = 60_000;

#[derive(Default)]
pub struct Pairings {
    offers: HashMap<String, Offer>,
    failed_at: Vec<i64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Offer {
    pub observe: bool,
    pub expires_at: i64,
}

pub fn new_code() -> anyhow::Result<String> {
    let random = hex::decode(sayso_system::random_hex(CODE_CHARS)?)?;
    Ok(random.iter().map(|&byte| char::from(ALPHABET[usize::from(byte) % ALPHABET.len()])).collect())
}

fn as_issued(typed: &str) -> String {
    typed.to_uppercase().replace([' ', '-'], "").replace('O', "0").replace(['I', 'L'], "1")
}

impl Pairings {
    /// Earlier failures are forgiven, since they were no guesses at this code.
    pub fn offer(&mut self, code: &str, observe: bool, now: i64) -> Offer {
        let offer = Offer { observe, expires_at: now + CODE_LIFE_MS };
        self.offers.retain(|_, offer| offer.expires_at > now);
        self.offers.insert(code.into(), offer);
        self.failed_at.clear();
        offer
    }

    /// Past the limit the right code is refused too, or guessing would go on.
    pub fn redeem(&mut self, typed: &str, now: i64) -> Result<Offer, Refusal> {
        self.failed_at.retain(|at| now - at < FAILURE_MEMORY_MS);
        if self.failed_at.len() >= MAX_FAILURES {
            let message = "too many wrong codes; wait a minute, or run \"sayso pair\" again";
            return Err(Refusal::new(ErrorCode::TooMany, message));
        }
        self.offers.remove(&as_issued(typed.trim())).filter(|offer| offer.expires_at > now).ok_or_else(|| {
            self.failed_at.push(now);
            Refusal::new(
                ErrorCode::Unauthorized,
                "that code is wrong, used or expired; run \"sayso pair\" for a new one",
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_forgives_look_alikes_and_expires() {
        let mut pairings = Pairings::default();
        pairings.offer("01AB01AB", false, 0);
        pairings.offer("22222222", false, 0);
        assert!(pairings.redeem(" olab-OIab\n", CODE_LIFE_MS - 1).is_ok());
        assert_eq!(pairings.redeem("22222222", CODE_LIFE_MS).unwrap_err().code, ErrorCode::Unauthorized);
    }

    #[test]
    fn the_limit_on_failures_lifts_after_a_minute() {
        let mut pairings = Pairings::default();
        pairings.offer("22222222", false, 0);
        (0..MAX_FAILURES).for_each(|_| drop(pairings.redeem("wrong", 0)));
        assert_eq!(pairings.redeem("22222222", FAILURE_MEMORY_MS - 1).unwrap_err().code, ErrorCode::TooMany);
        assert!(pairings.redeem("22222222", FAILURE_MEMORY_MS).is_ok());
    }
}
