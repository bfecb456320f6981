//! A private X server, whose pixels can be read.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::environment::tool;

/// The screen ends where vkcube's window does.
const EDGE: usize = 600;
const CUBE_WINDOW_START: usize = 100;
const PATIENCE: Duration = Duration::from_secs(120);

/// A program that is ended, with all that it has started, when this is dropped.
struct Running(Child);

impl Running {
    fn start(command: &mut Command) -> Self {
        Self(command.process_group(0).spawn().expect("the program starts"))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // It may have ended by itself.
        let _ = Command::new("sh").args(["-c", &format!("kill -TERM -{}", self.0.id())]).status();
        let _ = self.0.wait();
    }
}

pub struct Screen {
    pub display: String,
    _server: Running,
    folder: TempDir,
}

pub struct Compositor {
    /// For `WAYLAND_DISPLAY`.
    pub socket: PathBuf,
    _running: Running,
}

impl Screen {
    /// Gives nothing if the test is to be skipped.
    pub fn start() -> Option<Self> {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let mut server = Running::start(
            Command::new(tool("Xvfb")?)
                .args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-nocursor"])
                .args(["-screen", "0", &format!("{EDGE}x{EDGE}x24"), "-fbdir"])
                .arg(folder.path())
                .stdout(Stdio::piped())
                .stderr(Stdio::null()),
        );
        let mut number = String::new();
        BufReader::new(server.0.stdout.take()?).read_line(&mut number).expect("Xvfb writes");
        assert!(!number.is_empty(), "Xvfb does not start");
        Some(Self { display: format!(":{}", number.trim()), _server: server, folder })
    }

    /// Starts a Wayland compositor that fills the screen.
    pub fn start_compositor(&self) -> Option<Compositor> {
        let socket = self.folder.path().join("wayland");
        let running = Running::start(
            Command::new(tool("weston")?)
                .args([
                    "--backend=x11-backend.so",
                    "--use-pixman",
                    "--shell=kiosk-shell.so",
                    "--no-config",
                ])
                .args(["--socket=wayland", &format!("--width={EDGE}"), &format!("--height={EDGE}")])
                .env("DISPLAY", &self.display)
                .env("XDG_RUNTIME_DIR", self.folder.path())
                .stderr(Stdio::null()),
        );
        let start = Instant::now();
        while !socket.exists() {
            assert!(start.elapsed() < PATIENCE, "Weston does not start");
            sleep(Duration::from_millis(50));
        }
        Some(Compositor { socket, _running: running })
    }

    /// Red, green and blue, row by row.
    pub fn pixels(&self) -> Vec<[u8; 3]> {
        let dump = fs::read(self.folder.path().join("Xvfb_screen0")).expect("Xvfb keeps the file");
        let pixels = dump[dump.len() - 4 * EDGE * EDGE..].as_chunks().0;
        pixels.iter().map(|&[blue, green, red, _]| [red, green, blue]).collect()
    }

    /// Runs `vkcube`, and checks that it shows its lit and textured cube, and that this turns.
    pub fn assert_cube_spins(&self, vkcube: &mut Command) {
        const BACKGROUND: [u8; 3] = [51; 3];
        let mut program = Running::start(vkcube.env("DISPLAY", &self.display));
        let mut frame_after = |old: &[[u8; 3]]| {
            let start = Instant::now();
            loop {
                let screen = self.pixels();
                let rows = screen.chunks(EDGE).skip(CUBE_WINDOW_START);
                let pixels = rows.map(|row| &row[CUBE_WINDOW_START..]).collect::<Vec<_>>().concat();
                if pixels.last() == Some(&BACKGROUND) && pixels != old {
                    return pixels;
                }
                assert!(program.0.try_wait().is_ok_and(|end| end.is_none()), "vkcube has ended");
                assert!(start.elapsed() < PATIENCE, "vkcube shows no new frame");
                sleep(Duration::from_millis(50));
            }
        };
        let first = frame_after(&[]);
        for frame in [frame_after(&first), first] {
            let cube: Vec<_> = frame.iter().filter(|&&pixel| pixel != BACKGROUND).collect();
            let logo = cube.iter().filter(|[red, _, blue]| *blue > red.saturating_add(20)).count();
            let greys = cube.iter().filter(|[red, _, blue]| red.abs_diff(*blue) < 8).count();
            let percent = |count: usize| 100 * count / frame.len();
            let seen = [cube.len(), logo, greys].map(percent);
            assert!(
                matches!(seen, [25..=45, 3..=15, 15..=35]),
                "cube, logo and grey cover {seen:?}%"
            );
        }
    }
}
