//! Internet Address values, stored as the text that Java prints for them. Host names are never resolved.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::{ValueError, quote_text};

pub fn format_ip_address(address: IpAddr) -> String {
    match address.to_canonical() {
        IpAddr::V4(address) => address.to_string(),
        IpAddr::V6(address) => address.segments().map(|segment| format!("{segment:x}")).join(":"),
    }
}

fn parse_ip_address(text: &str) -> Result<IpAddr, ValueError> {
    let unbracketed = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    unbracketed.parse().map_err(|_| {
        ValueError::from_conversion(
            text,
            format!("{} is not an IP address, and host names are not resolved", quote_text(text)),
        )
    })
}

pub(super) fn normalize_ip_address(text: &str) -> Result<String, ValueError> {
    parse_ip_address(text).map(format_ip_address)
}

pub(super) fn to_number(text: &str) -> Result<u128, ValueError> {
    Ok(match parse_ip_address(text)? {
        IpAddr::V4(address) => address.to_bits().into(),
        IpAddr::V6(address) => address.to_bits(),
    })
}

/// A negative number is an IPv4 address that was stored as a signed 32-bit one.
pub(super) fn from_number(number: i64) -> String {
    format_ip_address(match number {
        ..=0xffff_ffff => Ipv4Addr::from_bits(number as u32).into(),
        _ => Ipv6Addr::from_bits(number as u128).into(),
    })
}
