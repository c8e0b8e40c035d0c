//! A lock for each of many things, which exists only while somebody holds it or waits for it.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Arc, Mutex, Weak},
};

use tokio::sync::{Mutex as Turnstile, OwnedMutexGuard};

use crate::lock;

#[derive(Default)]
pub struct Turnstiles<K>(Mutex<HashMap<K, Weak<Turnstile<()>>>>);

impl<K: Clone + Eq + Hash> Turnstiles<K> {
    pub async fn enter(&self, key: &K) -> OwnedMutexGuard<()> {
        let turnstile = {
            let mut all = lock(&self.0);
            all.retain(|_, turnstile| turnstile.strong_count() > 0);
            let turnstile = all.get(key).and_then(Weak::upgrade).unwrap_or_default();
            all.insert(key.clone(), Arc::downgrade(&turnstile));
            turnstile
        };
        turnstile.lock_owned().await
    }
}
