//! An engine's child process. Its I/O never blocks the caller, and its process group is killed on drop.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process_group};

use super::EngineError;
use super::messages::{FromEngine, ToEngine};

const LINE_BYTES_MAX: u64 = 1 << 20;
const QUOTED_CHARS_MAX: usize = 60;
const EXIT_TIMEOUT: Duration = Duration::from_millis(200);

pub struct Process {
    child: Child,
    stdin_sender: Sender<String>,
    stdout_receiver: Receiver<Vec<u8>>,
}

impl Process {
    /// `command` is split into words as a shell would split it, but no shell runs it.
    pub fn spawn(command: &str) -> io::Result<Self> {
        let words = shell_words::split(command).map_err(io::Error::other)?;
        let (program, arguments) =
            words.split_first().ok_or_else(|| io::Error::other("the command is empty"))?;
        let mut command = Command::new(program);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;

        let (mut input, output) =
            child.stdin.take().zip(child.stdout.take()).expect("stdin and stdout are piped");
        let (stdin_sender, stdin_receiver) = mpsc::channel::<String>();
        std::thread::spawn(move || {
            stdin_receiver.iter().try_for_each(|line| input.write_all(line.as_bytes()))
        });
        let (stdout_sender, stdout_receiver) = mpsc::sync_channel(16);
        let mut output = BufReader::new(output);
        let next_line = move || {
            let mut line = Vec::new();
            (output.by_ref().take(LINE_BYTES_MAX).read_until(b'\n', &mut line).ok()? > 0).then_some(line)
        };
        std::thread::spawn(move || {
            std::iter::from_fn(next_line).try_for_each(|line| stdout_sender.send(line))
        });
        Ok(Self { child, stdin_sender, stdout_receiver })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn send_message(&self, message: &ToEngine) {
        // If the engine has closed its input, the next receive reports the error.
        let _ = self.stdin_sender.send(
            serde_json::to_string(message).expect("serializing a message to memory cannot fail") + "\n",
        );
    }

    /// The next message, or `None` at the deadline.
    pub fn receive_message(&mut self, deadline: Instant) -> Result<Option<FromEngine>, EngineError> {
        while let Some(remaining) = deadline.checked_duration_since(Instant::now()) {
            match self.stdout_receiver.recv_timeout(remaining) {
                Ok(line) if line.trim_ascii().is_empty() => {}
                Ok(line) => {
                    return serde_json::from_slice(&line)
                        .map(Some)
                        .map_err(|error| make_invalid_output_error(&line, &error));
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(EngineError::Crashed(
                        self.wait_for_exit().unwrap_or_else(|| "it closed its output".into()),
                    ));
                }
            }
        }
        Ok(None)
    }

    /// Returns the exit status if the process exits within `EXIT_TIMEOUT`.
    fn wait_for_exit(&mut self) -> Option<String> {
        let deadline = Instant::now() + EXIT_TIMEOUT;
        while Instant::now() < deadline {
            if let Some(status) = self.child.try_wait().ok()? {
                return Some(status.to_string());
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        None
    }

    /// Engines search continuously unless suspended by a signal. Does nothing except on Unix.
    pub fn set_suspended(&self, is_suspended: bool) {
        #[cfg(unix)]
        self.send_signal(if is_suspended { Signal::STOP } else { Signal::CONT });
        #[cfg(not(unix))]
        let _ = is_suspended;
    }

    #[cfg(unix)]
    fn send_signal(&self, signal: Signal) {
        // It fails only when every process of the group has already gone.
        let _ = kill_process_group(Pid::from_child(&self.child), signal);
    }
}

fn make_invalid_output_error(line: &[u8], error: &serde_json::Error) -> EngineError {
    let truncate_text = |text: &str| text.trim().chars().take(QUOTED_CHARS_MAX).collect();
    EngineError::InvalidOutput {
        line: truncate_text(&String::from_utf8_lossy(line)),
        reason: truncate_text(&error.to_string()),
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.set_suspended(false);
        self.send_message(&ToEngine::Quit);
        self.wait_for_exit();
        #[cfg(unix)]
        self.send_signal(Signal::KILL);
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
