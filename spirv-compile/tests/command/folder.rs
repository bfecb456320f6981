//! Somewhere to run the command, and modules to run it on.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_spirv-compile");

/// A working directory that holds the example shaders, in `shaders`.
pub struct Folder(TempDir);

pub struct Run {
    pub code: i32,
    pub bytes: Vec<u8>,
    pub out: String,
    pub err: String,
}

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/shaders");
        fs::create_dir(folder.path("shaders")).unwrap();
        for name in ["lit.frag", "lit.frag.spv", "lit.vert.spv", "reduce.comp.spv"] {
            fs::copy(examples.join(name), folder.path("shaders").join(name)).unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(line.split_whitespace()).current_dir(&self.0).env_remove("RUST_LOG");
        command
    }

    pub fn run_with(&self, line: &str, input: &[u8], log: &str) -> Run {
        let mut child = self
            .command(line)
            .env("RUST_LOG", log)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        let [out, err] =
            [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text).into());
        Run { code: output.status.code().expect("no signal"), bytes: output.stdout, out, err }
    }

    pub fn run(&self, line: &str) -> Run {
        self.run_with(line, &[], "off")
    }

    pub fn succeeds(&self, line: &str) -> Run {
        let run = self.run(line);
        assert_eq!((run.code, &*run.err), (0, ""), "{line}");
        run
    }

    #[track_caller]
    pub fn fails(&self, line: &str, code: i32, cause: &str) -> Run {
        let run = self.run(line);
        assert!(
            run.code == code && run.err.contains(cause),
            "{line}: exit {}: {}",
            run.code,
            run.err
        );
        run
    }
}

pub fn rows(table: &str) -> Vec<Vec<&str>> {
    table.lines().map(|line| line.split('\t').collect()).collect()
}

/// A module whose entry points do nothing. Each is an execution model and a name of up to 3 bytes.
pub fn module(entry_points: &[(u32, &str)]) -> Vec<u8> {
    use spirv::{AddressingModel, Capability, MemoryModel, Op};
    let (void, signature, function, label, bound) = (1, 2, 3, 4, 5);
    let mut words = vec![spirv::MAGIC_NUMBER, 0x1_0000, 0, bound, 0];
    let mut push = |op: Op, operands: &[u32]| {
        words.push((operands.len() as u32 + 1) << 16 | op as u32);
        words.extend(operands);
    };
    push(Op::Capability, &[Capability::Shader as u32]);
    push(Op::MemoryModel, &[AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32]);
    for &(model, name) in entry_points {
        push(
            Op::EntryPoint,
            &[
                model,
                function,
                name.bytes().rev().fold(0, |word, byte| word << 8 | u32::from(byte)),
            ],
        );
    }
    push(Op::TypeVoid, &[void]);
    push(Op::TypeFunction, &[signature, void]);
    push(Op::Function, &[void, function, 0, signature]);
    push(Op::Label, &[label]);
    push(Op::Return, &[]);
    push(Op::FunctionEnd, &[]);
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

pub const VERTEX: u32 = spirv::ExecutionModel::Vertex as u32;
pub const FRAGMENT: u32 = spirv::ExecutionModel::Fragment as u32;
pub const KERNEL: u32 = spirv::ExecutionModel::Kernel as u32;
