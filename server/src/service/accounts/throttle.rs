//! Limits the rate of failed logins, with the generic cell rate algorithm.
//!
//! Invariant: memory is fixed. Keys are hashed into a table with a secret seed and are never evicted, so a flood of
//! names or addresses can neither grow the table nor reset a counter.

use std::hash::{BuildHasher, RandomState};
use std::net::{IpAddr, Ipv6Addr};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::service::{ErrorKind, ServiceError, ServiceResult};

const SLOT_COUNT: usize = 1 << 15;

struct RateLimit {
    burst: u32,
    /// The time in which one more attempt becomes available.
    interval: Duration,
}

/// For one address; for one name from one address; and for one name. One address cannot exhaust the last, and so cannot
/// lock a user out elsewhere.
const LIMITS: [RateLimit; 3] = [
    RateLimit { burst: 30, interval: Duration::from_secs(10) },
    RateLimit { burst: 5, interval: Duration::from_secs(60) },
    RateLimit { burst: 50, interval: Duration::from_secs(30) },
];

pub struct LoginThrottle {
    start_time: Instant,
    hasher: RandomState,
    /// For each limit and slot, the time since `start_time` at which its whole burst is available again.
    recovery_times: Mutex<Vec<Duration>>,
}

/// An attempt that counts as failed unless it is passed to [`LoginThrottle::record_success`].
pub struct Attempt {
    slots: Vec<usize>,
}

impl Default for LoginThrottle {
    fn default() -> Self {
        let recovery_times = Mutex::new(vec![Duration::ZERO; LIMITS.len() * SLOT_COUNT]);
        Self { start_time: Instant::now(), hasher: RandomState::new(), recovery_times }
    }
}

impl LoginThrottle {
    /// Counts an attempt before it is verified, so that concurrent attempts cannot exceed a limit.
    pub fn begin_attempt(&self, address: IpAddr, name: Option<&str>) -> ServiceResult<Attempt> {
        let network = get_network(address);
        let mut hashes = vec![self.hasher.hash_one(network)];
        if let Some(name) = name.map(str::to_lowercase) {
            hashes.extend([self.hasher.hash_one((network, &name)), self.hasher.hash_one(&name)]);
        }
        let to_slot = |(limit_index, hash): (usize, u64)| limit_index * SLOT_COUNT + hash as usize % SLOT_COUNT;
        let slots: Vec<usize> = hashes.into_iter().enumerate().map(to_slot).collect();
        let now = self.start_time.elapsed();
        let mut recovery_times = self.recovery_times.lock();
        let compute_delay = |(slot, limit): (&usize, &RateLimit)| {
            recovery_times[*slot].saturating_sub(now + limit.interval * (limit.burst - 1))
        };
        let delay = slots.iter().zip(&LIMITS).map(compute_delay).max().unwrap_or_default();
        if !delay.is_zero() {
            let message = format!("Too many failed logins. Try again in {} seconds.", delay.as_secs() + 1);
            return Err(ServiceError::new(ErrorKind::Throttled, message));
        }
        for (slot, limit) in slots.iter().zip(&LIMITS) {
            recovery_times[*slot] = recovery_times[*slot].max(now) + limit.interval;
        }
        Ok(Attempt { slots })
    }

    pub fn record_success(&self, attempt: Attempt) {
        let mut recovery_times = self.recovery_times.lock();
        for (slot, limit) in attempt.slots.into_iter().zip(&LIMITS) {
            recovery_times[slot] = recovery_times[slot].saturating_sub(limit.interval);
        }
    }
}

/// One IPv6 client controls a whole /64.
fn get_network(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() & (u128::MAX << 64)).into(),
        address => address,
    }
}
