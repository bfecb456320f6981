//! Instructions as text in LLVM's syntax, which assembles to the words that `encode` gives.

use std::fmt::{self, Display, Formatter, Result};

use super::operand::FIRST_FLOAT;
use super::{
    Buffer, Dpp, Dpp8, DppControl, Ds, Export, Fields, Format, Image, Inst, Interp, Opcode,
    OpcodeFlags, Operand, OperandType, OutputModifier, Sdwa, Smem, Vop3, Vop3p, WaitCount,
};
use crate::{Generation, Target};

/// An instruction's text.
#[derive(Clone, Copy)]
pub struct Assembly<'a> {
    inst: &'a Inst,
    target: &'a Target,
    label: Option<&'a dyn Display>,
}

impl Inst {
    pub fn display<'a>(&'a self, target: &'a Target) -> Assembly<'a> {
        Assembly { inst: self, target, label: None }
    }
}

impl<'a> Assembly<'a> {
    /// Has a branch name this label in place of its offset.
    pub fn with_label(self, label: &'a dyn Display) -> Self {
        Self { label: Some(label), ..self }
    }
}

impl Display for Assembly<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let inst = self.inst;
        write!(f, "{}{}", inst.opcode.name_on(self.target), suffix(inst, self.target))?;
        let mut line = Line { f, inst, target: self.target, separator: " " };
        match &inst.fields {
            Fields::None if inst.opcode.format() == Format::Sopp => line.immediate(0, self),
            Fields::None => line.alu(0, 0, 0),
            Fields::Imm(imm) => line.immediate(*imm, self),
            Fields::Vop3(fields) => line.vop3(fields),
            Fields::Vop3p(fields) => line.vop3p(fields),
            Fields::Sdwa(fields) => line.sdwa(fields),
            Fields::Dpp(fields) => line.dpp(fields),
            Fields::Dpp8(fields) => line.dpp8(fields),
            Fields::Interp(fields) => line.interp(fields),
            Fields::Smem(fields) => line.smem(fields),
            Fields::Ds(fields) => line.ds(fields),
            Fields::Buffer(fields) => line.buffer(fields),
            Fields::Image(fields) => line.image(fields),
            Fields::Flat(fields) => {
                line.present(&inst.defs[..1])?;
                line.operand(inst.srcs[0])?;
                line.present(&inst.srcs[2..3])?;
                if inst.opcode.format() != Format::Flat {
                    line.operand(inst.srcs[1])?;
                }
                line.number("offset", fields.offset)?;
                line.flags(&[(fields.glc, "glc"), (fields.slc, "slc"), (fields.dlc, "dlc")])
            }
            Fields::Export(fields) => line.export(fields),
        }
    }
}

fn suffix(inst: &Inst, target: &Target) -> &'static str {
    let opcode = inst.opcode;
    match (opcode.on(target).format, inst.fields) {
        (Format::Vintrp, _) if !opcode.is_interp16() => "_e32",
        (Format::Vop1 | Format::Vop2 | Format::Vopc, fields) => match fields {
            Fields::Vop3(_) => "_e64",
            Fields::Sdwa(_) if opcode.format() == Format::Vopc && !target.has_scalar_sdwa => "",
            Fields::Sdwa(_) => "_sdwa",
            Fields::Dpp(_) | Fields::Dpp8(_) => "_dpp",
            _ if opcode.has(OpcodeFlags::NO_VOP3) => "",
            _ => "_e32",
        },
        _ => "",
    }
}

impl Operand {
    /// Its text as a source of this type, where the chip is not known: gfx9's.
    pub fn display(self, ty: OperandType) -> impl Display {
        self.display_on(ty, Generation::Gfx9)
    }

    fn display_on(self, ty: OperandType, generation: Generation) -> impl Display {
        const FLOATS: [&str; 8] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0"];
        fmt::from_fn(move |f| match self {
            Self::None => f.write_str("off"),
            Self::Reg(reg, dwords) => reg.display_on(dwords.into(), generation).fmt(f),
            Self::Inline(field @ FIRST_FLOAT..) => {
                let inverse_tau =
                    if ty.bits() == 64 { "0.15915494309189532" } else { "0.15915494" };
                f.write_str(FLOATS.get(usize::from(field - FIRST_FLOAT)).unwrap_or(&inverse_tau))
            }
            Self::Inline(_) => {
                write!(f, "{}", self.constant_bits(OperandType::I32).unwrap_or_default() as i32)
            }
            Self::Literal(value) => {
                // Without `lit` the assembler would take an inline constant.
                let inlines = |bits| Self::inline(bits, ty).is_some();
                if inlines(value.into()) || self.constant_bits(ty).is_some_and(inlines) {
                    write!(f, "lit({value:#x})")
                } else {
                    write!(f, "{value:#x}")
                }
            }
        })
    }
}

struct Line<'a, 'f> {
    f: &'a mut Formatter<'f>,
    inst: &'a Inst,
    target: &'a Target,
    separator: &'static str,
}

impl Line<'_, '_> {
    /// The next of the operands, which commas separate.
    fn item(&mut self, item: impl Display) -> Result {
        write!(self.f, "{}{item}", std::mem::replace(&mut self.separator, ", "))
    }

    fn operand(&mut self, operand: Operand) -> Result {
        self.item(operand.display_on(OperandType::I32, self.target.generation))
    }

    fn present(&mut self, operands: &[Operand]) -> Result {
        let mut present = operands.iter().filter(|operand| **operand != Operand::None);
        present.try_for_each(|operand| self.operand(*operand))
    }

    fn flags(&mut self, flags: &[(bool, &str)]) -> Result {
        flags.iter().filter(|(set, _)| *set).try_for_each(|(_, name)| write!(self.f, " {name}"))
    }

    /// `name:value`, unless it is zero.
    fn number(&mut self, name: &str, value: impl Into<i32>) -> Result {
        match value.into() {
            0 => Ok(()),
            value => write!(self.f, " {name}:{value}"),
        }
    }

    fn list(&mut self, name: &str, values: impl Iterator<Item = u8>) -> Result {
        write!(self.f, " {name}:")?;
        for (index, value) in values.enumerate() {
            write!(self.f, "{}{value}", if index == 0 { '[' } else { ',' })?;
        }
        self.f.write_str("]")
    }

    /// A bit for each source, unless all are as they are by default.
    fn source_bits(&mut self, name: &str, mask: u8, default: u8) -> Result {
        let sources = self.inst.opcode.info().srcs.len();
        if (mask ^ default) & ((1 << sources) - 1) == 0 {
            return Ok(());
        }
        self.list(name, (0..sources).map(|slot| mask >> slot & 1))
    }

    /// Results and sources, given a mask for each modifier.
    fn alu(&mut self, abs: u8, neg: u8, sext: u8) -> Result {
        let Inst { opcode, defs, srcs, .. } = self.inst;
        let info = opcode.info();
        if !opcode.compares_into_exec_alone(self.target) {
            self.present(&defs[..info.defs.len()])?;
        }
        let generation = self.target.generation;
        let named = info.srcs.len() - usize::from(opcode.has(OpcodeFlags::ACCUMULATES));
        for (slot, (src, ty)) in srcs.iter().zip(&info.srcs[..named]).enumerate() {
            let set = |mask: u8| mask >> slot & 1 != 0;
            let (open, close) = match (set(neg), set(abs)) {
                // Between bars the assembler would drop `lit`.
                (neg, true) if matches!(src, Operand::Literal(_)) => {
                    (if neg { "-abs(" } else { "abs(" }, ")")
                }
                (true, true) => ("-|", "|"),
                (false, true) => ("|", "|"),
                (true, false) if matches!(src, Operand::Reg(..)) => ("-", ""),
                (true, false) => ("neg(", ")"),
                (false, false) if set(sext) => ("sext(", ")"),
                (false, false) => ("", ""),
            };
            match src {
                Operand::Literal(value) if opcode.literal_slot() == Some(slot) => {
                    self.item(format_args!("{value:#x}"))?;
                }
                _ => self.item(format_args!("{open}{}{close}", src.display_on(*ty, generation)))?,
            }
        }
        Ok(())
    }

    fn output(&mut self, clamp: bool, omod: OutputModifier) -> Result {
        let name = ["", "mul:2", "mul:4", "div:2"][omod as usize];
        self.flags(&[(clamp, "clamp"), (omod != OutputModifier::None, name)])
    }

    fn immediate(&mut self, imm: u16, assembly: &Assembly) -> Result {
        use Opcode::*;
        let Inst { opcode, defs, srcs, .. } = *self.inst;
        let hwreg = format_args!("hwreg({}, {}, {})", imm & 63, imm >> 6 & 31, (imm >> 11) + 1);
        if let s_setreg_b32 | s_setreg_imm32_b32 = opcode {
            self.item(hwreg)?;
            return match srcs[0] {
                Operand::Literal(value) => self.item(format_args!("{value:#x}")),
                register => self.operand(register),
            };
        }
        self.present(if opcode.info().defs.is_empty() { &srcs[..1] } else { &defs[..1] })?;
        match opcode {
            _ if opcode.has(OpcodeFlags::BRANCH) => {
                self.item(assembly.label.unwrap_or(&imm.cast_signed()))
            }
            s_getreg_b32 => self.item(hwreg),
            s_waitcnt => self.wait(imm),
            _ if opcode.format() == Format::Sopk => self.item(format_args!("{imm:#x}")),
            s_barrier | s_wakeup | s_icache_inv | s_ttracedata | s_set_gpr_idx_off => Ok(()),
            s_code_end | s_wait_idle => Ok(()),
            _ if imm == 0 && opcode.has(OpcodeFlags::ENDS) => Ok(()),
            _ => self.item(imm),
        }
    }

    fn wait(&mut self, imm: u16) -> Result {
        let target = self.target;
        let wait = WaitCount::from_imm(imm, target);
        if wait == WaitCount::NONE || wait.to_imm(target) != imm {
            return self.item(format_args!("{imm:#x}"));
        }
        let counters = [("vmcnt", wait.vm), ("expcnt", wait.exp), ("lgkmcnt", wait.lgkm)];
        let mut awaited = counters.into_iter().filter(|(_, count)| *count != WaitCount::ANY);
        awaited.try_for_each(|(name, count)| write!(self.f, " {name}({count})"))
    }

    fn vop3(&mut self, fields: &Vop3) -> Result {
        self.alu(fields.abs, fields.neg, 0)?;
        if fields.op_sel != 0 && self.inst.opcode.has(OpcodeFlags::PERMUTES) {
            self.list("op_sel", (0..2).map(|bit| fields.op_sel >> bit & 1))?;
        } else if fields.op_sel != 0 {
            let slots = (0..self.inst.opcode.info().srcs.len()).chain([3]);
            self.list("op_sel", slots.map(|slot| fields.op_sel >> slot & 1))?;
        }
        self.output(fields.clamp, fields.omod)
    }

    fn vop3p(&mut self, fields: &Vop3p) -> Result {
        let mix = self.inst.opcode.has(OpcodeFlags::MIX);
        let (abs, neg) = if mix { (fields.neg_hi, fields.neg_lo) } else { (0, 0) };
        self.alu(abs, neg, 0)?;
        self.source_bits("op_sel", fields.op_sel, 0)?;
        self.source_bits("op_sel_hi", fields.op_sel_hi, if mix { 0 } else { 0b111 })?;
        self.source_bits("neg_lo", fields.neg_lo, neg)?;
        self.source_bits("neg_hi", fields.neg_hi, abs)?;
        self.flags(&[(fields.clamp, "clamp")])
    }

    fn sdwa(&mut self, fields: &Sdwa) -> Result {
        const SELECTS: [&str; 7] =
            ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
        self.alu(fields.abs, fields.neg, fields.sext)?;
        let info = self.inst.opcode.info();
        if info.format != Format::Vopc {
            self.output(fields.clamp, fields.omod)?;
            let select = SELECTS[fields.dst_sel as usize];
            let unused = ["PAD", "SEXT", "PRESERVE"][fields.dst_unused as usize];
            write!(self.f, " dst_sel:{select} dst_unused:UNUSED_{unused}")?;
        }
        for (slot, select) in fields.src_sel.iter().enumerate().take(info.srcs.len()) {
            write!(self.f, " src{slot}_sel:{}", SELECTS[*select as usize])?;
        }
        Ok(())
    }

    fn dpp(&mut self, fields: &Dpp) -> Result {
        self.alu(fields.abs, fields.neg, 0)?;
        match fields.control {
            DppControl::QuadPerm(lanes) => {
                self.list("quad_perm", (0..4).map(|lane| lanes >> (2 * lane) & 3))
            }
            DppControl::RowShl(lanes) => self.number("row_shl", lanes),
            DppControl::RowShr(lanes) => self.number("row_shr", lanes),
            DppControl::RowRor(lanes) => self.number("row_ror", lanes),
            DppControl::WaveShl => self.number("wave_shl", 1),
            DppControl::WaveRol => self.number("wave_rol", 1),
            DppControl::WaveShr => self.number("wave_shr", 1),
            DppControl::WaveRor => self.number("wave_ror", 1),
            DppControl::RowMirror => self.f.write_str(" row_mirror"),
            DppControl::RowHalfMirror => self.f.write_str(" row_half_mirror"),
            DppControl::RowBcast15 => self.number("row_bcast", 15),
            DppControl::RowBcast31 => self.number("row_bcast", 31),
            DppControl::RowShare(lane) => write!(self.f, " row_share:{lane}"),
            DppControl::RowXmask(mask) => write!(self.f, " row_xmask:{mask}"),
        }?;
        write!(self.f, " row_mask:{:#x} bank_mask:{:#x}", fields.row_mask, fields.bank_mask)?;
        self.number("bound_ctrl", fields.bound_ctrl)?;
        self.number("fi", fields.fetch_inactive)
    }

    fn dpp8(&mut self, fields: &Dpp8) -> Result {
        self.alu(0, 0, 0)?;
        self.list("dpp8", fields.lanes.into_iter())?;
        self.number("fi", fields.fetch_inactive)
    }

    fn interp(&mut self, fields: &Interp) -> Result {
        self.operand(self.inst.defs[0])?;
        if self.inst.opcode == Opcode::v_interp_mov_f32 {
            self.item(["p10", "p20", "p0"].get(usize::from(fields.parameter)).unwrap_or(&"?"))?;
        } else {
            self.operand(self.inst.srcs[0])?;
        }
        let channel = ['x', 'y', 'z', 'w'][usize::from(fields.channel & 3)];
        self.item(format_args!("attr{}.{channel}", fields.attribute))?;
        if self.inst.opcode.info().srcs.len() > 1 {
            self.operand(self.inst.srcs[1])?;
        }
        self.flags(&[(fields.high, "high"), (fields.high_result, "op_sel:[0,0,0,1]")])
    }

    /// The one data field of SMEM, buffer and image instructions.
    fn data(&mut self, stored_slot: usize) -> Result {
        match self.inst.srcs[stored_slot] {
            Operand::None => self.present(&self.inst.defs[..1]),
            stored => self.operand(stored),
        }
    }

    fn smem(&mut self, fields: &Smem) -> Result {
        self.data(2)?;
        self.present(&self.inst.srcs[..2])?;
        let sign = if fields.offset < 0 { "-" } else { "" };
        let offset = format_args!("{sign}{:#x}", fields.offset.unsigned_abs());
        match self.inst.srcs {
            [Operand::None, ..] => {}
            [_, Operand::None, ..] => self.item(offset)?,
            _ if fields.offset != 0 => write!(self.f, " offset:{offset}")?,
            _ => {}
        }
        self.flags(&[(fields.glc, "glc"), (fields.dlc, "dlc")])
    }

    fn ds(&mut self, fields: &Ds) -> Result {
        self.present(&self.inst.defs[..1])?;
        self.present(&self.inst.srcs[..3])?;
        if self.inst.opcode.has(OpcodeFlags::TWO_ADDRESSES) {
            let [first, second] = fields.offset.to_le_bytes();
            self.number("offset0", first)?;
            self.number("offset1", second)?;
        } else {
            self.number("offset", fields.offset)?;
        }
        self.flags(&[(fields.gds, "gds")])
    }

    fn buffer(&mut self, fields: &Buffer) -> Result {
        let Inst { opcode, srcs: [resource, address, soffset, _], .. } = *self.inst;
        if opcode.info().srcs.is_empty() {
            return Ok(());
        }
        self.data(3)?;
        [address, resource, soffset].into_iter().try_for_each(|operand| self.operand(operand))?;
        if opcode.format() == Format::Mtbuf {
            let paired = u32::from(fields.data_format) | u32::from(fields.number_format) << 4;
            let unified =
                fields.unified_format().filter(|_| self.target.generation >= Generation::Gfx10);
            write!(self.f, " format:{}", unified.unwrap_or(paired))?;
        }
        self.flags(&[(fields.idxen, "idxen"), (fields.offen, "offen")])?;
        self.number("offset", fields.offset)?;
        let Buffer { glc, slc, dlc, lds, tfe, .. } = *fields;
        self.flags(&[(glc, "glc"), (slc, "slc"), (dlc, "dlc"), (lds, "lds"), (tfe, "tfe")])
    }

    fn image(&mut self, fields: &Image) -> Result {
        const DIMS: [&str; 8] =
            ["1D", "2D", "3D", "CUBE", "1D_ARRAY", "2D_ARRAY", "2D_MSAA", "2D_MSAA_ARRAY"];
        let [resource, address, sampler, _] = self.inst.srcs;
        self.data(3)?;
        if self.inst.scattered.is_empty() {
            self.operand(address)?;
        } else {
            for (index, reg) in self.inst.image_address().enumerate() {
                self.item(format_args!("{}{reg}", if index == 0 { "[" } else { "" }))?;
            }
            self.f.write_str("]")?;
        }
        self.present(&[resource, sampler])?;
        let Image { dmask, unorm, glc, slc, dlc, da, dim, a16, d16, tfe, lwe } = *fields;
        write!(self.f, " dmask:{dmask:#x}")?;
        if let Some(dim) = dim.filter(|_| self.target.has_image_dim) {
            write!(self.f, " dim:SQ_RSRC_IMG_{}", DIMS[dim.bits() as usize % DIMS.len()])?;
        }
        let da = da && !self.target.has_image_dim;
        self.flags(&[(unorm, "unorm"), (glc, "glc"), (slc, "slc"), (dlc, "dlc"), (a16, "a16")])?;
        self.flags(&[(tfe, "tfe"), (lwe, "lwe"), (da, "da"), (d16, "d16")])
    }

    fn export(&mut self, fields: &Export) -> Result {
        let (kind, index) =
            fields.target_name(self.target.generation).unwrap_or(("target", Some(fields.target)));
        write!(self.f, " {kind}")?;
        index.map_or(Ok(()), |index| index.fmt(self.f))?;
        for channel in 0..4 {
            let src = self.inst.srcs[if fields.compressed { channel / 2 } else { channel }];
            self.operand(if fields.enable >> channel & 1 != 0 { src } else { Operand::None })?;
        }
        self.flags(&[
            (fields.done, "done"),
            (fields.compressed, "compr"),
            (fields.valid_mask, "vm"),
        ])
    }
}
