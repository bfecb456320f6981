//! What the interpreter expects of a run, and whether the simulator did that and no more.

use amdgpu::isa::Export;
use gpu_sim::FaultKind;
use gpu_sim::memory::{ADDRESS_MASK, PAGE_SIZE};
use nir::fold::decode_float;
use nir::interpret::{Datum, Doubt, Fate, Interpreter, Trap};
use nir::{Location, Op, Varying};
use spirv_compile::StageInterface;

use super::launch::{self, Machine};
use super::memory::{Page, page_of};
use super::subject::{Subject, widen};
use super::work::Work;
use super::world::World;

/// A float counts as compared if it must be right to this part of its size, or of 1/100.
const TIGHT: f64 = 0.01;
/// How many pages that the interpreter did not touch are mapped one by one, and then how many
/// whole regions.
const MAX_EXTRA_PAGES: usize = 16;
const MAX_BLANK_REGIONS: usize = 64;

pub struct Expectation<'a> {
    subject: &'a Subject<'a>,
    pub world: World<'a>,
    work: Work,
    /// With outputs in 32 bits.
    fates: Vec<Fate>,
    stored: Vec<(u64, usize, Datum)>,
}

/// Of the scalars that a run leaves behind.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub compared: usize,
    pub in_doubt: usize,
}

impl Tally {
    fn count(&mut self, Datum { bits, doubt }: Datum, size: u8) {
        let is_tight = match doubt {
            Doubt::None | Doubt::Sign => true,
            Doubt::Within(spread) => {
                f64::from(spread) <= TIGHT * decode_float(bits, size).abs().max(TIGHT)
            }
            Doubt::Total => false,
        };
        *if is_tight { &mut self.compared } else { &mut self.in_doubt } += 1;
    }
}

fn check(expected: Datum, found: u64, size: u8, name: impl Fn() -> String) -> Result<(), String> {
    if expected.admits(found, size) {
        return Ok(());
    }
    let show = |bits| format!("{bits:#x} ({:e})", decode_float(bits, size.max(16)) as f32);
    let (found, wanted, spread) = (show(found), show(expected.bits), expected.doubt.spread());
    Err(format!("{} is {found}, not {wanted} ± {spread:.1e}", name()))
}

impl<'a> Expectation<'a> {
    /// A trap comes with what it cost.
    pub fn new(
        subject: &'a Subject,
        interpreter: &Interpreter,
        mut world: World<'a>,
        work: Work,
    ) -> Result<Self, (Trap, u64)> {
        let mut fates = work.interpret(interpreter, &mut world).map_err(|it| (it, world.cost))?;
        let (shader, reflection) = (&subject.shader, &subject.reflection);
        for output in subject.instructions(&[Op::Output]) {
            let (varying, bits) =
                (shader[output].data.varying(), shader[shader.args(output)[0]].ty.bits);
            let is_ignored = match varying.location {
                Location::Depth | Location::Stencil => reflection.fragment.early_tests,
                Location::Layer => subject.state.multiview,
                _ => false,
            };
            for fate in &mut fates {
                match fate {
                    Fate::Wrote(outputs) if is_ignored => drop(outputs.remove(&varying)),
                    Fate::Wrote(outputs) => {
                        let datum = outputs.get_mut(&varying).expect("every output is written");
                        datum.bits = widen(datum.bits, bits, varying, &reflection.outputs).into();
                    }
                    _ => {}
                }
            }
        }
        launch::give_tables(&mut world.memory, &work, &subject.target);
        Ok(Self { subject, stored: world.memory.results(), world, work, fates })
    }

    pub fn tally(&self) -> Tally {
        let (mut tally, outputs) =
            (Tally::default(), self.subject.instructions(&[Op::Output]).count());
        self.stored.iter().for_each(|&(_, size, datum)| tally.count(datum, 8 * size as u8));
        let kills = self.subject.instructions(&[Op::Terminate, Op::Demote]).next().is_some();
        let only_kills = kills && outputs == 0 && !self.subject.reflection.writes_memory;
        for fate in &self.fates {
            match fate {
                Fate::Wrote(_) | Fate::Dropped if only_kills => tally.compared += 1,
                Fate::Wrote(outputs) => outputs.values().for_each(|&datum| tally.count(datum, 32)),
                Fate::Unknown => tally.in_doubt += outputs.max(1),
                Fate::Dropped => {}
            }
        }
        tally
    }

    /// Runs the code, and says where it first went wrong.
    ///
    /// Only the pages that the interpreter touched are mapped. If the code wants another that it
    /// may read, it runs again with that too. So every byte that it can have written is looked at,
    /// unless it wants very many, as it does when it loads from offsets that are in doubt.
    pub fn check(&self, machine: &mut Machine) -> Result<(), String> {
        let (mut extra, mut blanks) = (self.world.image_pages.clone(), Vec::new());
        let limit = extra.len() + MAX_EXTRA_PAGES;
        loop {
            let (addresses, before) = self.world.memory.initial_pages(&extra);
            let fault = match machine.run(&self.work, &addresses, &before, &blanks) {
                Ok(after) => {
                    self.check_memory(&addresses, &before, after)?;
                    return self.check_exports(machine);
                }
                Err(fault) => fault,
            };
            let address = match *fault.kind() {
                FaultKind::Unmapped(address) => address & ADDRESS_MASK,
                _ => return Err(fault.to_string()),
            };
            if !self.world.is_mapped(address) || blanks.len() == MAX_BLANK_REGIONS {
                return Err(fault.to_string());
            } else if extra.len() == limit || !extra.insert(page_of(address)) {
                blanks.push(address);
            }
        }
    }

    fn check_memory(
        &self,
        addresses: &[u64],
        before: &[Page],
        mut after: Vec<Page>,
    ) -> Result<(), String> {
        let (before, after) = (before.as_flattened(), after.as_flattened_mut());
        for &(address, size, expected) in &self.stored {
            let page = addresses.partition_point(|&start| start < page_of(address));
            let start = page * PAGE_SIZE as usize + (address % PAGE_SIZE) as usize;
            let mut found = [0; 8];
            found[..size].copy_from_slice(&after[start..][..size]);
            let name = || self.world.describe(address);
            check(expected, u64::from_le_bytes(found), 8 * size as u8, name)?;
            after[start..][..size].copy_from_slice(&before[start..][..size]);
        }
        if before == after {
            return Ok(());
        }
        let stray = before.iter().zip(after).take_while(|(old, new)| *old == *new).count() as u64;
        let address = addresses[(stray / PAGE_SIZE) as usize] + stray % PAGE_SIZE;
        Err(format!("{} is written, and should not be", self.world.describe(address)))
    }

    fn check_exports(&self, machine: &Machine) -> Result<(), String> {
        let (wave, interface) = (&machine.waves[0], &machine.shader.interface.stage);
        // What a helper exports is dropped whatever the mask says.
        let lanes = self.fates.iter().zip(self.work.invocations()).enumerate();
        for (lane, (fate, _)) in lanes.filter(|(_, (_, invocation))| !invocation.helper) {
            let is_kept = match interface {
                StageInterface::Vertex(vertex) if vertex.is_primitive_shader => {
                    let primitives =
                        wave.export(Export::PRIMITIVE).filter(|it| it.exec >> lane & 1 != 0);
                    primitives.is_some_and(|it| it.channels[0][lane] == lane as u32)
                }
                _ => wave.valid_mask() >> lane & 1 != 0,
            };
            let outputs = match (fate, is_kept) {
                (Fate::Wrote(outputs), true) => outputs,
                (Fate::Wrote(_), false) => return Err(format!("lane {lane} is killed")),
                (Fate::Dropped, true) => return Err(format!("lane {lane} is not killed")),
                _ => continue,
            };
            for (&output, &expected) in outputs.iter().filter(|it| it.1.doubt != Doubt::Total) {
                let name = || format!("{:?}.{} of lane {lane}", output.location, output.component);
                let missing = || format!("{} is not exported", name());
                let is_packed = self.subject.target.packs_viewport_with_layer;
                let (target, channel) =
                    export_of(output, interface, is_packed).ok_or_else(missing)?;
                let word = machine.output(target, channel, lane).ok_or_else(missing)?;
                let found = match (output.location, interface) {
                    _ if !is_packed => word,
                    (Location::ViewportIndex, _) => word >> 16 | expected.bits as u32 & !0xffff,
                    (Location::Layer, StageInterface::Vertex(it)) if it.viewport_index => {
                        word & 0xffff | expected.bits as u32 & !0xffff
                    }
                    _ => word,
                };
                check(expected, found.into(), 32, name)?;
            }
        }
        Ok(())
    }
}

/// The target and the channel that fixed function takes an output from.
fn export_of(output: Varying, interface: &StageInterface, is_packed: bool) -> Option<(u8, u8)> {
    let target = match (output.location, interface) {
        (Location::Position, _) => Export::POS0,
        (Location::PointSize, _) => Export::POS0 + 1,
        (Location::ViewportIndex, _) if !is_packed => return Some((Export::POS0 + 1, 3)),
        (Location::Layer | Location::ViewportIndex, _) => return Some((Export::POS0 + 1, 2)),
        (Location::Depth, _) => Export::MRTZ,
        (Location::Stencil, _) => return Some((Export::MRTZ, 1)),
        (Location::SampleMask, _) => return Some((Export::MRTZ, 2)),
        (Location::ClipDistance(_) | Location::CullDistance(_), StageInterface::Vertex(vertex)) => {
            let culls = matches!(output.location, Location::CullDistance(_));
            let before = if culls { u8::BITS - vertex.clip_mask.leading_zeros() } else { 0 };
            let position = (before + output.position()) as u8;
            let is_followed = position < 4 && (vertex.clip_mask | vertex.cull_mask) >> 4 != 0;
            return Some((
                Export::POS0 + vertex.positions as u8 - 1 - u8::from(is_followed),
                position % 4,
            ));
        }
        (location, StageInterface::Vertex(vertex)) => {
            let mut parameters = vertex.parameters.iter();
            Export::PARAM0 + parameters.position(|&it| launch::location(it) == location)? as u8
        }
        (location, StageInterface::Fragment(fragment)) => {
            let index = if let Location::Generic(index) = location { index } else { 1 };
            let is_written = |index: &u8| fragment.color_channels >> (4 * index) & 0xf != 0;
            is_written(&index)
                .then(|| Export::MRT0 + (0..index).filter(is_written).count() as u8)?
        }
        _ => return None,
    };
    Some((target, output.component))
}
