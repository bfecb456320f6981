//! The table of operations.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Properties: u16 {
        /// The result depends on the arguments alone: it may be merged, moved and speculated.
        const PURE = 1;
        /// Pure, scalar, and evaluated by the constant folder.
        const ALU = 2 | Self::PURE.bits();
        /// The first two arguments may be exchanged.
        const COMMUTATIVE = 4;
        /// Reads its arguments as floats.
        const FLOAT = 8;
        /// Kept even if its result is not used.
        const EFFECT = 16;
        /// Depends on which lanes are active, so never merged or moved across a change of them.
        const CONVERGENT = 32;
        const CONTROL = 64 | Self::EFFECT.bits();
        /// Takes the arguments of [`image_arg`](crate::image_arg).
        const IMAGE = 128;
        /// Stops lanes, or makes helpers of them.
        const KILL = 256 | Self::EFFECT.bits();
        const WRITES_MEMORY = 512 | Self::EFFECT.bits();
        /// The chip's result may differ from the constant folder's in the last bits.
        const APPROXIMATE = 1024;
        /// Works across the lanes of a quad, helpers included.
        const QUAD = 2048 | Self::CONVERGENT.bits();
    }
}

/// How an operation's type follows from its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultType {
    Void,
    Bool,
    B32,
    /// The type of this argument.
    Arg(u8),
    /// Stated by whoever builds the instruction.
    Given,
}

#[derive(Debug)]
pub struct OpInfo {
    pub name: &'static str,
    /// `None` if it varies.
    pub arity: Option<u8>,
    pub result: ResultType,
}

macro_rules! operations {
    (@arity _) => { None };
    (@arity $count:literal) => { Some($count) };
    ($($(#[$doc:meta])* $op:ident $name:literal $arity:tt $result:ident$(($arg:literal))? [$($property:ident)*];)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Op {
            $($(#[$doc])* $op,)*
        }

        impl Op {
            pub const ALL: &[Self] = &[$(Self::$op,)*];
        }

        /// Every pass reads these for every instruction, so they lie close together.
        static PROPERTIES: [Properties; Op::ALL.len()] =
            [$(Properties::empty()$(.union(Properties::$property))*,)*];

        static INFO: [OpInfo; Op::ALL.len()] = [$(OpInfo {
            name: $name,
            arity: operations!(@arity $arity),
            result: ResultType::$result$(($arg))?,
        },)*];
    };
}

impl Op {
    #[inline]
    pub const fn info(self) -> &'static OpInfo {
        &INFO[self as usize]
    }

    #[inline]
    pub const fn is(self, properties: Properties) -> bool {
        PROPERTIES[self as usize].contains(properties)
    }

    /// Whether other lanes may be active after it than before.
    #[inline]
    pub fn changes_lanes(self) -> bool {
        PROPERTIES[self as usize]
            .intersects((Properties::CONTROL | Properties::KILL) - Properties::EFFECT)
    }

    #[inline]
    pub(crate) fn is_derivative(self) -> bool {
        self.is(Properties::QUAD.union(Properties::FLOAT))
    }

    /// Whether the second argument has 32 bits, whatever the size of the first.
    #[inline]
    pub(crate) fn takes_count(self) -> bool {
        matches!(self, Self::Shl | Self::UShr | Self::SShr | Self::FLdexp)
    }
}

operations! {
    None "none" 0 Void [];
    Const "const" 0 Given [PURE];
    Undef "undef" 0 Given [PURE];
    /// Does nothing, and keeps its place when the code around it is edited.
    Nop "nop" 0 Void [];
    Phi "phi" _ Given [];
    /// The arguments, as the components of a vector.
    Vector "vector" _ Given [PURE];
    /// The component of a vector that `Data::Index` names.
    Extract "extract" 1 Given [PURE];

    If "if" 1 Void [CONTROL];
    Else "else" 0 Void [CONTROL];
    EndIf "end_if" 0 Void [CONTROL];
    Loop "loop" 0 Void [CONTROL];
    EndLoop "end_loop" 0 Void [CONTROL];
    Break "break" 0 Void [CONTROL];
    Continue "continue" 0 Void [CONTROL];

    IAdd "iadd" 2 Arg(0) [ALU COMMUTATIVE];
    ISub "isub" 2 Arg(0) [ALU];
    IMul "imul" 2 Arg(0) [ALU COMMUTATIVE];
    UMulHigh "umul_high" 2 Arg(0) [ALU COMMUTATIVE];
    SMulHigh "smul_high" 2 Arg(0) [ALU COMMUTATIVE];
    /// Division by zero gives any value, here and in the remainders.
    UDiv "udiv" 2 Arg(0) [ALU];
    SDiv "sdiv" 2 Arg(0) [ALU];
    URem "urem" 2 Arg(0) [ALU];
    /// Has the dividend's sign.
    SRem "srem" 2 Arg(0) [ALU];
    IAbs "iabs" 1 Arg(0) [ALU];
    SMin "smin" 2 Arg(0) [ALU COMMUTATIVE];
    SMax "smax" 2 Arg(0) [ALU COMMUTATIVE];
    UMin "umin" 2 Arg(0) [ALU COMMUTATIVE];
    UMax "umax" 2 Arg(0) [ALU COMMUTATIVE];
    /// The bitwise operations take booleans too.
    And "and" 2 Arg(0) [ALU COMMUTATIVE];
    Or "or" 2 Arg(0) [ALU COMMUTATIVE];
    Xor "xor" 2 Arg(0) [ALU COMMUTATIVE];
    Not "not" 1 Arg(0) [ALU];
    /// The count has 32 bits and is taken modulo the size, in all three shifts.
    Shl "shl" 2 Arg(0) [ALU];
    UShr "ushr" 2 Arg(0) [ALU];
    SShr "sshr" 2 Arg(0) [ALU];
    /// `value, offset, count`, 32 bits only. Offset and count are taken modulo 32; count 0 gives 0.
    UBitField "ubit_field" 3 Arg(0) [ALU];
    SBitField "sbit_field" 3 Arg(0) [ALU];
    /// `mask, set, clear`: the bits of `set` where `mask` has ones, else those of `clear`. 32 bits only.
    BitSelect "bit_select" 3 Arg(0) [ALU];
    /// 32 bits only.
    BitReverse "bit_reverse" 1 Arg(0) [ALU];
    /// This and the next two take 32 or 64 bits.
    BitCount "bit_count" 1 B32 [ALU];
    /// All ones for zero.
    TrailingZeros "trailing_zeros" 1 B32 [ALU];
    /// All ones for zero.
    LeadingZeros "leading_zeros" 1 B32 [ALU];

    IEq "ieq" 2 Bool [ALU COMMUTATIVE];
    INe "ine" 2 Bool [ALU COMMUTATIVE];
    SLt "slt" 2 Bool [ALU];
    SGe "sge" 2 Bool [ALU];
    ULt "ult" 2 Bool [ALU];
    UGe "uge" 2 Bool [ALU];
    /// False for NaN, as are `flt` and `fge`. Other comparisons are built with `not` and `or`.
    FEq "feq" 2 Bool [ALU FLOAT COMMUTATIVE];
    /// True for NaN.
    FNe "fne" 2 Bool [ALU FLOAT COMMUTATIVE];
    FLt "flt" 2 Bool [ALU FLOAT];
    FGe "fge" 2 Bool [ALU FLOAT];
    /// `condition, if_true, if_false`.
    Select "select" 3 Arg(1) [ALU];

    FAdd "fadd" 2 Arg(0) [ALU FLOAT COMMUTATIVE];
    FMul "fmul" 2 Arg(0) [ALU FLOAT COMMUTATIVE];
    /// Rounds once. Outside invariant shaders, the back end fuses `fmul` and `fadd` as it likes.
    Fma "fma" 3 Arg(0) [ALU FLOAT COMMUTATIVE];
    /// Only the sign bit changes, here and in `fabs`.
    FNeg "fneg" 1 Arg(0) [ALU FLOAT];
    FAbs "fabs" 1 Arg(0) [ALU FLOAT];
    /// A NaN loses to a number, here and in `fmax`.
    FMin "fmin" 2 Arg(0) [ALU FLOAT COMMUTATIVE];
    FMax "fmax" 2 Arg(0) [ALU FLOAT COMMUTATIVE];
    /// Clamps to [0, 1]; NaN gives 0.
    FSaturate "fsaturate" 1 Arg(0) [ALU FLOAT];
    FSign "fsign" 1 Arg(0) [ALU FLOAT];
    FFloor "ffloor" 1 Arg(0) [ALU FLOAT];
    FCeil "fceil" 1 Arg(0) [ALU FLOAT];
    FTrunc "ftrunc" 1 Arg(0) [ALU FLOAT];
    FRoundEven "fround_even" 1 Arg(0) [ALU FLOAT];
    FFract "ffract" 1 Arg(0) [ALU FLOAT];
    /// This and the next six are as precise as Vulkan asks. Division is `fmul` with `frcp`.
    FRcp "frcp" 1 Arg(0) [ALU FLOAT APPROXIMATE];
    FRsq "frsq" 1 Arg(0) [ALU FLOAT APPROXIMATE];
    FSqrt "fsqrt" 1 Arg(0) [ALU FLOAT APPROXIMATE];
    FExp2 "fexp2" 1 Arg(0) [ALU FLOAT APPROXIMATE];
    FLog2 "flog2" 1 Arg(0) [ALU FLOAT APPROXIMATE];
    /// The sine of an angle in whole turns.
    FSinTurns "fsin_turns" 1 Arg(0) [ALU FLOAT APPROXIMATE];
    FCosTurns "fcos_turns" 1 Arg(0) [ALU FLOAT APPROXIMATE];
    /// `value, exponent`, the exponent in 32 bits.
    FLdexp "fldexp" 2 Arg(0) [ALU FLOAT];
    FMantissa "fmantissa" 1 Arg(0) [ALU FLOAT];
    FExponent "fexponent" 1 B32 [ALU FLOAT];

    /// Zero-extends or truncates. From a boolean it gives 0 or 1; it never gives one.
    UResize "uresize" 1 Given [ALU];
    SResize "sresize" 1 Given [ALU];
    /// Rounds as the float mode says.
    FResize "fresize" 1 Given [ALU FLOAT];
    FResizeNearestEven "fresize_nearest_even" 1 Given [ALU FLOAT];
    FResizeTowardZero "fresize_toward_zero" 1 Given [ALU FLOAT];
    /// Out of range gives any value, here and in `ftos`.
    FToU "ftou" 1 Given [ALU FLOAT];
    FToS "ftos" 1 Given [ALU FLOAT];
    UToF "utof" 1 Given [ALU];
    SToF "stof" 1 Given [ALU];
    /// `low, high`: a value of twice their size. Its low half is `uresize`.
    Pack "pack" 2 Given [ALU];
    HighHalf "high_half" 1 Given [ALU];
    /// With `Data::Operation`: that operation on each half of its 32-bit arguments, a shift's count too.
    Pairwise "pairwise" _ B32 [PURE];
    /// These five convert two 32-bit values to 16 bits each, clamping, the first in the low half.
    PackHalfTowardZero "pack_half_toward_zero" 2 B32 [ALU FLOAT];
    PackUnorm "pack_unorm" 2 B32 [ALU FLOAT];
    PackSnorm "pack_snorm" 2 B32 [ALU FLOAT];
    PackUint "pack_uint" 2 B32 [ALU];
    PackSint "pack_sint" 2 B32 [ALU];
    /// These four take a direction: its face, the coordinates on it, and twice its major axis.
    CubeFace "cube_face" 3 B32 [ALU FLOAT];
    CubeS "cube_s" 3 B32 [ALU FLOAT];
    CubeT "cube_t" 3 B32 [ALU FLOAT];
    CubeMajor "cube_major" 3 B32 [ALU FLOAT];

    /// `row`, with `Data::Slot`.
    LoadVariable "load_variable" 1 Given [];
    /// `row, value`, with `Data::Slot`.
    StoreVariable "store_variable" 2 Void [EFFECT];
    /// `vector, index`: a component chosen at run time, the same in all lanes. Out of range gives any value.
    ExtractIndexed "extract_indexed" 2 Given [PURE];
    /// `vector, index, value`: the vector with that component replaced.
    InsertIndexed "insert_indexed" 3 Arg(0) [PURE];

    /// `base, offset`, with `Data::Memory`. Any vector of up to 16 components.
    Load "load" 2 Given [];
    /// `base, offset, value`.
    Store "store" 3 Void [WRITES_MEMORY];
    /// `base, offset, value, comparand`. Gives the old value.
    Atomic "atomic" 4 Arg(2) [WRITES_MEMORY];
    /// `array index`, with `Data::Binding`: a vector of dwords.
    Descriptor "descriptor" 1 Given [PURE];
    /// `descriptor`: the buffer's size in bytes.
    BufferSize "buffer_size" 1 B32 [PURE];
    Barrier "barrier" 0 Void [EFFECT CONVERGENT];

    /// With neither a level nor gradients, a sample takes derivatives.
    ImageSample "image_sample" 12 Given [IMAGE];
    ImageGather "image_gather" 12 Given [IMAGE];
    ImageLoad "image_load" 12 Given [IMAGE];
    ImageStore "image_store" 12 Void [IMAGE WRITES_MEMORY];
    ImageAtomic "image_atomic" 12 Given [IMAGE WRITES_MEMORY];
    /// The extent at a level, as SPIR-V's `OpImageQuerySizeLod` gives it.
    ImageSize "image_size" 12 Given [IMAGE PURE];
    ImageLevels "image_levels" 12 B32 [IMAGE PURE];
    ImageSamples "image_samples" 12 B32 [IMAGE PURE];
    /// The level that a sample would read: clamped, and not.
    ImageLod "image_lod" 12 Given [IMAGE CONVERGENT];

    /// `condition`: 64 bits, set for the active lanes where it holds.
    Ballot "ballot" 1 Given [CONVERGENT];
    /// `mask`, the same in all lanes: whether this lane's bit is set.
    InverseBallot "inverse_ballot" 1 Bool [PURE];
    /// `mask`: how many of its bits are set below this lane's.
    CountBelow "count_below" 1 B32 [PURE];
    /// True in the first active lane.
    Elect "elect" 0 Bool [CONVERGENT];
    /// From here to `quad_swizzle`, the value is not a boolean.
    ReadFirst "read_first" 1 Arg(0) [CONVERGENT];
    /// `value, lane`, the lane the same in all.
    ReadLane "read_lane" 2 Arg(0) [CONVERGENT];
    /// `value, lane`.
    Shuffle "shuffle" 2 Arg(0) [CONVERGENT];
    /// These three have `Data::Reduction`.
    Reduce "reduce" 1 Arg(0) [CONVERGENT];
    InclusiveScan "inclusive_scan" 1 Arg(0) [CONVERGENT];
    ExclusiveScan "exclusive_scan" 1 Arg(0) [CONVERGENT];
    /// Lane `n` of each quad reads the lane in bits `2n + 1` and `2n` of `Data::Index`.
    QuadSwizzle "quad_swizzle" 1 Arg(0) [QUAD];
    DdxFine "ddx_fine" 1 Arg(0) [QUAD FLOAT];
    DdyFine "ddy_fine" 1 Arg(0) [QUAD FLOAT];
    DdxCoarse "ddx_coarse" 1 Arg(0) [QUAD FLOAT];
    DdyCoarse "ddy_coarse" 1 Arg(0) [QUAD FLOAT];

    /// `condition`: those lanes stop for good. It is no jump: the code after it is reachable.
    Terminate "terminate" 1 Void [KILL];
    /// `condition`: those lanes go on as helpers. A quad with no live lane stops.
    Demote "demote" 1 Void [KILL];
    IsHelper "is_helper" 0 Bool [CONVERGENT];
    /// 64 bits of a clock that the whole device shares.
    ReadClock "read_clock" 0 Given [EFFECT];

        /// `a, b, c`, with `Data::Product`: `a * b + c` on matrices that are [spread](crate::Spread) over
    /// the subgroup. Where a vector has twice a lane's sums, every other component holds one.
    MatrixProduct "matrix_product" 3 Arg(2) [CONVERGENT];
    /// `descriptor, node, extent, origin, direction, inverse direction`: tests a ray against a node
    /// of a [tree](crate::rays::tree). A box gives the children that are hit, nearest first, and then
    /// all ones. A triangle gives the distance, a divisor, and the weights of its last two vertices.
    /// The divisor applies to the other three, and is positive for a front face. A miss is infinitely
    /// far. The descriptor is absent until arguments are laid out.
    IntersectRay "intersect_ray" 6 Given [];
    /// `address, data, record, ray, hit`: each lane [calls](crate::rays::call) a shader of its own.
    /// If `Data::Index` is 1 that returns to this shader's caller.
    Call "call" 5 Void [WRITES_MEMORY];
    /// `address, site, frame`: where each lane goes on. It is last, once calls are gone.
    Yield "yield" 3 Void [EFFECT];
    /// `vertices, primitives`: how many a mesh shader's workgroup gives.
    SetMeshOutputs "set_mesh_outputs" 2 Void [EFFECT];
    /// `x, y, z`: the mesh workgroups that a task shader's workgroup starts once it has ended.
    LaunchMeshes "launch_meshes" 3 Void [EFFECT];

    /// With `Data::System`.
    System "system" 0 Given [PURE];
    /// With `Data::Varying`: a vertex attribute or a flat varying, of 16 or 32 bits.
    Input "input" 0 Given [PURE];
    /// Two 32-bit floats, with `Data::Barycentric`. Either argument may be absent.
    Barycentric "barycentric" 2 Given [PURE];
    /// `barycentric`, with `Data::Varying`.
    InterpolatedInput "interpolated_input" 1 Given [PURE];
    /// `barycentric`: the weight of the primitive's vertex that `Data::Index` names.
    VertexWeight "vertex_weight" 1 B32 [PURE];
    /// `vertex`, a constant, with `Data::Varying`: what that vertex of the primitive gave.
    VertexInput "vertex_input" 1 Given [PURE];
    /// Waits until earlier fragments of the same pixels have ended their ordered sections. Once
    /// arguments are laid out, its own says which those are.
    BeginInterlock "begin_interlock" 1 Void [EFFECT];
    /// Ends the ordered section. Once arguments are laid out it stands once, outside all control flow.
    EndInterlock "end_interlock" 0 Void [EFFECT];
        /// `value`, of 16 or 32 bits, with `Data::Varying`. Each stands once, outside all control flow, at
    /// the end. In a geometry shader they stand before each `emit_vertex`, in its scope.
    Output "output" 1 Void [EFFECT];
    /// `vertex, offset`, with `Data::Varying`: an input of a tessellation or a geometry shader, of 16
    /// or 32 bits. It lies `offset` components on from the varying. One of the patch has no vertex.
    LoadInput "load_input" 2 Given [PURE];
        /// The same for the outputs of a control or a mesh shader, which its invocations share.
    LoadOutput "load_output" 2 Given [];
    /// `vertex, offset, value`.
    StoreOutput "store_output" 3 Void [EFFECT];
    /// `index, strip index`: the outputs before it are a vertex of the stream that `Data::Index`
    /// names. That many went before it, in the stream and in the strip.
    EmitVertex "emit_vertex" 2 Void [EFFECT];
    /// Ends the strip of the stream that `Data::Index` names.
    EndPrimitive "end_primitive" 0 Void [EFFECT];

    /// The rest replace inputs, outputs and descriptors once those are laid out. This one is the
    /// register that `Data::Index` names in the argument table, the same in all lanes.
    UniformArgument "uniform_argument" 0 Given [PURE];
    LaneArgument "lane_argument" 0 Given [PURE];
    /// `i, j, primitive mask`, with `Data::Varying`, whose generic location is the attribute's slot.
    Interpolate "interpolate" 3 Given [PURE];
    /// `primitive mask`, with the same data: the provoking vertex's value.
    InterpolateFlat "interpolate_flat" 1 Given [PURE];
    /// `vertex, primitive mask`, with the same data: the value at a constant vertex.
    InterpolateVertex "interpolate_vertex" 2 Given [PURE];
    /// `coordinates`, for a sample in which some lanes of a quad are off. They go to the
    /// [slots](crate::Info::quad_slots) from `Data::Index` on. The sample's offset, bias and
    /// reference have a slot each before those, and its least level one after.
    KeepForQuad "keep_for_quad" 1 Arg(0) [QUAD];
    /// `descriptor, index, offset`, with `Data::Fetch`: one to four components. The offset may be absent.
    Fetch "fetch" 3 Given [PURE];
    /// Four 32-bit channels, of which any may be absent, with `Data::Export`.
    Export "export" 4 Void [EFFECT];
    /// `descriptor, vertex, offset, value`: writes four channels of the parameter that `Data::Index`
    /// numbers to the attribute ring. The offset is the workgroup's, and the same in all lanes.
    StoreParameter "store_parameter" 4 Void [EFFECT];
    /// `count`, the same in all lanes: true in as many lanes, from the first, as its low byte says.
    /// That is at most the subgroup's size.
    FirstLanes "first_lanes" 1 Bool [PURE];
    /// `payload`, the same in all lanes: the wave sends fixed function the message that
    /// `Data::Index` names, in the target's own numbering.
        SendMessage "send_message" 1 Void [EFFECT];
    /// `ordered id`, for one lane of a workgroup: waits until the workgroups before it have ended
    /// their turns.
    BeginTurn "begin_turn" 1 Void [EFFECT];
    EndTurn "end_turn" 1 Void [EFFECT];
    /// `bytes`, for one lane: moves the offset that the chip keeps for the transform feedback buffer
    /// that `Data::Index` names, and gives the old one.
    AdvanceFeedback "advance_feedback" 1 B32 [EFFECT];
    RewindFeedback "rewind_feedback" 1 B32 [EFFECT];
    /// `value`: the code that the wave jumps to finds it in the register that `Data::Index` names in
    /// the argument table. These stand at the end, outside all control flow.
    HandOver "hand_over" 1 Void [EFFECT];
    /// `address`: hands that over too, and goes on there with the lanes that are active. It is last.
    Jump "jump" 1 Void [EFFECT];
}
