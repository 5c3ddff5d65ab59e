//! The fast path: links that were verified before cost a look-up and no signature check.

use crate::VerifiedChain;
use mandat_core::ChainCache;
use quick_cache::{Weighter, sync::Cache};
use std::borrow::Borrow;
use std::hash::{Hash, Hasher};

/// The bytes that the cache may hold. Chains share their links, so it holds a good deal less.
const CAPACITY: u64 = 128 << 20;

/// Verified chains by their exact text, each with its ancestors'. It keeps signatures, never decisions.
pub(crate) struct VerifiedChains(Cache<ByText, VerifiedChain, ByBytes>);

impl VerifiedChains {
    pub fn new() -> Self {
        VerifiedChains(Cache::with_weighter(1024, CAPACITY, ByBytes))
    }

    /// For chains under a trusted root only: anyone can sign others, and so push these out.
    pub fn remember(&self, chain: &VerifiedChain) {
        if chain.has_new_links() {
            for chain in chain.with_ancestors().take_while(|chain| self.get(chain.text()).is_none())
            {
                self.0.insert(ByText(chain.clone()), chain);
            }
        }
    }
}

impl ChainCache for VerifiedChains {
    fn get(&self, text: &str) -> Option<VerifiedChain> {
        self.0.get(text)
    }

    fn meets_strangers(&self) -> bool {
        true
    }
}

/// A chain that stands for its text.
#[derive(Clone)]
struct ByText(VerifiedChain);

impl Borrow<str> for ByText {
    fn borrow(&self) -> &str {
        self.0.text()
    }
}

impl Hash for ByText {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.text().hash(hasher);
    }
}

impl PartialEq for ByText {
    fn eq(&self, other: &ByText) -> bool {
        self.0.text() == other.0.text()
    }
}

impl Eq for ByText {}

#[derive(Clone)]
struct ByBytes;

impl Weighter<ByText, VerifiedChain> for ByBytes {
    fn weight(&self, _: &ByText, chain: &VerifiedChain) -> u64 {
        chain.bytes_kept() as u64
    }
}
