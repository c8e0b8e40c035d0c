use std::time::{SystemTime, UNIX_EPOCH};

use rustix::time::{ClockId, clock_gettime};

/// Milliseconds on a clock that never jumps and that all processes of the machine share.
pub fn monotonic_ms() -> u64 {
    let now = clock_gettime(ClockId::Monotonic);
    now.tv_sec as u64 * 1000 + now.tv_nsec as u64 / 1_000_000
}

/// Milliseconds since the Unix epoch.
pub fn unix_ms() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
        + crate::chaos::clock_offset_ms()
}

/// Gives the moment at which today began in this process's time zone, in milliseconds since the Unix epoch.
pub fn midnight_ms() -> i64 {
    let now = unix_ms() / 1000;
    // SAFETY: all zeroes are a valid `tm`, and both calls use only the values that they are given.
    let midnight = unsafe {
        let mut local: libc::tm = std::mem::zeroed();
        libc::localtime_r(&now, &mut local);
        libc::mktime(&mut libc::tm { tm_hour: 0, tm_min: 0, tm_sec: 0, tm_isdst: -1, ..local })
    };
    midnight * 1000
}
