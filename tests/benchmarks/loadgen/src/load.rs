//! One thread that sends every client's inputs on schedule and measures their delivery latency.

use crate::Result;
use crate::protocol::{ClientSpec, Protocol, TAG_COUNT};
use crate::socket::{PING, PONG, Socket, TEXT};
use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Token};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::os::fd::AsRawFd;
use std::time::{Duration, Instant};

/// Fewer than a step reads, so that a generator that falls behind does not count its own backlog as latency.
const MAX_ACTIONS_PER_STEP: usize = 24;
const FRAME_INTERVAL: Duration = Duration::from_micros(16_667);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ScheduledAction {
    Press,
    Frame,
}

struct Client {
    socket: Socket,
    spec: ClientSpec,
    press_count: usize,
    is_reading: bool,
}

struct Input {
    sender: usize,
    sent: Instant,
    measured: bool,
}

#[derive(Default)]
struct Room {
    reader_count: usize,
    inputs: Vec<Input>,
}

/// Totals for the measured window. Its inputs are still timed if they arrive after it ends.
#[derive(Default)]
pub struct Totals {
    pub bytes: usize,
    pub messages: usize,
    pub inputs: usize,
    pub expected: usize,
    /// To spectators, and to players.
    pub latencies_us: [Vec<u32>; 2],
    pub busy: Duration,
}

pub struct LoadGenerator {
    pub totals: Totals,
    pub lost_count: usize,
    pub protocol: Box<dyn Protocol>,
    clients: Vec<Client>,
    rooms: Vec<Room>,
    schedule: BinaryHeap<Reverse<(Instant, usize, ScheduledAction)>>,
    random: fastrand::Rng,
    /// Spectators and players are polled separately, so that spectator traffic does not delay players.
    polls: [Poll; 2],
    events: Events,
    read_buffer: Vec<u8>,
    is_measuring: bool,
}

impl LoadGenerator {
    pub fn new(protocol: Box<dyn Protocol>) -> Result<Self> {
        Ok(Self {
            totals: Totals::default(),
            lost_count: 0,
            protocol,
            clients: Vec::new(),
            rooms: Vec::new(),
            schedule: BinaryHeap::new(),
            random: fastrand::Rng::with_seed(1),
            polls: [Poll::new()?, Poll::new()?],
            events: Events::with_capacity(64),
            read_buffer: vec![0; 1 << 16],
            is_measuring: false,
        })
    }

    pub fn join(&mut self, address: SocketAddr, spec: ClientSpec) -> Result<()> {
        let mut socket = Socket::connect(address, spec.stalls)?;
        self.protocol.join(&mut socket, spec)?;
        socket.stream.set_nonblocking(true)?;
        let (fd, token) = (socket.stream.as_raw_fd(), Token(self.clients.len()));
        self.polls[usize::from(spec.player)].registry().register(&mut SourceFd(&fd), token, Interest::READABLE)?;
        self.clients.push(Client { socket, spec, press_count: self.random.usize(..4), is_reading: true });
        self.rooms.resize_with(self.rooms.len().max(spec.room + 1), Room::default);
        self.rooms[spec.room].reader_count += 1;
        // Earlier clients must keep replying to heartbeats.
        for _ in 0..self.clients.len() {
            if !self.run_step()? {
                break;
            }
        }
        Ok(())
    }

    pub fn start_playing(&mut self, with_frames: bool) {
        let now = Instant::now();
        for (id, _) in self.clients.iter().enumerate().filter(|(_, client)| client.spec.player) {
            let first = now + Duration::from_micros(self.random.u64(..100_000));
            self.schedule.push(Reverse((first, id, ScheduledAction::Press)));
            self.schedule.extend(with_frames.then_some(Reverse((
                first + FRAME_INTERVAL.mul_f64(self.random.f64()),
                id,
                ScheduledAction::Frame,
            ))));
        }
    }

    pub fn stall_readers(&mut self) {
        for client in self.clients.iter_mut().filter(|client| client.spec.stalls) {
            client.is_reading = false;
            self.rooms[client.spec.room].reader_count -= 1;
        }
    }

    /// Busy-waits, so that inputs are sent on time and the server never has to wake this core.
    pub fn run(&mut self, duration: Duration, is_measuring: bool) -> Result<()> {
        self.is_measuring = is_measuring;
        let mut last = Instant::now();
        let end = last + duration;
        while last < end {
            let did_work = self.run_step()?;
            let now = Instant::now();
            if did_work && is_measuring {
                self.totals.busy += now - last;
            }
            last = now;
        }
        Ok(())
    }

    /// Sends what is due and reads what is ready. Returns whether there was anything to do.
    fn run_step(&mut self) -> Result<bool> {
        let now = Instant::now();
        let mut did_work = false;
        for _ in 0..MAX_ACTIONS_PER_STEP {
            let Some(&Reverse((at, id, scheduled_action))) = self.schedule.peek().filter(|next| next.0.0 <= now) else {
                break;
            };
            self.schedule.pop();
            let next = match scheduled_action {
                ScheduledAction::Press => {
                    self.press_key(id).map(|()| Duration::from_micros(self.random.u64(50_000..150_000)))
                }
                ScheduledAction::Frame => {
                    self.protocol.advance_frame(id, &mut self.clients[id].socket).map(|()| FRAME_INTERVAL)
                }
            };
            match next {
                Ok(wait) => self.schedule.push(Reverse((at + wait, id, scheduled_action))),
                Err(_) => self.mark_lost(id),
            }
            did_work = true;
        }
        let mut ready = Vec::new();
        for poll in self.polls.iter_mut().rev() {
            poll.poll(&mut self.events, Some(Duration::ZERO))?;
            ready.extend(self.events.iter().map(|event| event.token().0));
        }
        for &id in &ready {
            if self.clients[id].is_reading && self.read(id).is_err_and(|error| error.kind() != ErrorKind::WouldBlock) {
                self.mark_lost(id);
            }
        }
        Ok(did_work || !ready.is_empty())
    }

    fn press_key(&mut self, id: usize) -> io::Result<()> {
        let client = &mut self.clients[id];
        let room = &mut self.rooms[client.spec.room];
        client.press_count += 1;
        let action = if client.press_count.is_multiple_of(4) { 3 } else { self.random.u8(..3) };
        let number = room.inputs.len() % TAG_COUNT;
        if self.protocol.send_input(id, &mut client.socket, action, number)? {
            self.totals.inputs += usize::from(self.is_measuring);
            self.totals.expected += if self.is_measuring { room.reader_count - 1 } else { 0 };
            room.inputs.push(Input { sender: id, sent: client.socket.written_at, measured: self.is_measuring });
        }
        Ok(())
    }

    fn read(&mut self, id: usize) -> io::Result<()> {
        let Client { socket, spec, .. } = &mut self.clients[id];
        let inputs = &self.rooms[spec.room].inputs;
        loop {
            let count = socket.fill_buffer(&mut self.read_buffer)?;
            let now = Instant::now();
            let mut replies = Vec::new();
            self.totals.bytes += if self.is_measuring { count } else { 0 };
            socket.take_frames(|opcode, payload| {
                self.totals.messages += usize::from(self.is_measuring);
                if opcode == PING {
                    replies.push((PONG, payload.to_vec()));
                } else if let Some(reply) = self.protocol.get_heartbeat_reply(payload) {
                    replies.push((TEXT, reply.to_vec()));
                } else {
                    self.protocol.read_inputs(id, payload, &mut |number| {
                        let latest = inputs.iter().skip(number).step_by(TAG_COUNT).next_back();
                        if let Some(input) = latest.filter(|input| input.measured && input.sender != id) {
                            self.totals.latencies_us[usize::from(spec.player)]
                                .push((now - input.sent).as_micros() as u32);
                        }
                    });
                }
            });
            for (opcode, payload) in replies {
                socket.send(opcode, &payload)?;
            }
            if count < self.read_buffer.len() {
                return Ok(());
            }
        }
    }

    fn mark_lost(&mut self, id: usize) {
        self.lost_count += usize::from(std::mem::take(&mut self.clients[id].is_reading));
    }
}
