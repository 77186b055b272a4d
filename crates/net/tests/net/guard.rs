//! The classifier alone. No test here opens a socket.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use carteiro_net::AddressGuard;
use ipnet::IpNet;

const REFUSED: &str = "
    0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
    192.31.196.0/24 192.52.193.0/24 192.88.99.0/24 192.168.0.0/16 192.175.48.0/24 198.18.0.0/15 198.51.100.0/24
    203.0.113.0/24 224.0.0.0/4 240.0.0.0/4
    ::/128 ::1/128 ::ffff:0:0/96 64:ff9b::/96 64:ff9b:1::/48 100::/64 100:0:0:1::/64 2001::/23 2001::/32 2001:db8::/32
    2002::/16 2620:4f:8000::/48 3fff::/20 5f00::/16 fc00::/7 fe80::/10 ::/96 ::ffff:0:0:0/96 fec0::/10 ff00::/8
    ::/3 4000::/2 8000::/1";

fn networks(text: &str) -> Vec<IpNet> {
    text.split_whitespace().map(|network| network.parse().unwrap()).collect()
}

fn step(address: IpAddr, by: i8) -> Option<IpAddr> {
    match address {
        IpAddr::V4(address) => address.to_bits().checked_add_signed(by.into()).map(Ipv4Addr::from_bits).map(Into::into),
        IpAddr::V6(address) => address.to_bits().checked_add_signed(by.into()).map(Ipv6Addr::from_bits).map(Into::into),
    }
}

#[test]
fn each_special_range_is_refused_at_both_edges() {
    for network in networks(REFUSED) {
        assert!(!AddressGuard::default().permits(network.network()), "the first address of {network}");
        assert!(!AddressGuard::default().permits(network.broadcast()), "the last address of {network}");
    }
}

#[test]
fn the_addresses_just_outside_each_range_are_permitted() {
    let refused = networks(REFUSED);
    let neighbours = refused.iter().flat_map(|network| [step(network.network(), -1), step(network.broadcast(), 1)]);
    let public: Vec<_> =
        neighbours.flatten().filter(|address| !refused.iter().any(|network| network.contains(address))).collect();
    assert_eq!(public.len(), 32 + 13, "IPv4 and IPv6 neighbours");
    for address in public {
        assert!(AddressGuard::default().permits(address), "{address}");
    }
}

#[test]
fn the_allow_list_exempts_and_the_deny_list_wins() {
    let guard = AddressGuard::new(networks("10.1.0.0/16 ::ffff:0:0/96"), networks("10.1.2.0/24 11.0.0.0/8"));
    let permits = |address: &str| guard.permits(address.parse().unwrap());
    assert!(permits("10.1.1.255") && permits("10.1.3.0") && permits("12.0.0.0"));
    assert!(!permits("10.2.0.0") && !permits("10.1.2.0") && !permits("11.0.0.1"));
    assert!(!permits("::ffff:10.1.2.3"), "a mapped address reaches the denied host");
}

#[test]
fn a_nat64_address_is_judged_by_the_ipv4_address_inside() {
    let guard = AddressGuard::new(networks("10.1.0.0/16"), networks("11.0.0.0/8 64:ff9b::13.0.0.0/104"));
    let permits = |address: &str| guard.permits(format!("64:ff9b::{address}").parse().unwrap());
    assert_eq!(["12.0.0.1", "10.1.0.1"].map(permits), [true; 2]);
    assert_eq!(["10.2.0.1", "127.0.0.1", "169.254.169.254", "11.0.0.1", "13.0.0.1"].map(permits), [false; 5]);
    assert!(!guard.permits("64:ff9b:1::12.0.0.1".parse().unwrap()), "a site's own prefix can be laid out in any way");
}
