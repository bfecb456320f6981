//! Compute kernels on the simulated GPU, beside lavapipe in the same run.
//!
//! `cargo bench --bench compute`

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use vermilion_tests::kernels::{KERNELS, Kernel};
use vermilion_tests::vulkan::{Driver, Gpu, Options};

/// Each side reports its least time. They take turns, so that other load falls on both.
const ROUNDS: usize = 7;

fn main() -> Result<()> {
    let open = |driver| {
        Gpu::open_with(Options { driver, debug: "", ..Options::default() })
            .context("a driver is missing")
    };
    let gpus = [open(Driver::Vermilion)?, open(Driver::Lavapipe)?];
    println!("{:30}{:>14}{:>14}{:>18}", "", "Vermilion ms", "lavapipe ms", "relative speed");
    for kernel in KERNELS {
        let [ours, theirs] = measure(&gpus, &kernel)?.map(|time| time.as_secs_f64() * 1e3);
        println!("{:30}{ours:14.1}{theirs:14.1}{:18.2}", kernel.name, theirs / ours);
    }
    Ok(())
}

fn measure(gpus: &[Gpu; 2], kernel: &Kernel) -> Result<[Duration; 2]> {
    let sides = [kernel.prepare(&gpus[0])?, kernel.prepare(&gpus[1])?];
    let mut least = [Duration::MAX; 2];
    for _ in 0..ROUNDS {
        for (side, least) in sides.iter().zip(&mut least) {
            let start = Instant::now();
            side.pipeline.run(kernel.groups, &[])?;
            *least = start.elapsed().min(*least);
        }
    }
    ensure!(
        sides[0].outputs.words() == sides[1].outputs.words(),
        "{}: the results differ",
        kernel.name
    );
    Ok(least)
}
