//! Which addresses a request may go to.
//!
//! The tables follow IANA's special-purpose registries as of 2026-07-18, with multicast added.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    sync::Arc,
};

use ipnet::{IpNet, Ipv4Net, Ipv6Net};

const fn v4(a: u8, b: u8, c: u8, prefix: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, 0), prefix)
}

const fn v6(a: u16, b: u16, c: u16, prefix: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(a, b, c, 0, 0, 0, 0, 0), prefix)
}

const SPECIAL_V4: [Ipv4Net; 18] = [
    v4(0, 0, 0, 8),       // this network
    v4(10, 0, 0, 8),      // private
    v4(100, 64, 0, 10),   // carrier-grade NAT
    v4(127, 0, 0, 8),     // loopback
    v4(169, 254, 0, 16),  // link-local, where cloud metadata lives
    v4(172, 16, 0, 12),   // private
    v4(192, 0, 0, 24),    // protocol assignments
    v4(192, 0, 2, 24),    // documentation
    v4(192, 31, 196, 24), // AS112
    v4(192, 52, 193, 24), // multicast tunnelling
    v4(192, 88, 99, 24),  // 6to4 relays
    v4(192, 168, 0, 16),  // private
    v4(192, 175, 48, 24), // AS112
    v4(198, 18, 0, 15),   // benchmarking
    v4(198, 51, 100, 24), // documentation
    v4(203, 0, 113, 24),  // documentation
    v4(224, 0, 0, 4),     // multicast
    v4(240, 0, 0, 4),     // reserved, and broadcast
];

/// Everything outside it is refused, which covers each standard way of wrapping an IPv4 address but 6to4 and Teredo.
const GLOBAL_UNICAST_V6: Ipv6Net = v6(0x2000, 0, 0, 3);

/// On a network with only IPv6, the name server wraps each IPv4 address in this prefix, and a gateway unwraps it.
const NAT64: Ipv6Net = v6(0x64, 0xff9b, 0, 96);

const SPECIAL_V6: [Ipv6Net; 5] = [
    v6(0x2001, 0, 0, 23),         // protocol assignments, Teredo among them
    v6(0x2001, 0xdb8, 0, 32),     // documentation
    v6(0x2002, 0, 0, 16),         // 6to4
    v6(0x2620, 0x4f, 0x8000, 48), // AS112
    v6(0x3fff, 0, 0, 20),         // documentation
];

/// Permits public addresses and the operator's `allow` list, less the operator's `deny` list.
#[derive(Clone, Debug, Default)]
pub struct AddressGuard {
    allow: Arc<[IpNet]>,
    deny: Arc<[IpNet]>,
    /// It permits nothing outside `allow`.
    refuses_public: bool,
}

impl AddressGuard {
    pub fn new(allow: Vec<IpNet>, deny: Vec<IpNet>) -> Self {
        Self { allow: allow.into(), deny: deny.into(), refuses_public: false }
    }

    /// The same guard, for requests that may go only to the networks that the operator has allowed by name.
    pub fn only_allowed(&self) -> Self {
        Self { refuses_public: true, ..self.clone() }
    }

    pub fn permits(&self, address: IpAddr) -> bool {
        let within = |networks: &[IpNet], address: IpAddr| networks.iter().any(|network| network.contains(&address));
        let host = match address {
            IpAddr::V6(address) if NAT64.contains(&address) => Ipv4Addr::from_bits(address.to_bits() as u32).into(),
            _ => address,
        };
        // A mapped address reaches its IPv4 host too, so a denial of that host covers it.
        let denied = within(&self.deny, address) || within(&self.deny, host.to_canonical());
        !denied
            && ((is_public(host) && !self.refuses_public) || within(&self.allow, host) || within(&self.allow, address))
    }
}

fn is_public(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => !SPECIAL_V4.iter().any(|network| network.contains(&address)),
        IpAddr::V6(address) => {
            GLOBAL_UNICAST_V6.contains(&address) && !SPECIAL_V6.iter().any(|network| network.contains(&address))
        }
    }
}
