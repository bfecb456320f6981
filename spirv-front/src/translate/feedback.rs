//! Finds what transform feedback captures, from the decorations of the outputs.
//!
//! A variable with an `Offset` is captured whole, and else those members of its block that have one.
//! The scalars of either follow each other, aligned to their size. An array of blocks takes a buffer
//! for each element.

use spirv::Decoration;

use super::Translator;
use super::interface::Link;
use super::types::{Kind, Ty};
use crate::binary::Id;
use crate::decorations::Marks;
use crate::error::{Result, invalid, limit, require};
use crate::{Capture, FeedbackBuffer, limits};

/// Where the next scalar comes from and goes to.
struct Cursor<'b> {
    links: &'b [Link],
    buffer: usize,
    offset: u32,
}

impl<'b> Translator<'b> {
    /// A decoration that a block has either on its variable or on its members.
    pub(super) fn block_decoration(&self, id: Id, ty: Ty, kind: Decoration) -> Option<u32> {
        let mut records = self.decorations().of(id).chain(self.decorations().of(ty.innermost().id));
        records.find(|record| record.kind == kind).map(|record| record.value)
    }

    pub(super) fn capture(
        &mut self,
        id: Id,
        ty: Ty<'b>,
        links: &'b [Link],
        stream: u32,
    ) -> Result<()> {
        let Some(buffer) = self.block_decoration(id, ty, Decoration::XfbBuffer) else {
            return Ok(());
        };
        let (block, captured) = (ty.innermost(), self.reflection.feedback.captures.len());
        let is_block = self.decorations().marks(block.id).contains(Marks::BLOCK);
        match (self.decorations().get(id, Decoration::Offset), block.kind) {
            (offset, Kind::Struct(members)) if is_block || offset.is_none() => {
                let blocks = links.chunks(block.scalars.max(1) as usize);
                for (buffer, links) in (buffer as usize..).zip(blocks) {
                    for member in members {
                        let links = &links[member.first_scalar as usize..];
                        if let Some(offset) = member.offset {
                            self.capture_all(member.ty, &mut Cursor { links, buffer, offset })?;
                        }
                    }
                }
            }
            (Some(offset), _) => {
                self.capture_all(ty, &mut Cursor { links, buffer: buffer as usize, offset })?
            }
            (None, _) => {}
        }

        let stride = self.block_decoration(id, ty, Decoration::XfbStride);
        let feedback = &mut self.reflection.feedback;
        for capture in &feedback.captures[captured..] {
            let stride = stride.ok_or_else(|| invalid!("a captured output has no XfbStride"))?;
            limit!(stride, limits::FEEDBACK_STRIDE, "bytes in a captured vertex");
            require!(
                stride.is_multiple_of(4) && capture.offset < stride,
                "an output does not fit its XfbStride"
            );
            require!((stream as usize) < limits::STREAMS, "there is no stream {stream}");
            feedback.buffers[capture.buffer] = FeedbackBuffer { stream, stride };
        }
        Ok(())
    }

    fn capture_all(&mut self, ty: Ty<'b>, cursor: &mut Cursor) -> Result<()> {
        require!(
            cursor.buffer < limits::FEEDBACK_BUFFERS,
            "there is no XfbBuffer {}",
            cursor.buffer
        );
        limit!(cursor.offset, limits::FEEDBACK_STRIDE, "bytes in a captured vertex");
        cursor.offset = cursor.offset.next_multiple_of(ty.align.max(4));
        match (ty.shape, ty.kind, ty.elements()) {
            (Some(shape), ..) => {
                let dwords = u32::from(shape.bits).div_ceil(32);
                for &link in cursor.links.split_off(..usize::from(shape.count)).unwrap_or_default()
                {
                    if let Some(first) = self.varying_of(link)? {
                        self.reflection.feedback.captures.extend((0..dwords).map(|dword| {
                            Capture {
                                buffer: cursor.buffer,
                                offset: cursor.offset + 4 * dword,
                                varying: first.plus(dword),
                            }
                        }));
                    }
                    cursor.offset += 4 * dwords;
                }
                Ok(())
            }
            (_, Kind::Struct(members), _) => {
                members.iter().try_for_each(|member| self.capture_all(member.ty, cursor))
            }
            (.., Some((element, length))) => {
                (0..length).try_for_each(|_| self.capture_all(element, cursor))
            }
            _ => Ok(()),
        }
    }
}
