//! Sends each instruction to the code for its family.

use nir::Flags;
use spirv::Op::*;

use super::Translator;
use super::ids::{Entry, Fill};
use super::image_read::Read;
use super::ray_query::is_on_ray_query;
use super::subgroup::is_subgroup_operation;
use crate::binary::Instruction;
use crate::decorations::Marks;
use crate::error::{Result, unsupported};

impl<'b> Translator<'b> {
    /// An instruction outside any function.
    pub(super) fn declaration(&mut self, inst: Instruction<'b>) -> Result<()> {
        match inst.op {
            TypeVoid
            | TypeBool
            | TypeInt
            | TypeFloat
            | TypeVector
            | TypeMatrix
            | TypeArray
            | TypeRuntimeArray
            | TypeStruct
            | TypePointer
            | TypeForwardPointer
            | TypeFunction
            | TypeUntypedPointerKHR
            | TypeImage
            | TypeSampler
            | TypeAccelerationStructureKHR
            | TypeRayQueryKHR
            | TypeCooperativeMatrixKHR
            | TypeSampledImage => self.declare_type(inst),
            Constant | ConstantTrue | ConstantFalse | SpecConstant | SpecConstantTrue
            | SpecConstantFalse => self.scalar_constant(inst),
            ConstantComposite | SpecConstantComposite => self.constant_composite(inst),
            ConstantCompositeReplicateEXT | SpecConstantCompositeReplicateEXT => {
                self.replicate(inst)
            }
            SpecConstantOp => self.specialization_operation(inst),
            ConstantNull => self.fill(inst, Fill::Zero),
            Undef => self.fill(inst, Fill::Undefined),
            Variable | UntypedVariableKHR => self.global_variable(inst),
            String => self.define(inst.word(0)?, Entry::String(inst)),
            ExtInstImport => self.import(inst),
            ExtInst | ExtInstWithForwardRefsKHR => self.extended_declaration(inst),
            op => Err(unsupported!("Op{op:?} outside a function")),
        }
    }

    fn fill(&mut self, inst: Instruction, fill: Fill) -> Result<()> {
        self.define(inst.word(1)?, Entry::Filled(self.result_type(inst)?, fill))
    }

    /// An instruction in a block, but for calls, phis and terminators.
    #[inline(never)]
    pub(super) fn instruction(&mut self, inst: Instruction<'b>) -> Result<()> {
        match inst.op {
            Load => self.load(inst),
            Store => self.store(inst),
            AccessChain | InBoundsAccessChain => self.access_chain(inst, false),
            PtrAccessChain | InBoundsPtrAccessChain => self.access_chain(inst, true),
            Variable => self.function_variable(inst),
            CopyMemory => self.copy_memory(inst),
            CopyMemorySized => self.copy_sized(inst),
            UntypedAccessChainKHR
            | UntypedInBoundsAccessChainKHR
            | UntypedPtrAccessChainKHR
            | UntypedInBoundsPtrAccessChainKHR => self.untyped_access_chain(inst),
            ArrayLength | UntypedArrayLengthKHR => self.runtime_array_length(inst),
            PtrEqual | PtrNotEqual | PtrDiff => self.compare_pointers(inst),

            CompositeExtract => self.extract(inst),
            CompositeInsert => self.insert(inst),
            CompositeConstruct => self.construct(inst),
            CompositeConstructReplicateEXT => self.replicate(inst),
            VectorShuffle => self.shuffle(inst),
            VectorExtractDynamic => self.extract_dynamic(inst),
            VectorInsertDynamic => self.insert_dynamic(inst),
            CopyObject | CopyLogical | ExpectKHR => self.copy(inst),
            Undef => self.fill(inst, Fill::Undefined),

            SelectionMerge | LoopMerge | Nop | AssumeTrueKHR => Ok(()),
            Line => self.set_line(inst.word(0)?, inst.word(1)?),
            NoLine => {
                self.clear_line();
                Ok(())
            }
            _ => {
                let marks = inst.operands.get(1).map(|&id| self.decorations().marks(id));
                let exact = marks.is_some_and(|marks| marks.contains(Marks::EXACT));
                self.code.builder().flags = if exact { Flags::EXACT } else { self.float_flags };
                self.operation(inst)
            }
        }
    }

    fn operation(&mut self, inst: Instruction<'b>) -> Result<()> {
        match inst.op {
            _ if self.reflection.has_matrices && self.is_on_matrices(inst) => {
                self.matrix_operation(inst)
            }
            Dot if self.has_narrow_floats && self.is_narrow(inst.word(0)?) => self.narrow_dot(inst),
            SetMeshOutputsEXT => self.set_mesh_outputs(inst),
            TraceRayKHR => self.trace_ray(inst),
            ExecuteCallableKHR => self.execute_callable(inst),
            ReportIntersectionKHR => self.report_intersection(inst),
            ConvertUToAccelerationStructureKHR => self.bitcast(inst),
            ExtInst | ExtInstWithForwardRefsKHR => self.extended(inst),
            Select => self.select(inst),
            Bitcast => self.bitcast(inst),
            ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | UConvert | SConvert
            | FConvert => self.convert(inst),
            ConvertPtrToU | ConvertUToPtr => self.convert_address(inst),

            VectorTimesScalar | MatrixTimesScalar => self.scale(inst),
            Dot | MatrixTimesVector | VectorTimesMatrix | MatrixTimesMatrix | OuterProduct => {
                self.matrix_product(inst)
            }
            Transpose => self.transpose(inst),

            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => self.extended_arithmetic(inst),
            BitFieldInsert | BitFieldSExtract | BitFieldUExtract => self.bit_field(inst),
            BitCount => self.bit_count(inst),
            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => self.integer_dot(inst),

            DPdx | DPdy | Fwidth | DPdxFine | DPdyFine | FwidthFine | DPdxCoarse | DPdyCoarse
            | FwidthCoarse => self.derivative(inst),
            DemoteToHelperInvocation => self.stop_lanes(nir::Op::Demote).map(drop),
            IsHelperInvocationEXT => {
                self.require_fragment_stage()?;
                self.result_from(inst, [self.code.op(nir::Op::IsHelper, &[])])
            }

            // The device's clock serves a subgroup too.
            ReadClockKHR => {
                let time = self.code.typed(nir::Op::ReadClock, nir::Type::B64, &[]);
                let bits = if self.result_type(inst)?.scalars == 1 { 64 } else { 32 };
                self.result_from(inst, self.regroup(&[time], bits))
            }
            ControlBarrier | MemoryBarrier => self.barrier(inst),
            EmitVertex | EmitStreamVertex => self.emit_vertex(inst),
            EndPrimitive | EndStreamPrimitive => self.end_primitive(inst),
            BeginInvocationInterlockEXT | EndInvocationInterlockEXT => self.interlock(inst),
            AtomicLoad
            | AtomicStore
            | AtomicExchange
            | AtomicCompareExchange
            | AtomicIIncrement
            | AtomicIDecrement
            | AtomicIAdd
            | AtomicISub
            | AtomicSMin
            | AtomicUMin
            | AtomicSMax
            | AtomicUMax
            | AtomicAnd
            | AtomicOr
            | AtomicXor
            | AtomicFAddEXT
            | AtomicFMinEXT
            | AtomicFMaxEXT => self.atomic(inst),

            SampledImage => self.combine_image(inst),
            Image => self.split_image(inst),
            ImageTexelPointer => self.texel_pointer(inst),
            ImageWrite => self.write_image(inst),
            ImageQuerySize | ImageQuerySizeLod | ImageQueryLevels | ImageQuerySamples
            | ImageQueryLod => self.query_image(inst),
            ImageSparseTexelsResident => {
                let code = self.code.int(self.index(inst.word(2)?)?);
                self.result_from(inst, [code.eq(0).value])
            }
            op => match Read::of(op) {
                Some(read) => self.read_image(inst, read),
                None if is_subgroup_operation(op) => self.subgroup(inst),
                None if is_on_ray_query(op) => self.ray_query(inst),
                None => self.arithmetic(inst),
            },
        }
    }
}
