//! Damaged real shaders give code or a refusal.

use vermilion_tests::mutants::Mutants;
use vermilion_tests::mutation::{Outcome, try_module};

const COUNT: u64 = 3000;

#[test]
fn mutants_of_the_corpus() {
    let Some(mutants) = Mutants::of_corpus() else { return };
    let compiles = |seed: &u64| {
        let (original, mutant) = mutants.get(*seed);
        match std::panic::catch_unwind(|| try_module(&mutant)) {
            Ok(Outcome::Compiled) => true,
            Ok(Outcome::Refused(_)) => false,
            fault => panic!("seed {seed}, from {original}: {fault:?}"),
        }
    };
    let compiled = (0..COUNT).filter(compiles).count() as u64;
    assert!((COUNT / 4..COUNT * 3 / 4).contains(&compiled), "{compiled} of {COUNT} compiled");
}
