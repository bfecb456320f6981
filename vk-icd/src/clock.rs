//! Calibrated timestamps: the GPU's clock beside the host's.

use std::mem::MaybeUninit;
use std::time::Instant;

use ash::vk::{self, TimeDomainKHR as Domain};
use rustix::time::{ClockId, clock_gettime};

use crate::Result;
use crate::device::Device;
use crate::ffi::List;

const NANOSECONDS: u64 = 1_000_000_000;

pub fn domains(list: List<Domain>) -> Result {
    list.fill([Domain::DEVICE, Domain::CLOCK_MONOTONIC, Domain::CLOCK_MONOTONIC_RAW])
}

/// Gives the most nanoseconds that can lie between any two of the readings.
pub fn read(
    device: &Device,
    infos: &[vk::CalibratedTimestampInfoKHR],
    readings: &mut [MaybeUninit<u64>],
) -> Result<u64> {
    let of_host = |clock| {
        let now = clock_gettime(clock);
        now.tv_sec as u64 * NANOSECONDS + now.tv_nsec as u64
    };
    let start = Instant::now();
    for (info, reading) in infos.iter().zip(readings) {
        reading.write(match info.time_domain {
            Domain::DEVICE => device.gpu.timestamp()?,
            Domain::CLOCK_MONOTONIC_RAW => of_host(ClockId::MonotonicRaw),
            _ => of_host(ClockId::Monotonic),
        });
    }
    let longest_tick = NANOSECONDS.div_ceil(device.physical.chip.timestamp_frequency);
    Ok(start.elapsed().as_nanos() as u64 + longest_tick)
}
