//! What libdrm looks for in `/dev` and `/sys` to find a PCI device.

use std::ffi::CStr;

pub const FOLDER: &CStr = c"/dev/dri";
/// The last render node that there can be, so as not to meet a real one.
pub const NODE_NAME: &CStr = c"renderD191";
pub const NODE_NUMBER: libc::dev_t = libc::makedev(226, 191);
const NODE: &CStr = c"/dev/dri/renderD191";
const SYSFS: &[u8] = b"/sys/dev/char/226:191/device/";

pub enum Entry {
    Node,
    Folder,
    Link(&'static str),
    Text(&'static str),
}

/// The entry at a path, if that is one of ours.
pub fn look_up(path: &CStr) -> Option<Entry> {
    if path == NODE {
        return Some(Entry::Node);
    }
    Some(match path.to_bytes().strip_prefix(SYSFS)? {
        b"drm" => Entry::Folder,
        b"subsystem" => Entry::Link("../../../bus/pci"),
        b"uevent" => Entry::Text("DRIVER=amdgpu\nPCI_ID=1002:687F\nPCI_SLOT_NAME=0000:ff:00.0\n"),
        b"vendor" | b"subsystem_vendor" => Entry::Text("0x1002\n"),
        b"device" | b"subsystem_device" => Entry::Text("0x687f\n"),
        b"revision" => Entry::Text("0xc1\n"),
        _ => return None,
    })
}
