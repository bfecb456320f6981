//! The types of each instruction's arguments and result.

use std::mem::discriminant;

use smallvec::SmallVec;

use super::{Check, require};
use crate::text::blank_data;
use crate::{Data, Inst, Op, Properties, ResultType, Shader, Space, Type, Value, image_arg};

const BUFFER_DESCRIPTOR: Type = Type::vector(32, 4);

pub(super) fn check(shader: &Shader, value: Value) -> Check {
    let inst = &shader[value];
    let info = inst.op.info();
    let args: SmallVec<[Type; 16]> = shader.args(value).iter().map(|&arg| shader[arg].ty).collect();
    require(
        info.arity.is_none_or(|arity| args.len() == arity.into()),
        "wrong number of arguments",
    )?;
    require(discriminant(&inst.data) == discriminant(&blank_data(inst.op)), "wrong kind of data")?;
    let result_fits = match info.result {
        ResultType::Void => inst.ty == Type::VOID,
        ResultType::Bool => inst.ty == Type::BOOL,
        ResultType::B32 => inst.ty == Type::B32,
        ResultType::Arg(index) => inst.ty == args[usize::from(index)],
        ResultType::Given => matches!(inst.ty.bits, 1 | 8 | 16 | 32 | 64) && inst.ty.count > 0,
    };
    require(result_fits, "wrong type of result")?;
    if inst.op.is(Properties::ALU) {
        return check_alu(inst.op, inst.ty, &args);
    }
    require(arguments_fit(shader, inst, &args), "wrong types")
}

pub(crate) fn check_alu(op: Op, ty: Type, args: &[Type]) -> Check {
    use Op::*;
    require(ty.count == 1 && args.iter().all(|arg| arg.count == 1), "arithmetic is scalar")?;
    let source = args[0].bits;
    let matching = match op {
        Select => source == 1 && args[1] == args[2],
        _ if op.takes_count() => args[1] == Type::B32,
        _ => args.iter().all(|&arg| arg == args[0]),
    };
    require(matching, "the arguments' sizes do not match")?;
    let supported = match op {
        Select | And | Or | Xor | Not | IEq | INe => true,
        UResize | SResize => ty.bits > 1,
        UBitField | SBitField | BitSelect | BitReverse | PackUint | PackSint => source == 32,
        PackHalfTowardZero | PackUnorm | PackSnorm | CubeFace | CubeS | CubeT | CubeMajor => {
            source == 32
        }
        BitCount | TrailingZeros | LeadingZeros => source >= 32,
        Pack => source > 1 && ty.bits == source * 2,
        HighHalf => source == ty.bits * 2,
        UToF | SToF => source > 1 && ty.bits >= 16,
        FToU | FToS => source >= 16 && ty.bits > 1,
        FResize | FResizeNearestEven | FResizeTowardZero => source >= 16 && ty.bits >= 16,
        _ if op.is(Properties::FLOAT) => source >= 16,
        _ => source > 1,
    };
    require(supported, "the operation does not come in this size")
}

fn arguments_fit(shader: &Shader, inst: &Inst, args: &[Type]) -> bool {
    use Op::*;
    let ty = inst.ty;
    match (inst.op, inst.data) {
        (Phi, _) => args.iter().all(|&arg| arg == ty),
        (Vector, _) => {
            args.len() == ty.count.into() && args.iter().all(|&arg| arg == ty.component())
        }
        (Extract, Data::Index(index)) => ty == args[0].component() && index < args[0].count.into(),
        (Pairwise, Data::Operation(op)) => {
            op.info().arity == Some(args.len() as u8) && args.iter().all(|&arg| arg == ty)
        }
        (ExtractIndexed, _) => ty == args[0].component() && args[1] == Type::B32,
        (InsertIndexed, _) => args[1..] == [Type::B32, ty.component()],
        (If | Terminate | Demote, _) => args[0] == Type::BOOL,
        (Ballot, _) => args[0] == Type::BOOL && ty == Type::B64,
        (InverseBallot | CountBelow, _) => args[0] == Type::B64,
        (ReadFirst | Reduce | InclusiveScan | ExclusiveScan | QuadSwizzle, _) => ty.bits > 1,
        (ReadLane | Shuffle, _) => ty.bits > 1 && args[1] == Type::B32,
        (ReadClock, _) => ty == Type::B64,
        (Descriptor, _) => args[0] == Type::B32 && ty.bits == 32,
        (BufferSize, _) => args[0] == BUFFER_DESCRIPTOR,
        (FirstLanes | SendMessage | EmitVertex | BeginTurn | EndTurn, _)
        | (AdvanceFeedback | RewindFeedback | SetMeshOutputs | LaunchMeshes, _) => {
            args.iter().all(|&arg| arg == Type::B32)
        }
        (MatrixProduct, Data::Product(product)) => {
            let bits = [product.a, product.b, product.sum].map(crate::Element::bits);
            args.iter().map(|arg| arg.bits).eq(bits) && args[0] == args[1]
        }
        (IntersectRay, _) => {
            let vector = Type::vector(32, 3);
            ty == Type::vector(32, 4) && args[1..] == [Type::B64, Type::B32, vector, vector, vector]
        }
        (Call, _) => args == [Type::B64, Type::B32, Type::B64, Type::B32, Type::B32],
        (Yield, _) => args == [Type::B64, Type::B32, Type::B32],
        (LoadInput | LoadOutput | StoreOutput, Data::Varying(varying)) => {
            let vertex = if varying.is_per_patch() { Type::VOID } else { Type::B32 };
            args[..2] == [vertex, Type::B32]
                && matches!(*args.get(2).unwrap_or(&ty), Type::B16 | Type::B32)
        }
        (StoreParameter, _) => {
            args == [BUFFER_DESCRIPTOR, Type::B32, Type::B32, Type::vector(32, 4)]
        }
        (Jump, _) => args[0] == Type::B64,
        (Output, _) => matches!(args[0], Type::B16 | Type::B32),
        (Export, _) => args.iter().all(|arg| matches!(*arg, Type::VOID | Type::B32)),
        (_, Data::Slot(slot)) => shader.variables.get(slot.variable as usize).is_some_and(|it| {
            slot.column < it.columns
                && args[0] == Type::B32
                && *args.get(1).unwrap_or(&ty) == it.element
        }),
        (_, Data::Memory(memory)) => {
            let base = match memory.space {
                Space::Buffer => BUFFER_DESCRIPTOR,
                Space::Global => Type::B64,
                _ => Type::VOID,
            };
            let moved = *args.get(2).unwrap_or(&ty);
            args[..2] == [base, Type::B32]
                && moved.bits >= 8
                && moved.count <= 16
                && memory.align.is_power_of_two()
        }
        (op, Data::Image(_)) => {
            let is_sampled = matches!(op, ImageSample | ImageGather | ImageLod);
            args[image_arg::IMAGE].bits == 32
                && (!is_sampled || args[image_arg::SAMPLER] != Type::VOID)
        }
        _ => true,
    }
}
