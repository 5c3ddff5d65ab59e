//! The fast path: links that were verified before cost a look-up and no signature check.

use crate::{VerifiedChain, VerifiedLink};
use mandat_core::LinkCache;
use quick_cache::{Equivalent, Weighter, sync::Cache};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// Roughly the bytes that the cache may hold.
const CAPACITY: u64 = 64 << 20;
/// What a link takes besides its text: its keys, terms and authority.
const LINK_OVERHEAD: u64 = 2048;

/// Verified links by their exact text. It keeps signatures, never decisions.
pub(crate) struct VerifiedLinks(Cache<Text<Arc<str>>, Arc<VerifiedLink>, ByChainLength>);

impl VerifiedLinks {
    pub fn new() -> Self {
        VerifiedLinks(Cache::with_weighter(1024, CAPACITY, ByChainLength))
    }

    /// For chains under a trusted root only: anyone can sign others, and so push these out.
    pub fn remember(&self, chain: &VerifiedChain) {
        if chain.has_new_links() {
            for link in chain.links().iter().filter(|link| self.get(link.text()).is_none()) {
                self.0.insert(Text(link.text().clone()), link.clone());
            }
        }
    }
}

impl LinkCache for VerifiedLinks {
    fn get(&self, text: &str) -> Option<Arc<VerifiedLink>> {
        self.0.get(&Text(text))
    }
}

/// Compared whole, but hashed by its end alone: that is a signature, which is as good as random.
#[derive(Clone, PartialEq, Eq)]
struct Text<T>(T);

impl<T: AsRef<str>> Hash for Text<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.as_ref().as_bytes().last_chunk::<32>().hash(hasher);
    }
}

impl Equivalent<Text<Arc<str>>> for Text<&str> {
    fn equivalent(&self, kept: &Text<Arc<str>>) -> bool {
        *self.0 == *kept.0
    }
}

#[derive(Clone)]
struct ByChainLength;

impl Weighter<Text<Arc<str>>, Arc<VerifiedLink>> for ByChainLength {
    fn weight(&self, _: &Text<Arc<str>>, link: &Arc<VerifiedLink>) -> u64 {
        LINK_OVERHEAD + 2 * link.chain_bytes() as u64
    }
}
