//! IP addresses in CIDR blocks.

use super::{Verdict, patterns::Pattern};
use alloc::vec::Vec;
use core::net::IpAddr;
use ipnet::IpNet;

#[derive(Debug)]
pub(super) struct Network(IpNet);

impl Pattern for Network {
    type Subject<'a> = IpAddr;
    const FORM: &'static str =
        "a CIDR block such as \"10.0.0.0/8\", with no bit set after its prefix";

    fn parse(text: &str) -> Option<Network> {
        let (address, prefix) = text.split_once('/')?;
        let address: IpAddr = address.parse().ok()?;
        let block = IpNet::new(address, prefix.parse().ok()?).ok()?;
        (block.network() == address.to_canonical()).then_some(Network(block))
    }

    /// `::ffff:10.0.0.1` reaches `10.0.0.1`, and counts as that.
    fn subject(text: &str) -> Option<IpAddr> {
        text.parse().ok().map(|address: IpAddr| address.to_canonical())
    }

    fn test(&self, address: &IpAddr) -> Verdict {
        Some(self.0.contains(address))
    }

    fn covers(&self, other: &Network) -> bool {
        self.0.contains(&other.0)
    }

    fn merged(networks: Vec<Network>) -> Vec<Network> {
        let blocks = networks.into_iter().map(|network| network.0).collect();
        IpNet::aggregate(&blocks).into_iter().map(Network).collect()
    }
}
