//! Every opcode of every generation in every encoding, against `llvm-mc` in both directions.

use amdgpu::Target;
use amdgpu::descriptor::ImageType;
use amdgpu::isa::*;
use rand::prelude::*;

use crate::llvm::Assembler;

const SAMPLES: usize = 6;

/// Makes instructions at random, most of which cannot be encoded.
struct Generator(SmallRng, Target);

impl Generator {
    fn sometimes(&mut self) -> bool {
        self.0.random_ratio(1, 3)
    }

    /// A value of this many bits, and often zero.
    fn bits(&mut self, count: u32) -> u8 {
        if self.sometimes() { self.0.random_range(0..1_u32 << count) as u8 } else { 0 }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.0).unwrap()
    }

    fn vgprs(&mut self, dwords: u32) -> Operand {
        if dwords == 0 {
            Operand::None
        } else {
            Operand::vgprs(self.0.random_range(0..240), dwords)
        }
    }

    fn sgprs(&mut self, dwords: u32) -> Operand {
        let numbered = self.0.random_range(0..86) & !(dwords.clamp(1, 4) - 1);
        let special = self.pick(&[
            Reg::VCC,
            Reg::VCC.plus(1),
            Reg::EXEC,
            Reg::M0,
            Reg::FLAT_SCRATCH,
            Reg::NULL,
        ]);
        let reg = if self.sometimes() && (special != Reg::NULL || dwords == 1) {
            special
        } else {
            Reg::sgpr(numbered)
        };
        if dwords == 0 { Operand::None } else { Operand::Reg(reg, dwords as u8) }
    }

    fn alu_operand(&mut self, ty: OperandType, scalar: bool, constant: bool) -> Operand {
        match self.0.random_range(0..8) {
            0..4 if ty == OperandType::Mask => Operand::mask(Reg::VCC, &self.1),
            _ if ty == OperandType::Mask => self.sgprs(self.1.lane_mask_dwords()),
            _ if ty.bits() > 64 => self.vgprs(ty.dwords()),
            0 if constant => Operand::Inline(self.0.random_range(128..=208)),
            // LLVM reads these as literals, or not at all, in some 16-bit integer sources.
            1 if constant && (ty.is_float() || ty.bits() > 16) => {
                Operand::Inline(self.0.random_range(240..=248))
            }
            2 if constant => {
                let any = self.0.random::<u32>() >> (32 - ty.bits().min(32));
                Operand::Literal(self.pick(&[
                    any,
                    any,
                    1,
                    0x3c00,
                    0xffff,
                    0x3f80_0000,
                    0x3ff0_0000,
                    u32::MAX,
                ]))
            }
            3 => self.sgprs(ty.dwords()),
            _ if scalar => self.sgprs(ty.dwords()),
            _ => self.vgprs(ty.dwords()),
        }
    }

    fn omod(&mut self) -> OutputModifier {
        use OutputModifier::*;
        [None, Times2, Times4, Half][usize::from(self.bits(2))]
    }

    fn select(&mut self) -> Select {
        use Select::*;
        self.pick(&[Byte0, Byte1, Byte2, Byte3, Word0, Word1, Dword])
    }

    fn sdwa(&mut self, opcode: Opcode) -> Sdwa {
        let sources = opcode.info().srcs.len().min(2) as u32;
        let mut fields = Sdwa {
            sext: self.bits(sources),
            abs: self.bits(sources),
            neg: self.bits(sources),
            clamp: self.sometimes(),
            omod: self.omod(),
            ..Sdwa::default()
        };
        fields.src_sel[..sources as usize].fill_with(|| self.select());
        if opcode.format() != Format::Vopc {
            fields.dst_sel = self.select();
            fields.dst_unused = self.pick(&[Unused::Pad, Unused::SignExtend, Unused::Preserve]);
        }
        fields
    }

    fn dpp(&mut self) -> Dpp {
        use DppControl::*;
        let (lanes, by) = (self.0.random(), self.0.random_range(1..16));
        let fixed = self.pick(&[
            WaveShl,
            WaveRol,
            WaveShr,
            WaveRor,
            RowMirror,
            RowHalfMirror,
            RowBcast15,
            RowBcast31,
        ]);
        Dpp {
            control: self.pick(&[
                QuadPerm(lanes),
                RowShl(by),
                RowShr(by),
                RowRor(by),
                RowShare(by - 1),
                RowXmask(by),
                fixed,
                fixed,
            ]),
            row_mask: self.bits(4),
            bank_mask: self.bits(4),
            bound_ctrl: self.sometimes(),
            fetch_inactive: self.sometimes(),
            abs: self.bits(2),
            neg: self.bits(2),
        }
    }

    fn immediate(&mut self, opcode: Opcode) -> u16 {
        use Opcode::*;
        match opcode {
            s_barrier | s_wakeup | s_icache_inv | s_ttracedata | s_set_gpr_idx_off => 0,
            s_code_end | s_wait_idle => 0,
            _ if opcode.has(OpcodeFlags::ENDS) => 0,
            s_waitcnt => self.0.random::<u16>() & WaitCount::NONE.to_imm(&self.1),
            _ if opcode.format() == Format::Sopk || opcode.has(OpcodeFlags::BRANCH) => {
                self.0.random()
            }
            _ => self.bits(4).into(),
        }
    }

    fn alu(&mut self, opcode: Opcode, encoding: Encoding) -> Inst {
        let info = opcode.info();
        let sources = info.srcs.len() as u32;
        let fields = match (encoding, opcode.on(&self.1).format) {
            (Encoding::Sdwa, _) => Fields::Sdwa(self.sdwa(opcode)),
            (Encoding::Dpp, _) => Fields::Dpp(self.dpp()),
            (Encoding::Dpp8, _) => Fields::Dpp8(Dpp8 {
                lanes: [(); 8].map(|()| self.0.random_range(0..8)),
                fetch_inactive: self.sometimes(),
            }),
            (Encoding::Vop3, _) | (_, Format::Vop3) => Fields::Vop3(Vop3 {
                abs: self.bits(3),
                neg: self.bits(3),
                op_sel: self.bits(4),
                clamp: self.sometimes(),
                omod: self.omod(),
            }),
            (_, Format::Vop3p) => Fields::Vop3p(Vop3p {
                op_sel: self.bits(sources),
                op_sel_hi: self.bits(sources),
                neg_lo: self.bits(sources),
                neg_hi: self.bits(sources),
                clamp: self.sometimes(),
            }),
            (_, Format::Vintrp) => Fields::Interp(Interp {
                attribute: self.bits(5),
                channel: self.bits(2),
                parameter: if sources == 0 { self.bits(2) } else { 0 },
                high: self.sometimes(),
                high_result: self.sometimes(),
            }),
            (_, Format::Sopk | Format::Sopp) => Fields::Imm(self.immediate(opcode)),
            _ => Fields::None,
        };
        let scalar = info.format.is_scalar();
        // These take a register where their format would take a constant too.
        let constant = info.format != Format::Vintrp
            && !opcode.has(OpcodeFlags::JUMP)
            && !matches!((opcode, encoding), (Opcode::v_ldexp_f16, Encoding::Sdwa))
            && !opcode.name().starts_with("s_movrels");
        let defs: Vec<_> =
            info.defs.iter().map(|ty| self.alu_operand(*ty, scalar, false)).collect();
        let srcs: Vec<_> =
            info.srcs.iter().map(|ty| self.alu_operand(*ty, scalar, constant)).collect();
        let mut inst = Inst::new(opcode, &defs, &srcs, fields);
        if opcode.has(OpcodeFlags::SCALAR_RESULT) && inst.defs[0] == Operand::Reg(Reg::M0, 1) {
            // LLVM takes no lane into M0.
            inst.defs[0] = Operand::sgprs(0, 1);
        } else if opcode.compares_into_exec_alone(&self.1) {
            inst.defs[0] = Operand::mask(Reg::EXEC, &self.1);
        } else if opcode.has(OpcodeFlags::ACCUMULATES) {
            inst.srcs[2] = inst.defs[0];
        } else if info.format == Format::Sopk && !defs.is_empty() && !srcs.is_empty() {
            inst.srcs[0] = inst.defs[0];
        }
        inst
    }

    fn memory(&mut self, opcode: Opcode) -> Inst {
        let info = opcode.info();
        let size = |types: &[OperandType], slot: usize| types.get(slot).map_or(0, |ty| ty.dwords());
        let accesses = opcode.has(OpcodeFlags::LOAD | OpcodeFlags::STORE | OpcodeFlags::ATOMIC);
        let target = &{ self.1 };
        let [glc, slc, dlc] = [(); 3].map(|()| accesses && self.sometimes());
        let atomic = opcode.has(OpcodeFlags::ATOMIC);
        let loaded = if atomic && !glc { 0 } else { size(info.defs, 0) };
        let offset = if info.srcs.is_empty() {
            0
        } else {
            self.0.random::<i32>() >> self.0.random_range(10..32)
        };
        let in_place = |result, data| if atomic && glc { data } else { result };
        let mut scattered = Scattered::default();
        let (result, srcs, fields) = match info.format {
            Format::Smem => {
                let soffset = u32::from(self.sometimes()) * size(info.srcs, 1);
                let srcs = [size(info.srcs, 0), soffset, size(info.srcs, 2), 0]
                    .map(|size| self.sgprs(size));
                (
                    in_place(self.sgprs(loaded), srcs[2]),
                    srcs,
                    Fields::Smem(Smem { offset, glc, dlc }),
                )
            }
            Format::Ds => {
                let shuffles = opcode.name().contains("permute") || opcode == Opcode::ds_nop;
                let offset = if opcode == Opcode::ds_swizzle_b32 {
                    offset as u16 & 0x1f
                } else {
                    offset as u16
                };
                let fields = Ds { offset, gds: !shuffles && self.sometimes() };
                let srcs = [0, 1, 2, 3].map(|slot| self.vgprs(size(info.srcs, slot)));
                (self.vgprs(size(info.defs, 0)), srcs, Fields::Ds(fields))
            }
            Format::Mubuf | Format::Mtbuf if !accesses => {
                (Operand::None, Default::default(), Fields::Buffer(Buffer::default()))
            }
            Format::Mubuf | Format::Mtbuf => {
                let typed = u8::from(info.format == Format::Mtbuf);
                let plain_load = opcode == Opcode::buffer_load_dword;
                let lds = plain_load && self.sometimes();
                let fields = Buffer {
                    offset: offset as u16,
                    offen: self.sometimes(),
                    idxen: self.sometimes(),
                    glc,
                    slc,
                    dlc,
                    tfe: plain_load && !lds && self.sometimes(),
                    lds,
                    data_format: typed * self.bits(4),
                    number_format: typed * self.bits(3),
                };
                let dwords = fields.data_dwords(opcode, target);
                let soffset = if self.sometimes() { Operand::ZERO } else { self.sgprs(1) };
                let srcs = [
                    self.sgprs(4),
                    self.vgprs(fields.address_dwords()),
                    soffset,
                    self.vgprs(if info.srcs.len() > 3 { dwords } else { 0 }),
                ];
                let result = self.vgprs(if lds || loaded == 0 { 0 } else { dwords });
                (in_place(result, srcs[3]), srcs, Fields::Buffer(fields))
            }
            Format::Mimg => {
                let [unorm, a16, lwe, d16, tfe] = [(); 5].map(|()| self.sometimes());
                let converts =
                    !atomic && !["pck", "get_"].iter().any(|part| opcode.name().contains(part));
                let dmask = match info.data {
                    Data::Atomic(AtomicOp::CompareSwap | AtomicOp::FCompareSwap) => {
                        self.pick(&[3, 15])
                    }
                    Data::Atomic(_) => self.pick(&[1, 3]),
                    _ => self.0.random_range(1..16),
                };
                let tfe = tfe && !d16 && opcode.has(OpcodeFlags::LOAD);
                let d16 = d16 && converts;
                let types = match opcode {
                    Opcode::image_msaa_load => &ImageType::ALL[6..],
                    _ if opcode.has(OpcodeFlags::SAMPLER | OpcodeFlags::LOD) => {
                        &ImageType::ALL[..6]
                    }
                    _ => ImageType::ALL,
                };
                let fields =
                    Image { dmask, unorm, glc, slc, dlc, a16, d16, tfe, lwe, ..Image::default() }
                        .with_type(self.pick(types), target);
                let data = self.vgprs(fields.data_dwords(opcode, target));
                let mut dwords = fields.address_dwords(opcode, target);
                if self.sometimes() {
                    let rest = (1..dwords).map(|_| Reg::vgpr(self.0.random_range(0..256)));
                    (scattered, dwords) = (Scattered::new(rest).unwrap(), 1);
                }
                let address = self.vgprs(dwords);
                let (result, stored) = if opcode.has(OpcodeFlags::LOAD) {
                    (data, Operand::None)
                } else {
                    (Operand::None, data)
                };
                let srcs = [self.sgprs(8), address, self.sgprs(size(info.srcs, 2)), stored];
                (in_place(result, data), srcs, Fields::Image(fields))
            }
            Format::Exp => {
                let [compressed, done, valid_mask] = [(); 3].map(|()| self.sometimes());
                let fields = Export {
                    target: self.bits(6),
                    enable: !self.bits(4) & 0xf,
                    compressed,
                    done,
                    valid_mask,
                };
                let srcs = [0, 1, 2, 3].map(|slot| self.vgprs(fields.reads(slot).into()));
                (Operand::None, srcs, Fields::Export(fields))
            }
            _ => {
                let (saddr, vaddr) =
                    (u32::from(self.sometimes()) * size(info.srcs, 1), self.0.random_range(0..3));
                let srcs = [
                    self.vgprs(vaddr),
                    self.sgprs(saddr),
                    self.vgprs(size(info.srcs, 2)),
                    Operand::None,
                ];
                (
                    self.vgprs(loaded),
                    srcs,
                    Fields::Flat(Flat { offset: offset as i16, glc, slc, dlc }),
                )
            }
        };
        Inst { scattered, ..Inst::new(opcode, &[result], &srcs, fields) }
    }
}

#[derive(Clone, Copy, Debug)]
enum Encoding {
    Native,
    Vop3,
    Sdwa,
    Dpp,
    Dpp8,
}

fn encodings(opcode: Opcode, target: &Target) -> impl Iterator<Item = Encoding> {
    let form = opcode.on(target);
    [
        (Encoding::Vop3, OpcodeFlags::NO_VOP3),
        (Encoding::Sdwa, OpcodeFlags::NO_SDWA),
        (Encoding::Dpp, OpcodeFlags::NO_DPP),
    ]
    .into_iter()
    .chain(target.has_permlane.then_some((Encoding::Dpp8, OpcodeFlags::NO_DPP)))
    .filter(|(_, excluded)| form.is_short() && !form.has(*excluded))
    .map(|(encoding, _)| encoding)
    .chain([Encoding::Native])
}

fn encoded(inst: &Inst, target: &Target) -> Result<Vec<u32>, EncodeError> {
    let mut words = Vec::new();
    encode(inst, target, &mut words).map(|()| words)
}

fn samples(target: &Target) -> Vec<(Inst, Vec<u32>)> {
    let mut generator = Generator(SmallRng::seed_from_u64(1), *target);
    let mut samples = Vec::new();
    for &opcode in Opcode::ALL.iter().filter(|opcode| opcode.available(target)) {
        let format = opcode.format();
        let is_alu = format.is_valu() || format.is_salu() || format == Format::Sopp;
        for encoding in encodings(opcode, target) {
            let before = samples.len();
            let attempt = |_| {
                let inst =
                    if is_alu { generator.alu(opcode, encoding) } else { generator.memory(opcode) };
                Some((inst, encoded(&inst, target).ok()?))
            };
            samples.extend((0..100_000).filter_map(attempt).take(SAMPLES));
            assert_eq!(samples.len() - before, SAMPLES, "{opcode} as {encoding:?}");
        }
    }
    samples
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
fn what_an_encoding_cannot_hold_is_refused() {
    use Opcode::*;
    let (v, s) = (|n| Operand::vgprs(n, 1), |n| Operand::sgprs(n, 1));
    let vop3 = Fields::Vop3(Vop3::default());
    let far = Fields::Buffer(Buffer { offset: 4096, ..Buffer::default() });
    let refused = [
        (Inst::new(v_add_f32, &[v(0)], &[v(1), s(2)], Fields::None), "must be a VGPR"),
        (Inst::new(v_add_f32, &[v(0)], &[s(1), s(2)], vop3), "too many SGPRs"),
        (Inst::new(v_add_f32, &[v(0)], &[Operand::Literal(99), v(2)], vop3), "literal"),
        (Inst::new(v_mac_f32, &[v(0)], &[v(1), v(2), v(3)], Fields::None), "accumulator"),
        (Inst::new(v_fmac_f32, &[v(0)], &[v(1), v(2), v(0)], Fields::None), "lacks"),
        (Inst::new(v_cmp_lt_f32, &[Operand::sgprs(0, 2)], &[v(1), v(2)], Fields::None), "VCC"),
        (
            Inst::new(s_mov_b64, &[Operand::sgprs(1, 2)], &[Operand::ZERO], Fields::None),
            "misaligned",
        ),
        (
            Inst::new(s_add_u32, &[s(0)], &[99, 98].map(Operand::Literal), Fields::None),
            "two literals",
        ),
        (
            Inst::new(
                buffer_load_dword,
                &[v(0)],
                &[Operand::sgprs(0, 4), Operand::None, s(4)],
                far,
            ),
            "offset",
        ),
    ];
    for (inst, reason) in refused {
        let error = encoded(&inst, &Target::GFX900).unwrap_err();
        assert!(error.reason.contains(reason), "{error}");
    }
}

#[test]
fn what_a_generation_lacks_is_refused() {
    use Opcode::*;
    let (v, s) = (|n| Operand::vgprs(n, 1), |n| Operand::sgprs(n, 1));
    let (v2, s2) = (Operand::vgprs(0, 2), Operand::sgprs(0, 2));
    let (vop3, sdwa) = (Fields::Vop3(Vop3::default()), Fields::Sdwa(Sdwa::default()));
    let flat = |offset| Fields::Flat(Flat { offset, ..Flat::default() });
    let sum = Fields::Smem(Smem { offset: 4, ..Smem::default() });
    let exec = Operand::Reg(Reg::EXEC, 2);
    // Whether gfx803, gfx900 and gfx1030 take it.
    let cases = [
        (Inst::new(v_add_f32, &[v(0)], &[s(1), s(2)], vop3), [false, false, true]),
        (Inst::new(v_fma_f32, &[v(0)], &[s(1), s(2), s(3)], vop3), [false; 3]),
        (Inst::new(v_lshlrev_b64, &[v2], &[s(4), s2], vop3), [false; 3]),
        (Inst::new(v_add_f32, &[v(0)], &[v(2), Operand::Literal(99)], vop3), [false, false, true]),
        (Inst::new(v_add_f32, &[v(0)], &[s(1), v(2)], sdwa), [false, true, true]),
        (Inst::new(v_add_u16, &[v(0)], &[v(1), v(2)], Fields::None), [true, true, false]),
        (Inst::new(v_cmpx_eq_u32, &[s2], &[v(1), v(2)], vop3), [true, true, false]),
        (Inst::new(v_cmpx_eq_u32, &[exec], &[v(1), v(2)], Fields::None), [false, false, true]),
        (Inst::new(v_movreld_b32, &[v(0)], &[s(1)], Fields::None), [false, false, true]),
        (Inst::new(s_load_dword, &[s(4)], &[s2, s(3)], sum), [false, true, true]),
        (Inst::new(flat_load_dword, &[v(0)], &[v2], flat(4)), [false, true, true]),
        (Inst::new(global_load_dword, &[v(0)], &[v2], flat(2048)), [false, true, false]),
    ];
    for (inst, taken) in cases {
        let targets = [Target::GFX803, Target::GFX900, Target::GFX1030];
        assert_eq!(targets.map(|target| encoded(&inst, &target).is_ok()), taken, "{inst:?}");
    }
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

#[test]
fn inline_constants_have_the_bits_of_their_type() {
    use OperandType::{F16, F32, F64, I16, I32, I64, PkF16};
    let cases = [
        (F32, 1_f32.to_bits().into(), Some(242)),
        (I32, (-4_f32).to_bits().into(), Some(247)),
        (F16, 0x3c00, Some(242)),
        (I16, 0x3c00, None),
        (I16, 0xfff0, Some(208)),
        (I32, 0xfff0, None),
        (F64, 0.5_f64.to_bits(), Some(240)),
        (I64, u32::MAX.into(), None),
        (I64, u64::MAX, Some(193)),
        (PkF16, 0x3c00_3c00, None),
        (I32, 65, None),
    ];
    for (ty, bits, field) in cases {
        let inline = Operand::inline(bits, ty);
        assert_eq!(inline, field.map(Operand::Inline), "{bits:#x} as {ty:?}");
        assert_eq!(inline.and_then(|inline| inline.constant_bits(ty)), field.map(|_| bits));
    }
}

#[test]
fn comparisons_swap_and_invert() {
    use Opcode::*;
    let related = |opcode: Opcode| (opcode.swapped(), opcode.inverted());
    assert_eq!(related(v_cmp_lt_f32), (Some(v_cmp_gt_f32), Some(v_cmp_nlt_f32)));
    assert_eq!(related(v_cmpx_nge_f64), (Some(v_cmpx_nle_f64), Some(v_cmpx_ge_f64)));
    assert_eq!(related(v_cmp_le_u16), (Some(v_cmp_ge_u16), Some(v_cmp_gt_u16)));
    assert_eq!(related(v_cmp_ne_i32), (Some(v_cmp_ne_i32), Some(v_cmp_eq_i32)));
    assert_eq!(related(s_cmp_ge_i32), (Some(s_cmp_le_i32), Some(s_cmp_lt_i32)));
    assert_eq!(related(v_subrev_f32), (Some(v_sub_f32), None));
    assert_eq!(related(v_cmp_class_f32), (None, None));
}
