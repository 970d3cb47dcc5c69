//! Bit-level coding, most significant bit first. Each layout is written once against [`Coder`], for both directions: a
//! writer encodes and returns the value that it is passed, and a reader ignores it and returns the decoded value.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::codec::{from_bincode, to_bincode};

pub trait Coder {
    fn code_bits(&mut self, value: u32, bit_count: u32) -> u32;

    /// Exponential Golomb: below `1 << order` it takes `order + 1` bits, and two more for each doubling.
    fn code_exp_golomb(&mut self, value: u32, order: u32) -> u32;

    /// Codes `value` as a length followed by bincode. For values too rare to have a packed layout.
    fn code_bincode<T: Serialize + DeserializeOwned>(&mut self, value: &mut T);

    fn code_flag(&mut self, value: bool) -> bool {
        self.code_bits(value.into(), 1) == 1
    }

    /// Codes `value - predicted` in zigzag order: 0, -1, 1, -2 and so on.
    fn code_delta(&mut self, value: u32, predicted: u32, order: u32) -> u32 {
        let delta = value.wrapping_sub(predicted) as i32;
        let zigzag = self.code_exp_golomb((delta << 1 ^ delta >> 31) as u32, order);
        predicted.wrapping_add(zigzag >> 1 ^ (zigzag & 1).wrapping_neg())
    }

    /// Codes `value` in `bit_count` bits if it fits, or else as all ones followed by the remainder.
    fn code_escaped(&mut self, value: u32, bit_count: u32) -> u32 {
        let escape = (1 << bit_count) - 1;
        match self.code_bits(value.min(escape), bit_count) {
            first if first < escape => first,
            _ => escape.wrapping_add(self.code_exp_golomb(value.wrapping_sub(escape), 0)),
        }
    }
}

pub struct Writer<'a> {
    bytes: &'a mut Vec<u8>,
    buffer: u64,
    bit_count: u32,
}

impl<'a> Writer<'a> {
    pub fn new(bytes: &'a mut Vec<u8>) -> Self {
        Self { bytes, buffer: 0, bit_count: 0 }
    }

    fn write_bits(&mut self, value: u64, bit_count: u32) {
        (self.buffer, self.bit_count) = (self.buffer << bit_count | value, self.bit_count + bit_count);
        while self.bit_count >= 8 {
            self.bit_count -= 8;
            self.bytes.push((self.buffer >> self.bit_count) as u8);
        }
    }

    /// Pads the last byte with zeros.
    pub fn finish(mut self) {
        self.write_bits(0, (8 - self.bit_count) % 8);
    }
}

impl Coder for Writer<'_> {
    fn code_bits(&mut self, value: u32, bit_count: u32) -> u32 {
        self.write_bits(value.into(), bit_count);
        value
    }

    fn code_exp_golomb(&mut self, value: u32, order: u32) -> u32 {
        let biased = u64::from(value) + (1 << order);
        self.write_bits(0, biased.ilog2() - order);
        self.write_bits(biased, biased.ilog2() + 1);
        value
    }

    fn code_bincode<T: Serialize>(&mut self, value: &mut T) {
        let mut bytes = Vec::new();
        to_bincode(value, &mut bytes);
        self.code_exp_golomb(bytes.len() as u32, 3);
        bytes.into_iter().for_each(|byte| self.write_bits(byte.into(), 8));
    }
}

/// After an error it returns zeros, which terminate every list.
pub struct Reader<'a> {
    bytes: &'a [u8],
    position: usize,
    has_failed: bool,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0, has_failed: false }
    }

    /// Returns the bytes after the last one read from, or `None` if decoding failed.
    pub fn finish(self) -> Option<&'a [u8]> {
        self.bytes.get(self.position.div_ceil(8)..).filter(|_| !self.has_failed)
    }

    fn read_bits(&mut self, bit_count: u32) -> u64 {
        let end = self.position + bit_count as usize;
        let Some(bytes) = self.bytes.get(self.position / 8..end.div_ceil(8)).filter(|_| !self.has_failed)
        else {
            self.has_failed = true;
            return 0;
        };
        self.position = end;
        let window = bytes.iter().fold(0, |window, &byte| window << 8 | u64::from(byte));
        window >> (end.wrapping_neg() % 8) & ((1 << bit_count) - 1)
    }
}

impl Coder for Reader<'_> {
    fn code_bits(&mut self, _: u32, bit_count: u32) -> u32 {
        self.read_bits(bit_count) as u32
    }

    fn code_exp_golomb(&mut self, _: u32, order: u32) -> u32 {
        let Some(length) = (order..=32).find(|_| self.read_bits(1) == 1) else {
            self.has_failed = true;
            return 0;
        };
        ((1 << length | self.read_bits(length)) - (1 << order)) as u32
    }

    fn code_bincode<T: DeserializeOwned>(&mut self, value: &mut T) {
        let length = (self.code_exp_golomb(0, 3) as usize).min(self.bytes.len());
        let bytes: Vec<u8> = (0..length).map(|_| self.read_bits(8) as u8).collect();
        match from_bincode(&bytes) {
            Ok(decoded) => *value = decoded,
            Err(_) => self.has_failed = true,
        }
    }
}
