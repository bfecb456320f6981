//! Memory as the interpreter sees it: what each byte held at the start, and what it holds now.
//!
//! Only the words that are touched are kept. The rest hold a float between 0 and 1 that follows
//! from their address, which is also what textures are made of.

use std::collections::BTreeSet;
use std::ops::Range;

use gpu_sim::memory::PAGE_SIZE;
use nir::interpret::{Datum, Doubt};
use rustc_hash::FxHashMap;

/// What a driver would fill. It is zero where nothing has been put.
pub const TABLES: Range<u64> = 1 << 32..2 << 32;
/// Push constants, vertices, buffers and images, each in 4 GiB of its own.
pub const RESOURCES: Range<u64> = 2 << 32..1 << 44;
/// Any address in here is good.
pub const DEVICE_MEMORY: Range<u64> = 1 << 44..(1 << 44) + (1 << 40);
/// Workgroup memory is kept here, and is no part of the simulator's address space.
pub const SHARED: u64 = 1 << 60;

pub type Page = [u8; PAGE_SIZE as usize];

/// Mixes the bits of a number well.
pub fn scramble(number: u64) -> u64 {
    let mixed = (number ^ number >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    mixed ^ mixed >> 32
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// Nothing has looked at it, so it may yet be given any value.
    Open,
    Given,
    /// With its place in the scalar that was stored, and the size and the doubt of that.
    Stored {
        index: u8,
        size: u8,
        doubt: Doubt,
    },
}

/// Who has read a word, or written it, since the last barrier.
#[derive(Clone, Copy, Default)]
struct Visit {
    epoch: u32,
    /// `None` for several.
    invocation: Option<u32>,
    bytes: u8,
}

struct Word {
    initial: [u8; 4],
    current: [u8; 4],
    origins: [Origin; 4],
    /// By readers, and by writers.
    visits: [Visit; 2],
}

#[derive(Default)]
pub struct Memory {
    seed: u64,
    words: FxHashMap<u64, Word>,
    /// Counts barriers and workgroups.
    epoch: u32,
    first_epoch_of_group: u32,
    /// The words that two invocations have touched in no set order, one of them to write.
    pub raced: BTreeSet<u64>,
    /// Those of an earlier run on the same inputs. Nothing is known of what they hold.
    distrusted: BTreeSet<u64>,
}

/// The words of an access: the address of each, its bytes, and the first one's place in the scalar.
fn pieces(address: u64, size: usize) -> impl Iterator<Item = (u64, Range<usize>, usize)> {
    let end = address + size as u64;
    (address & !3..end).step_by(4).map(move |word| {
        let first = address.max(word);
        (word, (first - word) as usize..(end - word).min(4) as usize, (first - address) as usize)
    })
}

impl Memory {
    pub fn new(seed: u64, distrusted: BTreeSet<u64>) -> Self {
        Self { seed: scramble(seed), epoch: 1, distrusted, ..Self::default() }
    }

    /// What the word at this address holds, unless it has been given another value.
    #[inline]
    pub fn filler(&self, address: u64) -> u32 {
        const ONE: f32 = (1 << f32::MANTISSA_DIGITS) as f32;
        if address < TABLES.end {
            return 0;
        }
        let fraction = scramble(self.seed ^ address) >> (64 - f32::MANTISSA_DIGITS);
        (fraction as u32 as f32 / ONE).to_bits()
    }

    pub fn start_workgroup(&mut self) {
        self.words.retain(|&address, _| address < SHARED);
        self.pass_barrier();
        self.first_epoch_of_group = self.epoch;
    }

    pub fn pass_barrier(&mut self) {
        self.epoch += 1;
    }

    fn word(&mut self, address: u64) -> &mut Word {
        let initial = self.filler(address).to_le_bytes();
        let origin = match address < SHARED {
            true => Origin::Open,
            false => Origin::Stored { index: 0, size: 1, doubt: Doubt::Total },
        };
        self.words.entry(address).or_insert(Word {
            initial,
            current: initial,
            origins: [origin; 4],
            visits: Default::default(),
        })
    }

    /// Sets what whole words hold at the start.
    pub fn give(&mut self, address: u64, words: &[u32]) {
        for (address, value) in (address..).step_by(4).zip(words) {
            let word = self.word(address);
            (word.initial, word.current) = (value.to_le_bytes(), value.to_le_bytes());
            word.origins = [Origin::Given; 4];
        }
    }

    /// Notes an access, and gives its word.
    fn visit(&mut self, address: u64, bytes: &Range<usize>, who: u32, writes: bool) -> &mut Word {
        let (epoch, group) = (self.epoch, self.first_epoch_of_group);
        let bytes = (1 << bytes.end) - (1 << bytes.start);
        let visits = &mut self.word(address).visits;
        let is_unordered = |other: &Visit| {
            let is_concurrent = other.epoch == epoch && other.invocation != Some(who);
            other.bytes & bytes != 0 && (is_concurrent || other.epoch < group)
        };
        let races = is_unordered(&visits[1]) || (writes && is_unordered(&visits[0]));
        let own = &mut visits[usize::from(writes)];
        *own = match own.epoch == epoch {
            true => {
                let invocation = own.invocation.filter(|&other| other == who);
                Visit { epoch, invocation, bytes: own.bytes | bytes }
            }
            false => Visit { epoch, invocation: Some(who), bytes },
        };
        if races {
            self.raced.insert(address);
        }
        self.words.get_mut(&address).expect("it has just been made")
    }

    /// Bytes that nothing has looked at get those of `make_up`.
    pub fn load(
        &mut self,
        address: u64,
        size: usize,
        who: u32,
        make_up: impl Fn() -> u64,
    ) -> Datum {
        for (address, bytes, first) in pieces(address, size) {
            let word = self.visit(address, &bytes, who, false);
            if word.origins[bytes.clone()].contains(&Origin::Open) {
                for (at, &byte) in bytes.zip(&make_up().to_le_bytes()[first..]) {
                    if word.origins[at] == Origin::Open {
                        (word.initial[at], word.current[at]) = (byte, byte);
                        word.origins[at] = Origin::Given;
                    }
                }
            }
        }
        self.read(address, size)
    }

    fn read(&self, address: u64, size: usize) -> Datum {
        let (mut bits, mut doubts, mut is_whole) = ([0; 8], [Doubt::None; 8], true);
        for (address, bytes, first) in pieces(address, size) {
            let word = &self.words[&address];
            for (at, place) in bytes.zip(first..) {
                bits[place] = word.current[at];
                if self.distrusted.contains(&address) {
                    doubts[place] = Doubt::Total;
                } else if let Origin::Stored { index, size: stored, doubt } = word.origins[at] {
                    doubts[place] = doubt;
                    is_whole &=
                        doubt == Doubt::None || (index, stored) == (place as u8, size as u8);
                }
            }
        }
        let is_whole = is_whole && doubts[..size].iter().all(|&doubt| doubt == doubts[0]);
        Datum { bits: u64::from_le_bytes(bits), doubt: doubts[0] }.only_if(is_whole)
    }

    pub fn store(&mut self, address: u64, size: usize, who: u32, Datum { bits, doubt }: Datum) {
        for (address, bytes, first) in pieces(address, size) {
            let word = self.visit(address, &bytes, who, true);
            for (at, index) in bytes.zip(first..) {
                word.current[at] = bits.to_le_bytes()[index];
                word.origins[at] = Origin::Stored { index: index as u8, size: size as u8, doubt };
            }
        }
    }

    fn shared_with_simulator(&self) -> impl Iterator<Item = (u64, &Word)> {
        self.words.iter().map(|(&address, word)| (address, word)).filter(|it| it.0 < SHARED)
    }

    /// The pages that are touched and these others, in order, as they are at the start.
    pub fn initial_pages(&self, others: &BTreeSet<u64>) -> (Vec<u64>, Vec<Page>) {
        let mut addresses = others.clone();
        addresses.extend(self.shared_with_simulator().map(|(address, _)| page_of(address)));
        let addresses = Vec::from_iter(addresses);
        let mut pages = vec![[0; _]; addresses.len()];
        for (page, &start) in pages.iter_mut().zip(&addresses) {
            for (index, word) in page.as_chunks_mut().0.iter_mut().enumerate() {
                *word = self.filler(start + 4 * index as u64).to_le_bytes();
            }
        }
        for (address, word) in self.shared_with_simulator() {
            let page = &mut pages[addresses.partition_point(|&start| start < page_of(address))];
            page[(address % PAGE_SIZE) as usize..][..4].copy_from_slice(&word.initial);
        }
        (addresses, pages)
    }

    /// What has been stored and is still there, in order: each address, size and scalar.
    pub fn results(&self) -> Vec<(u64, usize, Datum)> {
        let mut starts = Vec::new();
        for (address, word) in self.shared_with_simulator() {
            for (address, origin) in (address..).zip(word.origins) {
                if let Origin::Stored { index, size, .. } = origin {
                    starts.push((address, if index == 0 { size.into() } else { 1 }));
                }
            }
        }
        starts.sort_unstable();
        let mut end = 0;
        starts.retain(|&(address, size): &(u64, usize)| {
            let is_new = address >= end;
            end = if is_new { address + size as u64 } else { end };
            is_new
        });
        starts
            .into_iter()
            .map(|(address, size)| (address, size, self.read(address, size)))
            .collect()
    }
}

pub fn page_of(address: u64) -> u64 {
    address & !(PAGE_SIZE - 1)
}
