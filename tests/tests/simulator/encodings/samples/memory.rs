//! Memory instructions and exports.

use amdgpu::descriptor::ImageType;
use amdgpu::isa::*;
use rand::prelude::*;

use super::Generator;

/// What is chosen alike for every format.
#[derive(Clone, Copy)]
struct Access {
    opcode: Opcode,
    cache: CacheBits,
    offset: i32,
}

impl Access {
    fn is_atomic(self) -> bool {
        self.opcode.has(OpcodeFlags::ATOMIC)
    }

    fn source_dwords(self, slot: usize) -> u32 {
        self.opcode.info().srcs.get(slot).map_or(0, |ty| ty.dwords())
    }

    fn result_dwords(self) -> u32 {
        let returns = self.cache.glc() || !self.is_atomic() || self.opcode.format() == Format::Ds;
        self.opcode.info().defs.first().filter(|_| returns).map_or(0, |ty| ty.dwords())
    }

    /// For the formats in which an atomic returns in the registers of its data.
    fn in_place(self, result: Operand, data: Operand) -> Operand {
        if self.is_atomic() && self.cache.glc() { data } else { result }
    }
}

impl Generator {
    pub(super) fn memory(&mut self, opcode: Opcode) -> Inst {
        let accesses = opcode.has(OpcodeFlags::LOAD | OpcodeFlags::STORE | OpcodeFlags::ATOMIC);
        let takes_bits = accesses || opcode.format() == Format::Global;
        let cache = CacheBits::all().iter().filter(|_| takes_bits && self.sometimes()).collect();
        let offset = if opcode.info().srcs.is_empty() {
            0
        } else {
            self.random.random::<i32>() >> self.random.random_range(7..32)
        };
        let access = Access { opcode, cache, offset };
        match opcode.format() {
            Format::Smem => self.smem(access),
            Format::Ds => self.ds(access),
            Format::Mubuf | Format::Mtbuf if !accesses => {
                Inst::new(opcode, &[], &[], Fields::Buffer(Buffer::default()))
            }
            Format::Mubuf | Format::Mtbuf => self.buffer(access),
            Format::Mimg if opcode.has(OpcodeFlags::RAY) => self.ray(opcode),
            Format::Mimg => self.image(access),
            Format::Exp => self.export(),
            Format::Ldsdir => self.lds_direct(opcode),
            _ => self.flat(access),
        }
    }

    fn smem(&mut self, access: Access) -> Inst {
        let Access { opcode, cache, offset } = access;
        let soffset = u32::from(self.sometimes()) * access.source_dwords(1);
        let srcs = [access.source_dwords(0), soffset, access.source_dwords(2), 0]
            .map(|size| self.sgprs(size));
        let result = access.in_place(self.sgprs(access.result_dwords()), srcs[2]);
        Inst::new(opcode, &[result], &srcs, Fields::Smem(Smem { offset, cache }))
    }

    fn ds(&mut self, access: Access) -> Inst {
        let opcode = access.opcode;
        let shuffles = opcode.name().contains("permute")
            || opcode == Opcode::ds_nop
            || opcode.has(OpcodeFlags::RAY);
        let offset_bits = if opcode == Opcode::ds_swizzle_b32 { 0x1f } else { u16::MAX };
        let fields =
            Ds { offset: access.offset as u16 & offset_bits, gds: !shuffles && self.sometimes() };
        let srcs = [0, 1, 2].map(|slot| self.vgprs(access.source_dwords(slot)));
        Inst::new(opcode, &[self.vgprs(access.result_dwords())], &srcs, Fields::Ds(fields))
    }

    fn lds_direct(&mut self, opcode: Opcode) -> Inst {
        let fields = LdsDirect {
            attribute: self.bits(5),
            channel: self.bits(2),
            wait_vdst: self.bits(4),
            overtakes_memory: self.sometimes(),
        };
        Inst::new(opcode, &[self.vgprs(1)], &[], Fields::LdsDirect(fields))
    }

    fn buffer(&mut self, access: Access) -> Inst {
        let Access { opcode, cache, offset } = access;
        let typed = u8::from(opcode.format() == Format::Mtbuf);
        let plain_load = opcode == Opcode::buffer_load_dword;
        let lds = plain_load && self.sometimes();
        let fields = Buffer {
            offset: offset as u32,
            offen: self.sometimes(),
            idxen: self.sometimes(),
            cache,
            tfe: plain_load && !lds && self.sometimes(),
            lds,
            data_format: typed * self.bits(4),
            number_format: typed * self.bits(3),
        };
        let dwords = fields.data_dwords(opcode, &self.target);
        let soffset = if self.sometimes() { Operand::ZERO } else { self.sgprs(1) };
        let srcs = [
            self.sgprs(4),
            self.vgprs(fields.address_dwords()),
            soffset,
            self.vgprs(if opcode.info().srcs.len() > 3 { dwords } else { 0 }),
        ];
        let result = self.vgprs(if lds || access.result_dwords() == 0 { 0 } else { dwords });
        Inst::new(opcode, &[access.in_place(result, srcs[3])], &srcs, Fields::Buffer(fields))
    }

    fn image_fields(&mut self, access: Access) -> Image {
        let Access { opcode, cache, .. } = access;
        let [unorm, a16, lwe, d16, tfe] = [(); 5].map(|()| self.sometimes());
        let converts =
            !access.is_atomic() && !["pck", "get_"].iter().any(|part| opcode.name().contains(part));
        let dmask = match opcode.info().data {
            Data::Atomic(AtomicOp::CompareSwap | AtomicOp::FCompareSwap) => self.pick(&[3, 15]),
            Data::Atomic(_) => self.pick(&[1, 3]),
            _ => self.random.random_range(1..16),
        };
        let tfe = tfe && !d16 && opcode.has(OpcodeFlags::LOAD);
        let d16 = d16 && converts;
        let types = match opcode {
            Opcode::image_msaa_load => &ImageType::ALL[6..],
            _ if opcode.has(OpcodeFlags::SAMPLER | OpcodeFlags::LOD) => &ImageType::ALL[..6],
            _ => ImageType::ALL,
        };
        let unorm =
            unorm || self.target.has_cache_scopes && opcode.on(&self.target).format == Format::Mimg;
        Image { dmask, unorm, cache, a16, d16, tfe, lwe, ..Image::default() }
            .with_type(self.pick(types), &self.target)
    }

    fn image(&mut self, access: Access) -> Inst {
        let (opcode, fields) = (access.opcode, self.image_fields(access));
        let data = self.vgprs(fields.data_dwords(opcode, &self.target));
        let (mut scattered, mut dwords) =
            (Scattered::default(), fields.address_dwords(opcode, &self.target));
        if self.sometimes() {
            // Only the last are consecutive, and the second never follows the first.
            let last_named =
                if self.target.has_partial_nsa { self.target.address_slots - 1 } else { 12 };
            let mut last = 241;
            let rest = (1..dwords as usize).map(|slot| {
                last = match slot {
                    1 => last,
                    _ if slot > last_named => last + 1,
                    _ => self.random.random_range(0..240),
                };
                Reg::vgpr(last)
            });
            (scattered, dwords) = (Scattered::new(rest).unwrap(), 1);
        }
        let address = self.vgprs(dwords);
        let (result, stored) = if opcode.has(OpcodeFlags::LOAD) {
            (data, Operand::None)
        } else {
            (Operand::None, data)
        };
        let srcs = [self.sgprs(8), address, self.sgprs(access.source_dwords(2)), stored];
        let inst =
            Inst::new(opcode, &[access.in_place(result, data)], &srcs, Fields::Image(fields));
        Inst { scattered, ..inst }
    }

    /// A node's pointer, the extent and three vectors. From gfx11 each of the five is a tuple.
    fn ray(&mut self, opcode: Opcode) -> Inst {
        let mut rest = Vec::from_iter(
            (1..12).map(|dword| Reg::vgpr(self.random.random_range(0..200) + dword)),
        );
        let first = self.vgprs(1);
        if self.target.has_partial_nsa {
            for dword in [1, 4, 5, 7, 8, 10, 11] {
                rest[dword - 1] =
                    if dword == 1 { Reg(first.registers().start as u16) } else { rest[dword - 2] }
                        .plus(1);
            }
        }
        let inst = Inst::new(
            opcode,
            &[self.vgprs(4)],
            &[self.sgprs(4), first],
            Fields::Image(Image::for_rays()),
        );
        Inst { scattered: Scattered::new(rest).unwrap(), ..inst }
    }

    fn flat(&mut self, access: Access) -> Inst {
        let Access { opcode, cache, offset } = access;
        let saddr = u32::from(self.sometimes()) * access.source_dwords(1);
        let vaddr = self.random.random_range(0..3);
        let srcs = [self.vgprs(vaddr), self.sgprs(saddr), self.vgprs(access.source_dwords(2))];
        let fields = Fields::Flat(Flat { offset, cache });
        Inst::new(opcode, &[self.vgprs(access.result_dwords())], &srcs, fields)
    }

    fn export(&mut self) -> Inst {
        let [compressed, done, valid_mask] = [(); 3].map(|()| self.sometimes());
        let (target, enable) = (self.bits(6), !self.bits(4) & 0xf);
        let fields = Export { target, enable, compressed, done, valid_mask, row: false };
        let srcs = [0, 1, 2, 3].map(|slot| self.vgprs(fields.reads(slot).into()));
        Inst::new(Opcode::exp, &[], &srcs, Fields::Export(fields))
    }
}
