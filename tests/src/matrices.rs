//! A product of cooperative matrices. Debian 12's glslang does not know them, so the shader is built here.

use half::f16;
use rand::prelude::*;
use rspirv::binary::Assemble;
use rspirv::dr::{Builder, InsertPoint, Instruction, Operand};
use rspirv::spirv::*;

const SIDE: usize = 16;

/// Bindings 0 and 1 hold halves, by rows and by columns. Their product is added to the floats of the next.
pub fn product(lanes: u32) -> Result<Vec<u32>, rspirv::dr::Error> {
    let mut b = Builder::new();
    b.set_version(1, 6);
    for it in [
        Capability::Shader,
        Capability::Float16,
        Capability::VulkanMemoryModel,
        Capability::CooperativeMatrixKHR,
    ] {
        b.capability(it);
    }
    b.extension("SPV_KHR_cooperative_matrix");
    b.memory_model(AddressingModel::Logical, MemoryModel::Vulkan);
    let (void, uint) = (b.type_void(), b.type_int(32, 0));
    let [half, float] = [16, 32].map(|bits| b.type_float(bits, None));
    let numbers = [0, 1, 2, 3, 8, 16].map(|it| b.constant_bit32(uint, it));
    let [zero, one, two, subgroup, eight, side] = numbers;
    let words = b.type_runtime_array(uint);
    b.decorate(words, Decoration::ArrayStride, [Operand::LiteralBit32(4)]);
    let block = b.type_struct([words]);
    b.decorate(block, Decoration::Block, []);
    b.member_decorate(block, 0, Decoration::Offset, [Operand::LiteralBit32(0)]);
    let [to_block, to_word] =
        [block, uint].map(|it| b.type_pointer(None, StorageClass::StorageBuffer, it));
    let buffers = [0, 1, 2].map(|binding| {
        let buffer = b.variable(to_block, None, StorageClass::StorageBuffer, None);
        b.decorate(buffer, Decoration::DescriptorSet, [Operand::LiteralBit32(0)]);
        b.decorate(buffer, Decoration::Binding, [Operand::LiteralBit32(binding)]);
        buffer
    });
    let types = [(half, zero), (half, one), (float, two)]
        .map(|(element, role)| b.type_cooperative_matrix_khr(element, subgroup, side, side, role));
    let signature = b.type_function(void, []);
    let main = b.begin_function(void, None, FunctionControl::NONE, signature)?;
    b.begin_block(None)?;
    let emit = |b: &mut Builder, op, ty: Option<Word>, ids: &[Word]| {
        let (result, operands) = (ty.map(|_| b.id()), ids.iter().map(|&it| Operand::IdRef(it)));
        let inst = Instruction::new(op, ty, result, operands.collect());
        b.insert_into_block(InsertPoint::End, inst).map(|()| result.unwrap_or(0))
    };
    let (mut matrices, mut start) = (Vec::new(), 0);
    for (at, [layout, stride]) in
        [[zero, eight], [one, eight], [zero, side]].into_iter().enumerate()
    {
        start = emit(&mut b, Op::AccessChain, Some(to_word), &[buffers[at], zero, zero])?;
        matrices.push(emit(
            &mut b,
            Op::CooperativeMatrixLoadKHR,
            Some(types[at]),
            &[start, layout, stride],
        )?);
    }
    let sum = emit(&mut b, Op::CooperativeMatrixMulAddKHR, Some(types[2]), &matrices)?;
    emit(&mut b, Op::CooperativeMatrixStoreKHR, None, &[start, sum, zero, side])?;
    b.ret()?;
    b.end_function()?;
    b.entry_point(ExecutionModel::GLCompute, main, "main", buffers);
    b.execution_mode(main, ExecutionMode::LocalSize, [lanes, 1, 1]);
    Ok(b.module().assemble())
}

/// The words of its three bindings, and those of the last afterwards.
pub fn operands() -> ([Vec<u32>; 3], Vec<u32>) {
    // Sums of small integers are exact.
    let mut random = SmallRng::seed_from_u64(0);
    let [a, b, c] = [(); 3].map(|()| [(); SIDE * SIDE].map(|()| f32::from(random.random::<i8>())));
    let pack = |pair: &[f32]| {
        pair.iter().rfold(0, |word, &it| word << 16 | u32::from(f16::from_f32(it).to_bits()))
    };
    let [rows, columns] = [a, b].map(|it| it.chunks(2).map(pack).collect());
    let sums = (0..SIDE * SIDE).map(|at| {
        let products = (0..SIDE).map(|k| a[at / SIDE * SIDE + k] * b[at % SIDE * SIDE + k]);
        (c[at] + products.sum::<f32>()).to_bits()
    });
    ([rows, columns, c.map(f32::to_bits).to_vec()], sums.collect())
}
