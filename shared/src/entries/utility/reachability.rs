//! Entries that test whether a host is reachable.

use crate::steps::prelude::*;

/// Succeeds if a host responds to an echo request.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "PING", name = "Ping a host", name_zh = "Ping 一台主机", family = Utility, icon = LuRadar)]
pub struct Ping {
    /// The name or IP address of the host.
    #[setting(xml = "hostname", label = "Host name or IP address", required)]
    pub server: Templated,
    /// A classic ping needs the `ping` program. A system ping uses it if possible, and otherwise TCP port 7.
    #[setting(xml = "pingtype")]
    pub ping_type: PingType,
    /// The number of echo requests of a classic ping. If empty, 2.
    #[setting(xml = "nbr_packets", legacy = "nbrpaquets", new = "2", when = "ping_type!=systemPing", integer)]
    pub packet_count: Templated,
    /// The timeout of a system ping. If empty, 300.
    #[setting(label = "Timeout (ms)", new = "3000", when = "ping_type!=classicPing", integer)]
    pub timeout: Templated,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
#[choice(exact)]
pub enum PingType {
    #[choice(code = "classicPing")]
    Classic,
    #[choice(code = "systemPing")]
    System,
    #[choice(code = "bothPings", label = "System, then classic")]
    Both,
}

/// Succeeds if a host accepts a TCP connection on a port. No data is sent.
#[derive(Clone, Debug, Step)]
#[step(entry, id = "TELNET", name = "Telnet a host", name_zh = "远程登录一台主机", family = Utility, icon = LuPlug)]
pub struct Telnet {
    /// The name or IP address of the host.
    #[setting(xml = "hostname", label = "Host name or IP address", required)]
    pub server: Templated,
    /// The port. If empty, 23.
    #[setting(new = "23", integer)]
    pub port: Templated,
    /// The timeout for connecting. If empty or 0, ten minutes.
    #[setting(label = "Timeout (ms)", new = "3000", integer)]
    pub timeout: Templated,
}

impl StepLogic for Ping {}

impl StepLogic for Telnet {}
