//! Execution modes.

use nir::{Denormals, Flags, FloatMode, Rounding, Stage};
use spirv::{BuiltIn, Decoration, ExecutionMode};

use super::Translator;
use super::ids::Entry;
use super::types::{Class, Shape};
use crate::binary::{Id, Instruction, enumerant};
use crate::decorations::allows_inexact_rules;
use crate::error::{Result, invalid, limit, require, unsupported};
use crate::{
    DepthBound, DerivativeGroup, Domain, EntryPoint, Interlock, Reflection, Spacing, limits,
};

impl<'b> Translator<'b> {
    pub(super) fn for_each_mode(
        &mut self,
        entry: &EntryPoint,
        apply: fn(&mut Self, ExecutionMode, Instruction) -> Result<()>,
    ) -> Result<()> {
        for &offset in &self.module.index.execution_modes {
            let inst = self.module.at(offset)?;
            let read = |[function, mode]: [u32; 2]| match function == entry.function {
                true => apply(self, enumerant!(ExecutionMode, mode)?, inst),
                false => Ok(()),
            };
            inst.words().and_then(read).map_err(|error| error.within(inst))?;
        }
        Ok(())
    }

    /// A mode that can be read before the constants, whose folding it may change.
    pub(super) fn literal_mode(&mut self, mode: ExecutionMode, inst: Instruction) -> Result<()> {
        use ExecutionMode::*;
        if self.mesh_mode(mode, inst)? || self.primitive_mode(mode, inst)? {
            return Ok(());
        }
        let fragment = &mut self.reflection.fragment;
        match mode {
            LocalSize => {
                let [_, _, size @ ..] = inst.words::<5>()?;
                self.code.shader_mut().info.workgroup_size = size;
            }
            EarlyFragmentTests => fragment.early_tests = true,
            DepthReplacing => fragment.depth_replacing = true,
            DepthGreater => fragment.depth_bound = Some(DepthBound::Greater),
            DepthLess => fragment.depth_bound = Some(DepthBound::Less),
            DepthUnchanged => fragment.depth_bound = Some(DepthBound::Unchanged),
            RequireFullQuadsKHR => {
                fragment.full_quads = true;
                self.code.shader_mut().info.needs_full_quads = true;
            }
            PostDepthCoverage => fragment.post_depth_coverage = true,
            PixelInterlockOrderedEXT | PixelInterlockUnorderedEXT => {
                fragment.interlock = Some(Interlock::Pixel)
            }
            SampleInterlockOrderedEXT | SampleInterlockUnorderedEXT => {
                fragment.interlock = Some(Interlock::Sample)
            }
            DerivativeGroupQuadsKHR => {
                self.reflection.derivative_group = Some(DerivativeGroup::Quads)
            }
            DerivativeGroupLinearKHR => {
                self.reflection.derivative_group = Some(DerivativeGroup::Linear)
            }
            DenormPreserve
            | DenormFlushToZero
            | SignedZeroInfNanPreserve
            | RoundingModeRTE
            | RoundingModeRTZ => self.change_float_mode(inst.word(2)?, |float| match mode {
                DenormPreserve => float.denormals = Denormals::Preserve,
                DenormFlushToZero => float.denormals = Denormals::Flush,
                RoundingModeRTE => float.rounding = Rounding::NearestEven,
                RoundingModeRTZ => float.rounding = Rounding::TowardZero,
                _ => float.preserve_specials = true,
            })?,
            // These ask for what holds anyway.
            OriginUpperLeft | StencilRefReplacingEXT | QuadDerivativesKHR => {}
            SubgroupUniformControlFlowKHR | MaximallyReconvergesKHR => {}
            LocalSizeId | FPFastMathDefault => {}
            _ => return Err(unsupported!("execution mode {mode:?}")),
        }
        Ok(())
    }

    /// Says whether it is a mode of the tessellation and geometry stages.
    fn primitive_mode(&mut self, mode: ExecutionMode, inst: Instruction) -> Result<bool> {
        use ExecutionMode::*;
        let is_geometry = self.stage == Stage::Geometry;
        let Reflection { tessellation, geometry, .. } = &mut self.reflection;
        match mode {
            InputPoints => geometry.input_vertices = 1,
            InputLines => geometry.input_vertices = 2,
            Triangles if is_geometry => geometry.input_vertices = 3,
            InputLinesAdjacency => geometry.input_vertices = 4,
            InputTrianglesAdjacency => geometry.input_vertices = 6,
            OutputPoints => geometry.output_corners = 1,
            OutputLineStrip => geometry.output_corners = 2,
            OutputTriangleStrip => geometry.output_corners = 3,
            OutputVertices if is_geometry => geometry.max_vertices = inst.word(2)?,
            Invocations => geometry.invocations = inst.word(2)?,
            OutputVertices => tessellation.output_vertices = Some(inst.word(2)?),
            Isolines => tessellation.domain = Some(Domain::Isolines),
            Triangles => tessellation.domain = Some(Domain::Triangles),
            Quads => tessellation.domain = Some(Domain::Quads),
            SpacingEqual => tessellation.spacing = Some(Spacing::Equal),
            SpacingFractionalEven => tessellation.spacing = Some(Spacing::FractionalEven),
            SpacingFractionalOdd => tessellation.spacing = Some(Spacing::FractionalOdd),
            VertexOrderCw | VertexOrderCcw => tessellation.clockwise = Some(mode == VertexOrderCw),
            PointMode => tessellation.points = true,
            Xfb => self.outputs.are_captured = true,
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn check_primitive_modes(&mut self) -> Result<()> {
        if let Some(vertices) = self.reflection.tessellation.output_vertices {
            require!(vertices != 0, "a patch has no vertices");
            limit!(vertices, limits::PATCH_VERTICES, "vertices in a patch");
        }
        if self.stage == Stage::Geometry {
            let modes = &mut self.reflection.geometry;
            modes.invocations = modes.invocations.max(1);
            require!(
                modes.input_vertices != 0 && modes.output_corners != 0,
                "a geometry shader must name the primitives that it takes and gives"
            );
            limit!(modes.invocations, limits::GEOMETRY_INVOCATIONS, "invocations for a primitive");
            limit!(modes.max_vertices, limits::EMITTED_VERTICES, "emitted vertices");
        }
        Ok(())
    }

    pub(super) fn id_mode(&mut self, mode: ExecutionMode, inst: Instruction) -> Result<()> {
        match mode {
            ExecutionMode::LocalSizeId => {
                let [_, _, x, y, z] = inst.words()?;
                let size = [self.literal(x)?, self.literal(y)?, self.literal(z)?];
                self.code.shader_mut().info.workgroup_size = size;
            }
            ExecutionMode::FPFastMathDefault => {
                let [_, _, ty, allowed] = inst.words()?;
                if !allows_inexact_rules(self.literal(allowed)?) {
                    let bits = self.ty(ty)?.shape_of(Class::Float)?.bits;
                    self.change_float_mode(bits.into(), |float| float.preserve_specials = true)?;
                    self.float_flags |= Flags::EXACT;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn change_float_mode(&self, bits: u32, change: impl FnOnce(&mut FloatMode)) -> Result<()> {
        let position = [16, 32, 64].iter().position(|&size| size == bits);
        let position = position.ok_or_else(|| invalid!("there are no floats of {bits} bits"))?;
        change(&mut self.code.shader_mut().info.float_modes[position]);
        Ok(())
    }

    /// The constants that give the workgroup its size.
    pub(super) fn size_constants(&self, entry: &EntryPoint) -> Vec<Id> {
        let built_in = self.decorations().with(Decoration::BuiltIn, BuiltIn::WorkgroupSize as u32);
        let modes = self.module.index.execution_modes.iter();
        let start = [entry.function, ExecutionMode::LocalSizeId as u32];
        let sizes = modes.filter_map(|&at| self.module.at(at).ok()?.operands.strip_prefix(&start));
        built_in.chain(sizes.flatten().copied()).collect()
    }

    /// A constant that is the `WorkgroupSize` built-in overrides the execution mode.
    pub(super) fn settle_workgroup_size(&mut self) -> Result<()> {
        if !self.stage.has_workgroups() {
            self.code.shader_mut().info.workgroup_size = [1; 3];
            self.reflection.derivative_group = None;
            return Ok(());
        }
        for id in self.decorations().with(Decoration::BuiltIn, BuiltIn::WorkgroupSize as u32) {
            if !matches!(self.find(id), Some(Entry::Value(_))) {
                continue;
            }
            for (axis, &size) in self.shaped(id, Shape::I32.times(3))?.iter().enumerate() {
                let size =
                    self.code.known(size).ok_or_else(|| invalid!("%{id} is not a constant"))?;
                self.code.shader_mut().info.workgroup_size[axis] = size as u32;
            }
        }
        let info = &self.code.shader().info;
        let (invocations, [width, height, _]) = (info.workgroup_invocations(), info.workgroup_size);
        require!(invocations != 0, "the workgroup has no invocations");
        limit!(invocations, limits::WORKGROUP_INVOCATIONS, "invocations in a workgroup");
        let whole_quads = match self.reflection.derivative_group {
            Some(DerivativeGroup::Quads) => width % 2 == 0 && height % 2 == 0,
            Some(DerivativeGroup::Linear) => invocations % 4 == 0,
            None => true,
        };
        require!(whole_quads, "the workgroup does not divide into quads");
        Ok(())
    }
}
