//! Logs how long each pass takes.

use std::time::Instant;

use log::Level;

/// `RUST_LOG=time` shows these messages alone.
pub const TIME_TARGET: &str = "time";

/// Reads no clock unless somebody listens.
pub struct Stopwatch(Option<Instant>);

impl Stopwatch {
    #[inline]
    pub fn start() -> Self {
        Self(log::log_enabled!(target: TIME_TARGET, Level::Debug).then(Instant::now))
    }

    /// Gives a pass the time since the last lap.
    #[inline]
    pub fn lap(&mut self, pass: &str) {
        if let Some(start) = &mut self.0 {
            report(pass, start);
        }
    }
}

#[cold]
fn report(pass: &str, start: &mut Instant) {
    log::debug!(target: TIME_TARGET, "{pass}: {:.2} µs", start.elapsed().as_secs_f64() * 1e6);
    *start = Instant::now();
}
