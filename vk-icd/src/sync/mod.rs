//! Fences, semaphores and events.
//!
//! Fences and semaphores live on the host, where a queue's thread waits for and signals them.
//! Events are words of GPU memory, since packets set and wait for them.

mod event;
mod fence;
mod payload;
mod semaphore;

pub use event::Event;
pub use fence::Fence;
pub use semaphore::{Point, Semaphore};

fn enough(all: bool, mut signalled: impl Iterator<Item = bool>) -> bool {
    if all { signalled.all(|is| is) } else { signalled.any(|is| is) }
}
