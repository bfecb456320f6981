//! The kernels that copy a tree. Its boxes lie last and without gaps, so every copy is compact.
//!
//! Only instances hold addresses. Vulkan lists those before a serialised tree, for the application to
//! replace.

use nir::rays::tree::{self, instance};
use nir::{Int, Pointer};

use super::job::{Thread, at, element, header};

/// What a thread moves at once.
const CHUNK: u32 = 16;

/// Of a serialised tree, after its version: two sizes, and how many addresses follow.
const SIZES: u32 = 32;
const ADDRESSES: u32 = 56;

pub(super) fn preamble_bytes(instances: Int<'_>) -> Int<'_> {
    instances * 8 + u64::from(ADDRESSES)
}

/// `edit` may store a chunk in another way. It is given its offset, its words and where they go.
fn for_each_chunk<'c>(
    thread: Thread<'c>,
    [to, from, bytes]: [Int<'c>; 3],
    edit: impl FnOnce(Int<'c>, [Int<'c>; 4], Pointer<'c>),
) {
    let code = thread.code;
    let offset = code.local(thread.index.resize(64, false) * u64::from(CHUNK));
    code.repeat(|| {
        let here = offset.get();
        code.break_if(!here.ult(bytes));
        let words = at(from + here).load(0);
        at(to + here).store(0, &words);
        edit(here, words, at(to + here));
        offset.set(here + (thread.count() * u64::from(CHUNK)).resize(64, false));
    });
}

/// If the chunk at this offset starts an instance, builds code for that one's address in the list.
fn if_instance<'c>(
    offset: Int<'c>,
    [serialized, count]: [Int<'c>; 2],
    body: impl FnOnce(Pointer<'c>),
) {
    let within = offset - u64::from(tree::LEAVES + instance::BASE);
    let index = within >> instance::BYTES.ilog2();
    let is_one = (within & u64::from(instance::BYTES - 1)).eq(0) & index.ult(count);
    offset
        .code
        .when(is_one, || body(element(serialized, index, offset.code.u32(8)).plus(ADDRESSES)));
}

pub(super) fn copy(thread: Thread) {
    let bytes = at(thread.source()).qword(header::COMPACT_BYTES);
    for_each_chunk(thread, [thread.tree(), thread.source(), bytes], |_, _, _| {});
}

pub(super) fn serialize(thread: Thread) {
    let (to, from) = (thread.tree(), thread.source());
    let sizes = [header::SERIALIZED_BYTES, header::COMPACT_BYTES, header::INSTANCES];
    let sizes @ [_, bytes, instances] = sizes.map(|field| at(from).qword(field));
    thread.code.when(thread.index.eq(0), || {
        at(to).store(0, &thread.version());
        at(to).store(SIZES, sizes.map(Int::halves).as_flattened());
    });
    for_each_chunk(thread, [to + preamble_bytes(instances), from, bytes], |offset, words, _| {
        let address = tree::address_of(words[0].pack(words[1]));
        if_instance(offset, [to, instances], |listed| listed.store(0, &address.halves()));
    });
}

pub(super) fn deserialize(thread: Thread) {
    let from = thread.source();
    let [bytes, instances] = [8, 16].map(|field| at(from).qword(SIZES + field));
    let places = [thread.tree(), from + preamble_bytes(instances), bytes];
    for_each_chunk(thread, places, |offset, _, copied| {
        let relink = |listed: Pointer| copied.store(0, &tree::base_of(listed.qword(0)).halves());
        if_instance(offset, [from, instances], relink);
    });
}
