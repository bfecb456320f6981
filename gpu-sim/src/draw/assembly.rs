//! Indices to primitives.

use amdgpu::registers::{VGT_DI_PRIM_TYPE::*, *};

use super::stages::Stages;
use crate::memory::{Memory, Span};
use crate::{Fault, Result, modelled};

const MAX_PATCH_VERTICES: usize = 32;

#[derive(Clone, Copy)]
pub(crate) struct IndexBuffer {
    pub address: u64,
    /// Indices from here on read as zero.
    pub limit: u32,
    pub first: u32,
}

/// What a draw packet asks for.
#[derive(Clone, Copy)]
pub(crate) struct Vertices {
    pub indices: Option<IndexBuffer>,
    pub count: u32,
    pub instances: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Point,
    Line,
    Triangle,
    /// Three corners of a rectangle whose sides follow the axes.
    Rectangle,
}

impl Kind {
    /// What a geometry or primitive shader makes.
    pub fn of_output(registers: &RegisterFile) -> Result<Self> {
        use VGT_GS_OUTPRIM_TYPE::*;
        modelled::decode(registers, VGT_GS_OUT_PRIM_TYPE::OUTPRIM_TYPE, |kind| match kind {
            POINTLIST => Some(Self::Point),
            LINESTRIP => Some(Self::Line),
            TRISTRIP => Some(Self::Triangle),
            // Gfx11 gave this number another name, and Mesa draws its rectangles with it still.
            RECT_2D => Some(Self::Rectangle),
            _ => (kind == RECTLIST.on(registers.map())).then_some(Self::Rectangle),
        })
    }

    pub fn provoking_corner(self, last_provokes: bool) -> usize {
        if last_provokes { self.corners() - 1 } else { 0 }
    }

    pub fn corners(self) -> usize {
        match self {
            Self::Point => 1,
            Self::Line => 2,
            Self::Triangle | Self::Rectangle => 3,
        }
    }
}

/// What a stage's primitives are.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub kind: Kind,
    /// The vertices of a patch, or of a primitive whose adjacent ones a shader sees. Otherwise zero.
    pub width: usize,
}

impl Shape {
    pub fn vertices(self) -> usize {
        self.width.max(self.kind.corners())
    }
}

/// Turns the odd triangles of a strip over, and keeps the provoking vertex in its place.
#[inline]
pub(super) fn strip_triangle(
    [old, middle, new]: [u32; 3],
    is_odd: bool,
    last_provokes: bool,
) -> [u32; 3] {
    match (is_odd, last_provokes) {
        (false, _) => [old, middle, new],
        (true, false) => [old, new, middle],
        (true, true) => [middle, old, new],
    }
}

/// A point has its vertex three times, and a line its first again as its third. Triangles keep their
/// winding, and are turned so that the provoking vertex is first, or last if that mode is on.
#[derive(Clone, Copy)]
pub(super) struct Primitive {
    pub indices: [u32; 3],
    pub instance: u32,
    /// It counts from zero in each instance.
    pub id: u32,
}

/// Where the indices come from.
enum Source<'m> {
    Counter,
    /// Those that are within the limit, and the size of each.
    Memory(Span<'m>, u64),
}

pub(super) struct Assembler<'m> {
    topology: u32,
    shape: Shape,
    last_provokes: bool,
    source: Source<'m>,
    restart: Option<u32>,
    offset: u32,
    range: (u32, u32),
    vertices: Vertices,
}

impl<'m> Assembler<'m> {
    pub fn new(
        registers: &RegisterFile,
        memory: &'m Memory,
        stages: Stages,
        vertices: Vertices,
    ) -> Result<Self> {
        let topology = registers.field(VGT_PRIMITIVE_TYPE::PRIM_TYPE);
        let kind = match topology {
            DI_PT_POINTLIST | DI_PT_PATCH => Kind::Point,
            DI_PT_LINELIST | DI_PT_LINESTRIP | DI_PT_LINELIST_ADJ | DI_PT_LINESTRIP_ADJ => {
                Kind::Line
            }
            DI_PT_TRILIST | DI_PT_TRISTRIP | DI_PT_TRIFAN | DI_PT_TRILIST_ADJ
            | DI_PT_TRISTRIP_ADJ => Kind::Triangle,
            DI_PT_RECTLIST => Kind::Rectangle,
            _ => {
                let name = VGT_DI_PRIM_TYPE::name(topology);
                return Err(Fault::unsupported_value(VGT_PRIMITIVE_TYPE::PRIM_TYPE, name));
            }
        };
        if (topology == DI_PT_PATCH) != stages.tessellates {
            return Err(Fault::invalid("patches without tessellation, or the reverse"));
        }
        let width = match topology {
            DI_PT_PATCH => patch_vertices(registers)?,
            DI_PT_LINELIST_ADJ | DI_PT_LINESTRIP_ADJ if stages.has_geometry => 4,
            DI_PT_TRILIST_ADJ | DI_PT_TRISTRIP_ADJ if stages.has_geometry => 6,
            _ => 0,
        };
        let (mut source, mut restart) = (Source::Counter, None);
        if let Some(buffer) = vertices.indices {
            let size = index_size(registers)?;
            let count = u64::from(buffer.limit.saturating_sub(buffer.first).min(vertices.count));
            let address = buffer.address.wrapping_add(u64::from(buffer.first) * size);
            let span = if count == 0 { Span::EMPTY } else { memory.span(address, count * size)? };
            source = Source::Memory(span, size);

            let all_bits = registers.flag(VGT_MULTI_PRIM_IB_RESET_EN::MATCH_ALL_BITS);
            let compared = if all_bits { u32::MAX } else { u32::MAX >> (32 - 8 * size) };
            restart = (registers.flag(VGT_MULTI_PRIM_IB_RESET_EN::RESET_EN))
                .then(|| registers.get(VGT_MULTI_PRIM_IB_RESET_INDX) & compared);
        }
        Ok(Self {
            topology,
            shape: Shape { kind, width },
            last_provokes: registers.flag(PA_SU_SC_MODE_CNTL::PROVOKING_VTX_LAST),
            source,
            restart,
            offset: registers.get(VGT_INDX_OFFSET),
            range: (registers.get(VGT_MIN_VTX_INDX), registers.get(VGT_MAX_VTX_INDX)),
            vertices,
        })
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The memory that the indices are read from.
    pub fn indices(&self) -> Span<'m> {
        match self.source {
            Source::Counter => Span::EMPTY,
            Source::Memory(span, _) => span,
        }
    }

    fn index(&self, position: u32) -> u32 {
        let Source::Memory(span, size) = self.source else { return position };
        let offset = u64::from(position) * size;
        match size {
            _ if offset >= span.size() => Ok(0),
            1 => span.load::<u8>(offset).map(u32::from),
            2 => span.load::<u16>(offset).map(u32::from),
            _ => span.load(offset),
        }
        .unwrap_or(0)
    }

    fn adjusted(&self, index: u32) -> u32 {
        index.wrapping_add(self.offset).max(self.range.0).min(self.range.1)
    }

    /// Hands `emit` each primitive, with as many vertices as the shape is wide. Gives the number
    /// of vertices that were read.
    pub fn assemble(&self, mut emit: impl FnMut(Primitive, &[u32]) -> Result<()>) -> Result<usize> {
        let mut vertices = 0;
        for instance in 0..self.vertices.instances {
            let primitives;
            (vertices, primitives) = match self.shape.width {
                0 => self.assemble_narrow(instance, &mut emit)?,
                _ => self.assemble_wide(instance, &mut emit)?,
            };
            if primitives == 0 {
                break;
            }
        }
        Ok(vertices as usize * self.vertices.instances as usize)
    }

    /// Gives an instance's numbers of vertices and primitives, as the next does.
    fn assemble_narrow(
        &self,
        instance: u32,
        emit: &mut impl FnMut(Primitive, &[u32]) -> Result<()>,
    ) -> Result<(u32, u32)> {
        // The latest indices, newest first, and how many there have been since a restart.
        let (mut latest, mut first, mut seen) = ([0; 6], 0, 0);
        let (mut restarts, mut id) = (0, 0);
        for position in 0..self.vertices.count {
            let index = self.index(position);
            if Some(index) == self.restart {
                (seen, restarts) = (0, restarts + 1);
                continue;
            }
            let index = self.adjusted(index);
            latest = [index, latest[0], latest[1], latest[2], latest[3], latest[4]];
            first = if seen == 0 { index } else { first };
            seen += 1;
            if let Some(indices) = self.completed(latest, first, seen) {
                emit(Primitive { indices, instance, id }, &[])?;
                id += 1;
            }
        }
        Ok((self.vertices.count - restarts, id))
    }

    /// The last triangle of a strip with adjacency differs, so each strip's end is found first.
    fn assemble_wide(
        &self,
        instance: u32,
        emit: &mut impl FnMut(Primitive, &[u32]) -> Result<()>,
    ) -> Result<(u32, u32)> {
        let (width, count) = (self.shape.width, self.vertices.count);
        let step = match self.topology {
            DI_PT_LINESTRIP_ADJ => 1,
            DI_PT_TRISTRIP_ADJ => 2,
            _ => width as u32,
        };
        let (mut start, mut vertices, mut id) = (0, 0, 0);
        while start < count {
            let restarts = |restart| (start..count).find(|&at| self.index(at) == restart);
            let end = self.restart.and_then(restarts).unwrap_or(count);
            let primitives = (end - start).checked_sub(width as u32).map_or(0, |it| it / step + 1);
            for number in 0..primitives {
                let mut places: [u32; MAX_PATCH_VERTICES] = std::array::from_fn(|at| at as u32);
                if self.topology == DI_PT_TRISTRIP_ADJ {
                    let is_last = number + 1 == primitives;
                    places[..6].copy_from_slice(&self.strip_neighbours(number, is_last));
                }
                let first = start + number * step;
                for place in &mut places[..width] {
                    *place = self.adjusted(self.index(first.wrapping_add(*place)));
                }
                emit(Primitive { indices: [places[0]; 3], instance, id }, &places[..width])?;
                id += 1;
            }
            (start, vertices) = (end.saturating_add(1), vertices + end - start);
        }
        Ok((vertices, id))
    }

    /// A triangle's corners, each followed by the vertex across its next edge, as positions from
    /// its first corner.
    fn strip_neighbours(&self, number: u32, is_last: bool) -> [u32; 6] {
        let before = if number == 0 { 1 } else { 2_u32.wrapping_neg() };
        let after = if is_last { 5 } else { 6 };
        match (number % 2 == 1, self.last_provokes) {
            (false, _) => [0, before, 2, after, 4, 3],
            (true, false) => [0, 3, 4, after, 2, before],
            (true, true) => [2, before, 0, 3, 4, after],
        }
    }

    /// The primitive that the `seen`-th vertex completes.
    #[inline]
    fn completed(&self, latest: [u32; 6], first: u32, seen: u32) -> Option<[u32; 3]> {
        let [f, e, d, c, _, a] = latest;
        let every = |step| seen.is_multiple_of(step);
        let strip = |corners, is_odd| strip_triangle(corners, is_odd, self.last_provokes);
        Some(match self.topology {
            DI_PT_POINTLIST => [f; 3],
            DI_PT_LINELIST if every(2) => [e, f, e],
            DI_PT_LINESTRIP if seen >= 2 => [e, f, e],
            DI_PT_LINELIST_ADJ if every(4) => [d, e, d],
            DI_PT_LINESTRIP_ADJ if seen >= 4 => [d, e, d],
            DI_PT_TRILIST | DI_PT_RECTLIST if every(3) => [d, e, f],
            DI_PT_TRISTRIP if seen >= 3 => strip([d, e, f], every(2)),
            DI_PT_TRIFAN if seen >= 3 && self.last_provokes => [first, e, f],
            DI_PT_TRIFAN if seen >= 3 => [e, f, first],
            DI_PT_TRILIST_ADJ if every(6) => [a, c, e],
            DI_PT_TRISTRIP_ADJ if seen >= 6 && every(2) => strip([a, c, e], every(4)),
            _ => return None,
        })
    }
}

fn patch_vertices(registers: &RegisterFile) -> Result<usize> {
    let field = VGT_LS_HS_CONFIG::HS_NUM_INPUT_CP.or(VGT_PRIMITIVE_TYPE::NUM_INPUT_CP);
    match registers.field(field) as usize {
        count @ 1..=MAX_PATCH_VERTICES => Ok(count),
        count => Err(Fault::invalid(format_args!("a patch of {count} vertices"))),
    }
}

fn index_size(registers: &RegisterFile) -> Result<u64> {
    match registers.field(VGT_INDEX_TYPE::INDEX_TYPE) {
        VGT_INDEX_TYPE_MODE::VGT_INDEX_8 => Ok(1),
        VGT_INDEX_TYPE_MODE::VGT_INDEX_16 => Ok(2),
        VGT_INDEX_TYPE_MODE::VGT_INDEX_32 => Ok(4),
        other => Err(Fault::unsupported_value(VGT_INDEX_TYPE::INDEX_TYPE, other)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Assembles 8-bit indices, of which 255 restarts and one more than there are is asked for.
    fn assemble_for(
        has_geometry: bool,
        topology: u32,
        last_provokes: bool,
        indices: &[u8],
    ) -> Vec<Vec<u32>> {
        let (mut registers, mut memory) = (RegisterFile::new(RegisterMap::Gfx9), Memory::default());
        memory.map_bytes(0x1000, indices).unwrap();
        registers.set(VGT_PRIMITIVE_TYPE, topology);
        registers.set(VGT_INDEX_TYPE, VGT_INDEX_TYPE_MODE::VGT_INDEX_8);
        registers.set(VGT_MAX_VTX_INDX, u32::MAX);
        registers.set_field(VGT_LS_HS_CONFIG::HS_NUM_INPUT_CP, 2);
        registers.set(VGT_MULTI_PRIM_IB_RESET_EN, 1);
        registers.set(VGT_MULTI_PRIM_IB_RESET_INDX, u32::MAX);
        registers.set(PA_SU_SC_MODE_CNTL, PA_SU_SC_MODE_CNTL::PROVOKING_VTX_LAST.of(last_provokes));
        let limit = indices.len() as u32;
        let indices = Some(IndexBuffer { address: 0x1000, limit, first: 0 });
        let vertices = Vertices { indices, count: limit + 1, instances: 1 };
        let mut primitives = Vec::new();
        let collect = |primitive: Primitive, wide: &[u32]| {
            primitives.push(if wide.is_empty() { &primitive.indices } else { wide }.to_vec());
            Ok(())
        };
        let stages = Stages {
            tessellates: topology == DI_PT_PATCH,
            has_geometry,
            is_ngg: false,
            is_mesh: false,
        };
        Assembler::new(&registers, &memory, stages, vertices).unwrap().assemble(collect).unwrap();
        primitives
    }

    fn assemble(topology: u32, last_provokes: bool, indices: &[u8]) -> Vec<Vec<u32>> {
        assemble_for(false, topology, last_provokes, indices)
    }

    #[test]
    fn a_geometry_shader_sees_adjacent_vertices() {
        let indices = [1, 2, 3, 4, 5, 6, 7, 8, 9];
        let lines = assemble_for(true, DI_PT_LINESTRIP_ADJ, false, &indices[..4]);
        assert_eq!(lines, [[1, 2, 3, 4], [2, 3, 4, 0]]);
        let strip = |last_provokes| assemble_for(true, DI_PT_TRISTRIP_ADJ, last_provokes, &indices);
        assert_eq!(strip(false), [[1, 2, 3, 7, 5, 4], [3, 6, 7, 9, 5, 1], [5, 3, 7, 0, 9, 8]]);
        assert_eq!(strip(true)[1], [5, 1, 3, 6, 7, 9]);
    }

    #[test]
    fn a_restart_drops_an_incomplete_patch() {
        assert_eq!(assemble(DI_PT_PATCH, false, &[1, 2, 3, 255, 4]), [[1, 2], [4, 0]]);
    }

    #[test]
    fn strips_and_fans_keep_their_winding_and_provoking_vertex() {
        assert_eq!(assemble(DI_PT_TRISTRIP, false, &[1, 2, 3]), [[1, 2, 3], [2, 0, 3]]);
        assert_eq!(assemble(DI_PT_TRISTRIP, true, &[1, 2, 3]), [[1, 2, 3], [3, 2, 0]]);
        assert_eq!(assemble(DI_PT_TRIFAN, false, &[1, 2, 3]), [[2, 3, 1], [3, 0, 1]]);
        assert_eq!(assemble(DI_PT_TRIFAN, true, &[1, 2, 3]), [[1, 2, 3], [1, 3, 0]]);
    }

    #[test]
    fn adjacent_vertices_are_left_out() {
        let indices = [1, 2, 3, 4, 5, 6, 7];
        assert_eq!(assemble(DI_PT_LINELIST_ADJ, false, &indices), [[2, 3, 2], [6, 7, 6]]);
        assert_eq!(assemble(DI_PT_LINESTRIP_ADJ, false, &indices[..4]), [[2, 3, 2], [3, 4, 3]]);
        assert_eq!(assemble(DI_PT_TRILIST_ADJ, false, &indices), [[1, 3, 5]]);
        assert_eq!(assemble(DI_PT_TRISTRIP_ADJ, false, &indices), [[1, 3, 5], [3, 7, 5]]);
    }

    #[test]
    fn a_restart_drops_what_is_incomplete() {
        assert_eq!(assemble(DI_PT_TRIFAN, true, &[1, 2, 255, 3, 4]), [[3, 4, 0]]);
        assert_eq!(assemble(DI_PT_LINELIST, false, &[1, 255, 2]), [[2, 0, 2]]);
    }
}
