//! Mutants of the corpus, each known by its seed.

use rand::SeedableRng;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::rngs::SmallRng;

use crate::corpus;
use crate::mutation::mutate;

/// Larger modules are picked less often, in proportion, so that each gets about as much time.
const SMALL_BYTES: usize = 4096;

pub struct Mutants {
    modules: Vec<(String, Vec<u8>)>,
    weights: WeightedIndex<f64>,
}

impl Mutants {
    pub fn of_corpus() -> Option<Self> {
        let modules = corpus::contents()?;
        let weights = modules.iter().map(|(_, bytes)| 1.0 / bytes.len().max(SMALL_BYTES) as f64);
        Some(Self { weights: WeightedIndex::new(weights).expect("there are modules"), modules })
    }

    /// The name of its original, and its bytes.
    pub fn get(&self, seed: u64) -> (&str, Vec<u8>) {
        let mut rng = SmallRng::seed_from_u64(seed);
        let (name, bytes) = &self.modules[self.weights.sample(&mut rng)];
        (name, mutate(bytes, &mut rng))
    }
}
