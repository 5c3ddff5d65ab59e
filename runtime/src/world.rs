//! Where randomness comes from, and the pair of it and a clock that everything is run with.

use crate::{Clock, Key, SystemClock};
use chacha20::ChaCha20Rng;
use chacha20::rand_core::{Rng, SeedableRng};
use mandat_core::Stamp;
use std::sync::{Arc, Mutex, PoisonError};
use zeroize::Zeroizing;

/// The time and the randomness that the core takes as parameters.
#[derive(Clone)]
pub(crate) struct World {
    pub clock: Arc<dyn Clock>,
    /// Without one, every byte comes from the operating system, so a fork never repeats any.
    seeded: Option<Arc<Mutex<ChaCha20Rng>>>,
}

impl World {
    pub fn system() -> World {
        World { clock: Arc::new(SystemClock), seeded: None }
    }

    pub fn seeded(clock: Arc<dyn Clock>, seed: u64) -> World {
        World { clock, seeded: Some(Arc::new(Mutex::new(ChaCha20Rng::seed_from_u64(seed)))) }
    }

    pub fn fill(&self, bytes: &mut [u8]) {
        match &self.seeded {
            Some(generator) => {
                generator.lock().unwrap_or_else(PoisonError::into_inner).fill_bytes(bytes)
            }
            #[allow(clippy::expect_used, reason = "nothing can be done safely without randomness")]
            None => getrandom::fill(bytes).expect("the operating system gives no random bytes"),
        }
    }

    pub fn stamp(&self) -> Stamp {
        let mut nonce = [0; 16];
        self.fill(&mut nonce);
        Stamp { now: self.clock.now(), nonce }
    }

    pub fn key(&self) -> Key {
        let mut seed = Zeroizing::new([0; 32]);
        self.fill(&mut *seed);
        Key::from_seed(&seed)
    }
}
