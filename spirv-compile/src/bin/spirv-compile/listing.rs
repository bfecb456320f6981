//! Listings as text, each under its title, and assembly with its figures after it.

use std::fmt::{self, Write};

use spirv_compile::{Shader, Statistics};

use crate::figures::Figures;
use crate::formats::Emit;
use crate::outcome::Outcome;
use crate::profile::{Executed, Work};
use crate::words::{abbreviated, counted, percent};

pub fn write(out: &mut String, emit: Emit, outcome: &Outcome, text: &str) -> fmt::Result {
    let is_first = out.is_empty();
    if !is_first {
        writeln!(out)?;
    }
    writeln!(out, "{} {}", if emit == Emit::Cfg { "//" } else { ";" }, outcome.full_title())?;
    if emit == Emit::Asm && !is_first {
        writeln!(out, ".p2align {}, 0", Shader::ALIGNMENT.ilog2())?;
    }
    out.push_str(text);
    let Some(figures) = outcome.figures().filter(|_| emit == Emit::Asm) else { return Ok(()) };
    write_figures(out, figures)?;
    if let Some(time) = outcome.compiled().and_then(|it| it.time) {
        writeln!(out, "; Compile time: {} us", time.as_micros())?;
    }
    figures.executed.as_ref().map_or(Ok(()), |executed| write_executed(out, executed))
}

fn write_figures(out: &mut String, figures: &Figures) -> fmt::Result {
    let Figures { statistics, occupancy, live, .. } = figures;
    let Statistics {
        sgprs, vgprs, spilled_sgprs, spilled_vgprs, waves_per_simd, wave_size, ..
    } = statistics;
    let [used_sgprs, used_vgprs] =
        [&occupancy.limits.sgprs, &occupancy.limits.vgprs].map(|it| it.used);
    writeln!(
        out,
        "\n; SGPRs: {sgprs} ({spilled_sgprs} spilled), {used_sgprs} used, {} live",
        live.sgprs
    )?;
    write!(out, "; VGPRs: {vgprs} ({spilled_vgprs} spilled)")?;
    if let shared @ 1.. = figures.shared_vgprs() {
        write!(out, " and {shared} that the wave's halves share")?;
    }
    writeln!(out, ", {used_vgprs} used, {} live", live.vgprs)?;
    let limiter = occupancy.limiter();
    writeln!(
        out,
        "; Occupancy: {waves_per_simd} waves per SIMD, of {wave_size} lanes, limited by {limiter}"
    )?;
    writeln!(out, ";   {}", occupancy.advice())?;
    writeln!(out, "; Instructions: {}", statistics.instructions)?;
    let mix = figures.mix.present().map(|(kind, count)| format!("{count} {}", kind.name()));
    writeln!(out, ";   {}", Vec::from_iter(mix).join(", "))?;
    let Statistics { code_bytes, constant_bytes, lds_bytes, scratch_bytes, .. } = statistics;
    writeln!(out, "; Code size: {code_bytes} bytes, and {constant_bytes} of constant data")?;
    write!(out, "; LDS: {lds_bytes} bytes per workgroup")?;
    if let inputs @ 1.. = occupancy.input_lds_bytes() {
        write!(out, ", and {inputs} per wave for interpolated inputs")?;
    }
    writeln!(out, "\n; Scratch: {scratch_bytes} bytes per wave")?;
    if let bytes @ 1.. = statistics.stack_bytes {
        writeln!(out, "; Stack: {bytes} bytes per lane")?;
    }
    figures.estimate.map_or(Ok(()), |it| {
        let (alone, each) = (it.latency, it.inverse_throughput);
        writeln!(
            out,
            "; Cycles by the model: {alone} for a wave alone, {each} for each at this occupancy"
        )
    })
}

fn write_executed(out: &mut String, executed: &Executed) -> fmt::Result {
    let describe = |work: &Work| {
        let lanes =
            work.lane_use().map_or(String::new(), |it| format!(", {} of the lanes", percent(it)));
        format!("{} cycles{lanes}, {} bytes", abbreviated(work.cycles), abbreviated(work.bytes))
    };
    let (share, waves) = (percent(executed.share), counted(abbreviated(executed.waves), "wave"));
    writeln!(
        out,
        "; Profile, by counts and a model: {share} of the work, {waves}, {}",
        describe(&executed.work)
    )?;
    executed.dearest.iter().try_for_each(|(line, work)| {
        writeln!(
            out,
            ";   {:>4} ({}) {line}",
            percent(work.share_of(executed.work.cycles)),
            describe(work)
        )
    })
}
