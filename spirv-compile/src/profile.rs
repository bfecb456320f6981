//! The files of a profile, which the driver writes and the command reads.
//!
//! `ID.shader` is a [`Recorded`] shader as JSON. It holds the very code that ran, so a profile outlives
//! the compiler that made it. Each device writes a `*.counts`, all in little-endian 64-bit words: after
//! [`COUNTS_MAGIC`], for each shader its id, the number of its instructions, and a [`Count`] for each.

use aco_like_backend::{Limits, Listed, Live, RegisterUsage};
use amdgpu::{Target, isa};
use nir::Line;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::findings::{DebugInfo, Findings};
use crate::{Error, ErrorKind, Stage, Statistics};

pub const COUNTS_EXTENSION: &str = "counts";
pub const COUNTS_MAGIC: [u8; 8] = *b"VMLNcnt1";
const VERSION: u32 = 1;

/// How many waves ran an instruction, and the lanes that they had in EXEC.
pub type Count = [u64; 2];
/// A shader's id, and the count of each of its instructions.
pub type Counted = (u64, Vec<Count>);

pub fn shader_file(id: u64) -> String {
    format!("{id:016x}.shader")
}

/// A shader's part of a file of counts.
pub fn write_counts(id: u64, counts: &[Count]) -> Vec<u8> {
    let words = [id, counts.len() as u64].into_iter().chain(counts.as_flattened().iter().copied());
    words.flat_map(u64::to_le_bytes).collect()
}

/// Also says whether the file is whole.
pub fn read_counts(bytes: &[u8]) -> Result<(Vec<Counted>, bool)> {
    let body = bytes.strip_prefix(&COUNTS_MAGIC);
    let body = body.ok_or_else(|| invalid("it is not counts that VERMILION_PROFILE wrote"))?;
    let (mut pairs, left) = body.as_chunks::<{ size_of::<Count>() }>();
    let decode = |pair: &[u8; 16]| {
        let both = u128::from_le_bytes(*pair);
        [both as u64, (both >> 64) as u64]
    };
    let mut shaders = Vec::new();
    while let Some((head, rest)) = pairs.split_first()
        && let [id, length] = decode(head)
        && let Some((counts, rest)) = rest.split_at_checked(length as usize)
    {
        shaders.push((id, counts.iter().map(decode).collect()));
        pairs = rest;
    }
    Ok((shaders, pairs.is_empty() && left.is_empty()))
}

/// [`Findings`], without what decoding the code gives again. Within a version keys are only added.
#[derive(Serialize, Deserialize)]
pub struct Recorded {
    version: u32,
    target: String,
    entry: String,
    symbol: String,
    stage: Stage,
    statistics: Statistics,
    code: Vec<u32>,
    /// For each instruction: its line, and the live SGPRs and VGPRs.
    instructions: Vec<(u32, u16, u16)>,
    at_peak: Vec<(u32, u16)>,
    limits: Limits,
    debug: DebugInfo,
}

impl Recorded {
    pub fn new(findings: Findings) -> Self {
        let Findings { target, entry, symbol, stage, statistics, code, listing, usage, debug } =
            findings;
        let instruction =
            |(it, live): (&Listed, Live)| (it.line.0, live.sgprs as u16, live.vgprs as u16);
        Self {
            version: VERSION,
            target: target.name.into(),
            entry,
            symbol,
            stage,
            statistics,
            code,
            instructions: listing.iter().zip(usage.live).map(instruction).collect(),
            at_peak: usage.at_peak.iter().map(|&(line, vgprs)| (line.0, vgprs as u16)).collect(),
            limits: usage.limits,
            debug,
        }
    }

    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("JSON holds every type of the record")
    }

    pub fn read(json: &[u8]) -> Result<Findings> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let Versioned { version } = serde_json::from_slice(json).map_err(invalid)?;
        if version != VERSION {
            let what = format!("version {version} of the profile; this release reads {VERSION}");
            return Err(Error::unsupported(what));
        }
        let recorded: Self = serde_json::from_slice(json).map_err(invalid)?;
        recorded.restore().ok_or_else(|| invalid("it is damaged: its parts do not fit together"))
    }

    fn restore(self) -> Option<Findings> {
        let Self { entry, symbol, stage, statistics, code, instructions, limits, debug, .. } = self;
        let target = Target::by_name(&self.target)?.with_wave_size(statistics.wave_size)?;
        let data = code.len().checked_sub(statistics.constant_bytes as usize / 4)?;
        let words = code[..data].get(..statistics.code_bytes as usize / 4)?;
        let line = |line: u32| debug.has_line(Line(line)).then_some(Line(line));
        let (mut listing, mut live, mut at) = (Vec::new(), Vec::new(), 0);
        for (number, sgprs, vgprs) in instructions {
            let (inst, length) = isa::decode(&words[at..], &target).ok()?;
            listing.push(Listed { word: at as u32, inst, line: line(number)? });
            live.push(Live { sgprs: sgprs.into(), vgprs: vgprs.into() });
            at += length;
        }
        let at_peak = self.at_peak.iter().map(|&(at, vgprs)| Some((line(at)?, vgprs.into())));
        let usage = RegisterUsage { live, at_peak: at_peak.collect::<Option<_>>()?, limits };
        let is_plain = symbol.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.'));
        let is_whole = at == words.len() && at > 0 && is_plain;
        let findings =
            Findings { target, entry, symbol, stage, statistics, code, listing, usage, debug };
        is_whole.then_some(findings)
    }
}

fn invalid(message: impl ToString) -> Error {
    Error::new(ErrorKind::Invalid, message)
}
