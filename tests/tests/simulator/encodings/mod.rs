//! Every opcode of every generation in every encoding, against `llvm-mc` in both directions.

mod refusals;
mod samples;

use amdgpu::Target;
use amdgpu::isa::*;
use rand::prelude::*;

use crate::llvm::Assembler;
use samples::samples;

fn encoded(inst: &Inst, target: &Target) -> Result<Vec<u32>, EncodeError> {
    let mut words = Vec::new();
    encode(inst, target, &mut words).map(|()| words)
}

fn assert_assembles_to(assembler: &Assembler, lines: &[String], samples: &[(Inst, Vec<u32>)]) {
    // Each line gets eight dwords, so that one of the wrong size spoils no other.
    let text: String = lines.iter().map(|line| format!("{line}\n.p2alignl 5, 0\n")).collect();
    let assembled = assembler.assemble(&text);
    let lines = lines.iter().zip(samples).zip(assembled.chunks(8));
    let wrong = lines.filter(|((_, (_, ours)), theirs)| {
        !theirs.starts_with(ours) || theirs[ours.len()..].iter().any(|word| *word != 0)
    });
    let wrong: Vec<_> = wrong
        .map(|((line, (_, ours)), theirs)| format!("{line}: {ours:08x?}, not {theirs:08x?}"))
        .collect();
    assert!(wrong.is_empty() && assembled.len() == 8 * samples.len(), "{}", wrong.join("\n"));
}

#[test]
fn decoding_undoes_encoding() {
    for target in &Target::DISTINCT {
        for (inst, words) in samples(target) {
            assert_eq!(decode(&words, target), Ok((inst, words.len())), "{}", inst.display(target));
            assert!(decode(&words[..words.len() - 1], target).is_err());
        }
    }
}

#[test]
fn our_text_assembles_to_our_words() {
    for target in Target::DISTINCT {
        let Some(assembler) = Assembler::new(target) else { return };
        let samples = samples(&target);
        let lines: Vec<_> =
            samples.iter().map(|(inst, _)| inst.display(&target).to_string()).collect();
        assert_assembles_to(&assembler, &lines, &samples);
    }
}

#[test]
fn llvm_reads_our_words_as_the_same_instructions() {
    for target in Target::DISTINCT {
        let Some(assembler) = Assembler::new(target) else { return };
        let mut samples = samples(&target);
        // LLVM's text for a literal may be that of an inline constant.
        samples.retain(|(inst, _)| {
            let inlines = |bits: u32| Operand::inline(bits.into(), OperandType::F32).is_some();
            let sets_float =
                inst.opcode == Opcode::s_setreg_imm32_b32 && inst.literal().is_some_and(inlines);
            !sets_float && !inst.display(&target).to_string().contains("lit(")
        });
        let words: Vec<_> = samples.iter().map(|(_, words)| words.clone()).collect();
        let lines: Vec<_> =
            assembler.disassemble(&words).into_iter().map(Option::unwrap_or_default).collect();
        let ours = samples.iter().map(|(inst, _)| inst.display(&target).to_string());
        let misread = ours
            .zip(&lines)
            .filter(|(ours, line)| line.split(' ').next() != ours.split(' ').next());
        let misread: Vec<_> =
            misread.map(|(ours, line)| format!("{ours} is read as `{line}`")).collect();
        assert!(misread.is_empty(), "on {}:\n{}", target.name, misread.join("\n"));
        assert_assembles_to(&assembler, &lines, &samples);
    }
}

#[test]
fn any_words_decode_or_are_refused() {
    let mut random = SmallRng::seed_from_u64(2);
    let mut decoded = 0;
    for target in Target::DISTINCT.iter().cycle().take(400_000) {
        let mut words: [u32; 5] = random.random();
        words[1] &= random.random::<u32>();
        let Ok((inst, _)) = decode(&words, target) else { continue };
        assert!(inst.display(target).to_string().starts_with(inst.opcode.name_on(target)));
        if let Ok(again) = encoded(&inst, target) {
            decoded += 1;
            assert_eq!(decode(&again, target).map(|(again, _)| again.opcode), Ok(inst.opcode));
        }
    }
    assert!(decoded > 20_000);
}

#[test]
fn waits_and_machine_numbers_are_llvms() {
    for target in Target::ALL {
        let Some(assembler) = Assembler::new(target) else { return };
        let mut text = "s_waitcnt vmcnt(9) lgkmcnt(3)\n".to_owned();
        let mut wait = WaitCount { vm: 9, lgkm: 3, ..WaitCount::NONE };
        if target.has_store_counter {
            text += "s_waitcnt_vscnt null, 5\n";
            wait.vs = 5;
        }
        let object = assembler.object(&text);
        const FLAGS: usize = 48;
        assert_eq!(u32::from(object[FLAGS]), target.elf_machine, "{}", target.name);
        let insts: Vec<_> = wait.instructions(&target).collect();
        let words: Vec<_> = insts.iter().flat_map(|inst| encoded(inst, &target).unwrap()).collect();
        assert_eq!(words, crate::llvm::text_section(&object), "{}", target.name);
        let read = insts.iter().filter_map(|inst| WaitCount::of(inst, &target));
        assert_eq!(read.reduce(WaitCount::min), Some(wait));
    }
}
