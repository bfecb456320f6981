//! Any bytes, through the whole compiler, give code or a refusal.

#![no_main]

#[path = "../../tests/src/mutation/mod.rs"]
mod mutation;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use mutation::{Outcome, mutate, try_module};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

fuzz_target!(|spirv: &[u8]| match try_module(spirv) {
    Outcome::Compiled => {}
    Outcome::Refused(error) => assert!(!error.to_string().contains('\n'), "{error}"),
    Outcome::InternalError(error) => panic!("{error}"),
});

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut rng = SmallRng::seed_from_u64(seed.into());
    if rng.random_ratio(1, 10) {
        return fuzzer_mutate(data, size, max_size);
    }
    let mutant = mutate(&data[..size], &mut rng);
    let size = mutant.len().min(max_size);
    data[..size].copy_from_slice(&mutant[..size]);
    size
});
