//! Sync objects, binary and timeline, and sync files.
//!
//! One ring runs submissions in order, so a fence is just a submission's number, and the later of
//! two fences stands for both.

use std::collections::VecDeque;
use std::io::Write;
use std::os::fd::{IntoRawFd, RawFd};
use std::time::{Duration, Instant};

use crate::node::{Node, State};
use crate::system::{self, Caller};
use crate::{Errno, Result, abi};

/// A fence that has always been signalled.
const SIGNALED: u64 = 0;
/// How long the kernel lets a submission wait for a fence to come into being.
const WAIT_FOR_SUBMIT: Duration = Duration::from_secs(5);
/// How often a wait for any one object looks for fences that other threads have added.
const POLL_INTERVAL: Duration = Duration::from_millis(1);
const SYNC_FILE_MAGIC: u64 = u64::from_le_bytes(*b"vmlnsync");

#[derive(Default)]
pub struct SyncObject {
    /// Values and their fences, both rising. A binary object has at most the value zero.
    points: VecDeque<(u64, u64)>,
}

impl SyncObject {
    fn fence(&self, value: u64) -> Option<u64> {
        let reaching = || self.points.iter().find(|(point, _)| *point >= value);
        let (_, fence) = if value == 0 { self.points.back() } else { reaching() }?;
        Some(*fence)
    }
}

/// A value of a timeline, or with zero the object's latest fence.
#[derive(Clone, Copy)]
pub struct Point {
    pub handle: u32,
    pub value: u64,
}

impl Point {
    pub fn binary(handle: u32) -> Self {
        Self { handle, value: 0 }
    }
}

/// With no `values`, the points are binary.
fn read_points(
    caller: Caller,
    handles: u64,
    values: Option<u64>,
    count: u32,
) -> Result<Vec<Point>> {
    let handles = caller.read_array(handles, count)?;
    let values = values.map_or(Ok(vec![0; handles.len()]), |at| caller.read_array(at, count))?;
    Ok(handles.into_iter().zip(values).map(|(handle, value)| Point { handle, value }).collect())
}

impl Node {
    pub fn create_sync(&self, request: abi::Handle) -> u32 {
        let signaled = request.flags & abi::SYNC_CREATE_SIGNALED != 0;
        let points = signaled.then_some((0, SIGNALED)).into_iter().collect();
        self.state().sync_objects.insert(SyncObject { points })
    }

    pub fn add_fence(&self, state: &mut State, at: Point, fence: u64) -> Result<()> {
        let points = &mut state.sync_objects.get(at.handle)?.points;
        if at.value == 0 {
            points.clear();
        }
        while points.get(1).is_some_and(|&(_, fence)| self.has_ended(fence)) {
            points.pop_front();
        }
        let (last_value, last_fence) = points.back().copied().unwrap_or_default();
        points.push_back((at.value.max(last_value), fence.max(last_fence)));
        self.fence_added.notify_all();
        Ok(())
    }

    /// The fence of a point, which `flags` may allow a while to appear.
    pub fn fence_at(&self, point: Point, flags: u32) -> Result<u64> {
        if flags & abi::SYNC_WAIT_FOR_SUBMIT != 0 {
            self.wait_for_points(&[point], abi::SYNC_WAIT_AVAILABLE, WAIT_FOR_SUBMIT)?;
        }
        self.state().sync_objects.get(point.handle)?.fence(point.value).ok_or(Errno::INVALID)
    }

    pub fn wait_binary(&self, caller: Caller, wait: &mut abi::SyncWait) -> Result<()> {
        let points = read_points(caller, wait.handles, None, wait.count)?;
        let timeout = system::time_until(wait.deadline.max(0) as u64);
        wait.first_signaled = self.wait_for_points(&points, wait.flags, timeout)?;
        Ok(())
    }

    pub fn wait_timeline(&self, caller: Caller, wait: &mut abi::TimelineWait) -> Result<()> {
        let points = read_points(caller, wait.handles, Some(wait.points), wait.count)?;
        let timeout = system::time_until(wait.deadline.max(0) as u64);
        wait.first_signaled = self.wait_for_points(&points, wait.flags, timeout)?;
        Ok(())
    }

    /// Returns the index of a point that was reached.
    fn wait_for_points(&self, points: &[Point], flags: u32, timeout: Duration) -> Result<u32> {
        let has = |flag: u32| flags & flag != 0;
        if points.is_empty() {
            return Err(Errno::INVALID);
        }
        let start = Instant::now();
        // A fence, once seen, is kept: the object may be reset meanwhile.
        let mut fences = vec![None; points.len()];
        loop {
            let mut state = self.state();
            for (fence, point) in fences.iter_mut().zip(points).filter(|(fence, _)| fence.is_none())
            {
                let found = state.sync_objects.get(point.handle)?.fence(point.value);
                *fence = found.map(|it| if has(abi::SYNC_WAIT_AVAILABLE) { SIGNALED } else { it });
            }
            let missing = fences.contains(&None);
            if missing && !has(abi::SYNC_WAIT_FOR_SUBMIT | abi::SYNC_WAIT_AVAILABLE) {
                return Err(Errno::INVALID);
            }
            let known =
                fences.iter().zip(0..).filter_map(|(fence, index)| Some(((*fence)?, index)));
            let deciding = if has(abi::SYNC_WAIT_ALL) {
                known.max().filter(|_| !missing)
            } else {
                known.min()
            };
            let left = timeout.saturating_sub(start.elapsed());
            if let Some((fence, index)) = deciding {
                drop(state);
                if self.wait(fence, if missing { left.min(POLL_INTERVAL) } else { left }) {
                    return Ok(index);
                }
            } else {
                drop(self.fence_added.wait_timeout(state, left));
            }
            if left.is_zero() {
                return Err(Errno(libc::ETIME));
            }
        }
    }

    pub fn reset_sync(&self, caller: Caller, request: abi::SyncArray) -> Result<()> {
        for handle in caller.read_array(request.handles, request.count)? {
            self.state().sync_objects.get(handle)?.points.clear();
        }
        Ok(())
    }

    pub fn signal_binary(&self, caller: Caller, request: abi::SyncArray) -> Result<()> {
        self.signal(read_points(caller, request.handles, None, request.count)?)
    }

    pub fn signal_timeline(&self, caller: Caller, request: abi::TimelineArray) -> Result<()> {
        self.signal(read_points(caller, request.handles, Some(request.points), request.count)?)
    }

    fn signal(&self, points: Vec<Point>) -> Result<()> {
        points.into_iter().try_for_each(|point| self.add_fence(&mut self.state(), point, SIGNALED))
    }

    pub fn query_sync(&self, caller: Caller, request: abi::TimelineArray) -> Result<()> {
        let counts =
            |fence| request.flags & abi::SYNC_QUERY_LAST_SUBMITTED != 0 || self.has_ended(fence);
        let mut values = Vec::new();
        for handle in caller.read_array(request.handles, request.count)? {
            let mut state = self.state();
            let points = &state.sync_objects.get(handle)?.points;
            values
                .push(points.iter().rfind(|&&(_, fence)| counts(fence)).map_or(0, |point| point.0));
        }
        caller.write(request.points, bytemuck::cast_slice(&values))
    }

    pub fn transfer_sync(&self, request: abi::SyncTransfer) -> Result<()> {
        let source = Point { handle: request.source, value: request.source_point };
        let fence = self.fence_at(source, request.flags)?;
        let target = Point { handle: request.target, value: request.target_point };
        self.add_fence(&mut self.state(), target, fence)
    }

    pub fn export_sync(&self, request: &mut abi::SyncFd) -> Result<()> {
        require_sync_file(request.flags)?;
        request.fd = create_sync_file(self.fence_at(Point::binary(request.handle), 0)?)?;
        Ok(())
    }

    pub fn import_sync(&self, request: abi::SyncFd) -> Result<()> {
        require_sync_file(request.flags)?;
        self.add_fence(
            &mut self.state(),
            Point::binary(request.handle),
            read_sync_file(request.fd)?,
        )
    }
}

fn require_sync_file(flags: u32) -> Result<()> {
    if flags == abi::SYNC_AS_FILE { Ok(()) } else { Err(Errno::unsupported("shared sync objects")) }
}

fn create_sync_file(fence: u64) -> Result<RawFd> {
    let mut file = system::memory_file(c"vermilion-sync-file")?;
    file.write_all(bytemuck::bytes_of(&[SYNC_FILE_MAGIC, fence]))?;
    Ok(file.into_raw_fd())
}

pub fn read_sync_file(fd: RawFd) -> Result<u64> {
    match system::read_start::<[u64; 2]>(fd) {
        Some([SYNC_FILE_MAGIC, fence]) => Ok(fence),
        _ => Err(Errno::INVALID),
    }
}

pub fn merge_sync_files(fence: u64, request: &mut abi::SyncMerge) -> Result<()> {
    request.merged = create_sync_file(fence.max(read_sync_file(request.other)?))?;
    Ok(())
}
